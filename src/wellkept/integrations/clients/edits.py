"""The three things that Wellkept adds to a client. Each turns a file's text into the text with or without it."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from wellkept.integrations.clients import jsonc, toml

HOOK_OPTION = "--print-context"


class Edit(Protocol):
    """A text of None is a file that does not exist. A file that can't be edited raises ValueError."""

    @property
    def file(self) -> Path: ...

    @property
    def name(self) -> str:
        """Tells it from other edits to the same file."""

    def add(self, text: str | None) -> str | None: ...

    def remove(self, text: str) -> str | None: ...


@dataclass(frozen=True)
class Server:
    file: Path
    keys: tuple[str, ...]
    entry: dict[str, Any]

    @property
    def name(self) -> str:
        return json.dumps(self.keys)

    def add(self, text: str | None) -> str:
        text = text or ""
        held = _at(self._syntax.load(text), self.keys, dict)
        if held is None:
            return self._put(text, self.keys, self.entry)
        if "url" in held:
            raise ValueError("it has a remote server named wellkept, so rename or remove that one")
        # What the user has added to our entry, such as `env`, stays.
        for field, value in self.entry.items():
            text = text if held.get(field) == value else self._put(text, (*self.keys, field), value)
        return text

    def remove(self, text: str) -> str:
        held = _at(self._syntax.load(text), self.keys, dict)
        return text if held is None or "url" in held else self._syntax.remove(text, self.keys)

    @property
    def _syntax(self) -> Any:
        return toml if self.file.suffix == ".toml" else jsonc

    def _put(self, text: str, keys: tuple[str, ...], value: Any) -> str:
        """Checks that the file now says what it said, and this."""
        expected = holder = self._syntax.load(text)
        for key in keys[:-1]:
            holder = holder.setdefault(key, {})
        holder[keys[-1]] = copy.deepcopy(value)
        edited: str = self._syntax.put(text, keys, value)
        if self._syntax.load(edited) != expected:
            raise ValueError("its layout would not survive the edit, so add the entry by hand")
        return edited


@dataclass(frozen=True)
class Hook:
    """Claude Code runs it when a session starts, and adds its output to the context."""

    file: Path
    command: str
    name = "hook"
    _KEYS = ("hooks", "SessionStart")

    def add(self, text: str | None) -> str:
        text = text or ""
        groups = _at(jsonc.load(text), self._KEYS, list) or []
        if ours := _our_hook(groups):
            return jsonc.put(text, (*self._KEYS, ours[0], "hooks", ours[1], "command"), self.command)
        return jsonc.put(text, (*self._KEYS, len(groups)), {"hooks": [{"type": "command", "command": self.command}]})

    def remove(self, text: str) -> str:
        groups = _at(jsonc.load(text), self._KEYS, list) or []
        if (ours := _our_hook(groups)) is None:
            return text
        alone = len(groups[ours[0]]["hooks"]) == 1
        return jsonc.remove(text, (*self._KEYS, ours[0]) if alone else (*self._KEYS, ours[0], "hooks", ours[1]))


@dataclass(frozen=True)
class Copy:
    """A file of the shipped skill. Once the user has changed it, it is theirs."""

    file: Path
    text: str
    name = "copy"

    def add(self, text: str | None) -> str:
        if text not in (None, self.text):
            raise ValueError("it differs from the shipped skill, so move it away or leave out --skill")
        return self.text

    def remove(self, text: str) -> str | None:
        return None if text == self.text else text


def _at(settings: Any, keys: tuple[str, ...], kind: type) -> Any:
    for depth, key in enumerate(keys):
        if not isinstance(settings, dict):
            raise ValueError(f"{'.'.join(keys[:depth]) or 'its top level'} is not an object")
        if key not in settings:
            return None
        settings = settings[key]
    if not isinstance(settings, kind):
        raise ValueError(f"{'.'.join(keys)} is not {'a list' if kind is list else 'an object'}")
    return settings


def _our_hook(groups: list[Any]) -> tuple[int, int] | None:
    for group_number, group in enumerate(groups):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for number, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            command = str(hook.get("command")) if isinstance(hook, dict) else ""
            if "wellkept" in command and HOOK_OPTION in command:
                return group_number, number
    return None
