"""Edits one value in TOML, with the same three functions as `jsonc`.

A whole table is added and removed as lines, because tomlkit would take the comments after it along with it.
"""

import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import tomlkit


def load(text: str) -> Any:
    return tomllib.loads(text.removeprefix("\ufeff"))


def put(text: str, keys: Sequence[str], value: Any) -> str:
    if isinstance(value, dict):
        gap = "" if not text.removeprefix("\ufeff") else "\n" if text.endswith("\n") else "\n\n"
        appended = text + f"{gap}[{'.'.join(keys)}]\n{tomlkit.dumps(value)}".replace("\n", _newline(text))
        with suppress(tomllib.TOMLDecodeError):  # An inline table can't be continued further down.
            load(appended)
            return appended
    return _edited(text, keys, lambda table: table.update({keys[-1]: value}))


def remove(text: str, keys: Sequence[str]) -> str:
    name = r"\s*\.\s*".join(rf"""["']?{re.escape(key)}["']?""" for key in keys)
    header = re.compile(rf"\ufeff?\s*\[\s*{name}\s*[.\]]")
    kept, inside = [], False
    for line in re.split(r"(?<=\n)", text):
        if line.lstrip("\ufeff \t").startswith("["):
            inside = header.match(line) is not None
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    whole = _edited(text, keys, lambda table: table.pop(keys[-1]))
    with suppress(tomllib.TOMLDecodeError):
        if {keys[0]: {}} | load("".join(kept)) == {keys[0]: {}} | load(whole):
            return "".join(kept)
    return whole


def _edited(text: str, keys: Sequence[str], change: Callable[[Any], object]) -> str:
    # tomlkit takes no byte order mark, and ends the lines that it adds with a bare line feed.
    body, newline = text.removeprefix("\ufeff"), _newline(text)
    document = tomlkit.parse(body.replace(newline, "\n"))
    table: Any = document
    for key in keys[:-1]:
        table = table[key]
    change(table)
    return text[: len(text) - len(body)] + tomlkit.dumps(document).replace("\n", newline)


def _newline(text: str) -> str:
    return "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
