"""What changed between two texts, by line and then by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_WORDS = re.compile(r"\w+|\s+|.")
_AROUND = 2
_MOST_COMPARED = 1_500
"""Matching is quadratic at worst, so a longer stretch is shown as replaced whole."""
_MOST_SHOWN = 2_000

Opcode = tuple[str, int, int, int, int]


class Line(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    pieces: list[tuple[str, bool]]
    """Each piece of text, and whether it is the part that changed."""


def compare(before: str, after: str) -> list[Line]:
    lines = list(_lines(before.splitlines(), after.splitlines()))
    if len(lines) > _MOST_SHOWN:
        return [*lines[:_MOST_SHOWN], _gap(f"{len(lines) - _MOST_SHOWN:,} more lines of changes are not shown")]
    return lines


def _lines(old: list[str], new: list[str]) -> Iterator[Line]:
    for change, old_start, old_end, new_start, new_end in _opcodes(old, new):
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if change == "equal":
            yield from _unchanged(removed)
        elif len(removed) == len(added) <= 50:
            pairs = [_by_word(*pair) for pair in zip(removed, added, strict=True)]
            yield from (pair[0] for pair in pairs)
            yield from (pair[1] for pair in pairs)
        else:
            yield from (Line("removed", [(line, False)]) for line in removed)
            yield from (Line("added", [(line, False)]) for line in added)


def _opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle: list[Opcode] = [("replace", head, old_end, head, new_end)]
    if max(old_end, new_end) - head <= _MOST_COMPARED:
        found = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        middle = [(change, a + head, b + head, c + head, d + head) for change, a, b, c, d in found]
    return [("equal", 0, head, 0, head), *middle, ("equal", old_end, len(old), new_end, len(new))]


def _unchanged(lines: list[str]) -> list[Line]:
    hidden = len(lines) - 2 * _AROUND
    if hidden < 3:
        return [Line("same", [(line, False)]) for line in lines]
    return [*_unchanged(lines[:_AROUND]), _gap(f"{hidden:,} unchanged lines"), *_unchanged(lines[-_AROUND:])]


def _by_word(before: str, after: str) -> tuple[Line, Line]:
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    opcodes = _opcodes(old, new)
    return (
        Line("removed", [("".join(old[a:b]), change != "equal") for change, a, b, _, _ in opcodes if a < b]),
        Line("added", [("".join(new[c:d]), change != "equal") for change, _, _, c, d in opcodes if c < d]),
    )


def _gap(text: str) -> Line:
    return Line("gap", [(text, False)])
