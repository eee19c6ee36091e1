"""A back end for Anthropic's memory tool. Its files are notes, so each change is a version that a person can undo."""

import asyncio
import re
from typing import Any

from wellkept.context import fence
from wellkept.integrations import needs_extra
from wellkept.store.memory import Memory
from wellkept.tools import replies
from wellkept.types import paths
from wellkept.types.errors import Conflict, Error, Forbidden, Invalid
from wellkept.types.records import Listed, Receipt
from wellkept.types.text import one_line

with needs_extra("anthropic"):
    from anthropic.lib.tools import BetaAbstractMemoryTool, BetaAsyncBuiltinFunctionTool, ToolError
    from anthropic.types.beta import BetaCacheControlEphemeralParam, BetaMemoryTool20250818Param

ROOT = "/memories"
# A very long line counts as several, since a model can page only by line.
_LINE = re.compile(r"[^\n]{0,2000}\n|[^\n]{1,2000}")
_SHORT_LISTING = 100
_LONGEST_LISTING = 100_000


class MemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools` to `client.beta.messages.tool_runner`."""

    def __init__(self, memory: Memory, *, cache_control: BetaCacheControlEphemeralParam | None = None) -> None:
        super().__init__(cache_control=cache_control)
        if memory.whoami().agent is None:
            raise Invalid(
                "The memory tool needs a handle with an agent label, so that Claude never passes for its user."
            )
        self._memory, self._notes = memory, memory.notes
        self.receipts: list[Receipt] = []
        """What Claude has changed so far, to display."""

    def execute(self, command: Any) -> Any:
        try:
            if not self._memory.whoami().reads:
                raise Forbidden("Memory is off here. Carry on without it.")
            if getattr(command, "command", None) not in ("view", "create", "str_replace", "insert", "delete", "rename"):
                raise Invalid("The command must be view, create, str_replace, insert, delete or rename.")
            return super().execute(command)
        except Error as error:
            raise ToolError(replies.failure(error).text) from None

    def view(self, command: Any) -> str:
        path = _path(command, "path")
        note = self._notes.read(path)
        if note.id is not None or paths.is_index(path):
            rows = [f"{number:6}\t{_bare(line)}" for number, line in enumerate(_LINE.findall(note.text), 1)]
            return _window(f"The file {path}, with line numbers:", rows, command)
        found = self._notes.list(path, recursive=True, limit=_SHORT_LISTING)
        if found.cursor:
            found = self._notes.list(path, limit=_LONGEST_LISTING)
        more = "\nThis directory has more entries than can be listed." if found.cursor else ""
        return _window(f"The directory {path}:", [_entry(item) for item in found], command) + more

    def create(self, command: Any) -> str:
        path = _path(command, "path")
        try:
            return self._done(f"Created {path}.", self._notes.write(path, _text(command, "file_text")))
        except Conflict:
            raise Conflict(f"{path} is taken. View it, then change it with str_replace or insert.") from None

    def str_replace(self, command: Any) -> str:
        path, new = _path(command, "path"), _text(command, "new_str", default="")
        return self._done(f"Edited {path}.", self._notes.edit(path, _text(command, "old_str"), new))

    def insert(self, command: Any) -> str:
        path, after = _path(command, "path"), getattr(command, "insert_line", None)
        note = self._notes.read(path)
        if note.id is None:
            raise Invalid(f"{path} is a directory or its generated index. Name a file.")
        if type(after) is not int or not 0 <= after <= len(_LINE.findall(note.text)):
            raise Invalid(f"insert_line must be between 0 and {len(_LINE.findall(note.text))}.")
        # Facts that are filed under the note are shown after its lines, and are not part of its text.
        lines, end = _LINE.findall(note.own_text), "\r\n" if "\r\n" in note.own_text else "\n"
        before = "".join(lines[:after])
        before += end if before and not before.endswith("\n") else ""
        added = re.sub(r"\r?\n", end, _bare(_text(command, "insert_text"))) + end
        return self._done(
            f"Edited {path}.", self._notes.write(path, before + added + "".join(lines[after:]), note.version)
        )

    def delete(self, command: Any) -> str:
        path = _path(command, "path")
        return self._done(f"Deleted {path}. A person can restore it.", self._notes.archive(path))

    def rename(self, command: Any) -> str:
        old, new = _path(command, "old_path"), _path(command, "new_path")
        return self._done(f"Renamed {old} to {new}.", self._notes.move(old, new))

    def _done(self, text: str, receipt: Receipt) -> str:
        self.receipts.append(receipt)
        applied = receipt.outcome not in ("proposed", "skipped")
        return fence.defuse(" ".join([text if applied else "Nothing has changed yet.", *receipt.notices]))


class AsyncMemoryTool(BetaAsyncBuiltinFunctionTool):
    """The same, for `AsyncAnthropic`."""

    def __init__(self, memory: Memory, *, cache_control: BetaCacheControlEphemeralParam | None = None) -> None:
        self._tool = MemoryTool(memory, cache_control=cache_control)
        self.receipts = self._tool.receipts

    def to_dict(self) -> BetaMemoryTool20250818Param:
        return self._tool.to_dict()

    async def call(self, input: object) -> Any:
        return await asyncio.to_thread(self._tool.call, input)


def _text(command: Any, name: str, default: str | None = None) -> str:
    """The SDK hands over the model's input unchecked."""
    value = getattr(command, name, None)
    value = default if value is None else value
    if not isinstance(value, str):
        raise Invalid(f"This command needs {name}, as text.")
    return value


def _path(command: Any, name: str) -> str:
    path = _text(command, name)
    if path != ROOT and not path.startswith(f"{ROOT}/"):
        raise Invalid(f"A path must be {ROOT}, or start with {ROOT}/.")
    return path


def _bare(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r")


def _entry(item: Listed) -> str:
    size = f"{item.notes:,} files. " if item.kind == "folder" else ""
    return f"{ROOT}/{item.path}\t{size}{one_line(item.description or '', 120)}"


def _window(heading: str, rows: list[str], command: Any) -> str:
    """The rows in the command's `view_range`, as far as they fit."""
    heading = fence.defuse(heading)
    if not rows:
        return f"{heading}\nIt is empty."
    match getattr(command, "view_range", None) or [1, -1]:
        case [int(first), int(last)] if first <= len(rows) and (last == -1 or last >= max(first, 1)):
            first, last = max(first, 1), len(rows) if last == -1 else min(last, len(rows))
        case _:
            raise Invalid(f"view_range must be [first, last], from 1 to {len(rows)}. A last of -1 means the end.")
    shown = replies.within_budget(map(fence.defuse, rows[first - 1 : last]))
    following = first + len(shown)
    more = f"\nThis is lines {first} to {following - 1} of {len(rows)}. Go on with view_range [{following}, {last}]."
    body = replies.recalled("\n".join(shown))
    return f"{heading}\n{body}{more if following <= last else ''}"
