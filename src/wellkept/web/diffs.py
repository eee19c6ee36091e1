"""What changed between two texts, by line and then by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

_WORDS = re.compile(r"\w+|\s+|.")
_AROUND = 2
_MOST_COMPARED = 1_500
"""Matching is quadratic at worst, so a longer stretch is shown as replaced whole."""
_MOST_SHOWN = 150_000
"""Characters. Each line also costs its markup."""
_LINE_COST = 50

Opcode = tuple[str, int, int, int, int]


class Line(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    pieces: list[tuple[str, bool]]
    """Each piece of text, and whether it is the part that changed."""


def compare(before: str, after: str) -> list[Line]:
    shown: list[Line] = []
    room = _MOST_SHOWN
    for line in _lines(before.splitlines(), after.splitlines()):
        text = "".join(piece for piece, _ in line.pieces)
        if len(text) > room:
            return [*shown, Line(line.kind, [(text[: max(room, 0)], False)]), _gap("The rest is too long to show here")]
        shown.append(line)
        room -= len(text) + _LINE_COST
    return shown


def _lines(old: list[str], new: list[str]) -> Iterator[Line]:
    for change, old_start, old_end, new_start, new_end in _opcodes(old, new):
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if change == "equal":
            yield from _unchanged(
                removed,
                _AROUND if old_start or new_start else 0,
                _AROUND if old_end < len(old) or new_end < len(new) else 0,
            )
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


def _unchanged(lines: list[str], after_change: int, before_change: int) -> list[Line]:
    """Only so many lines next to a change are kept."""
    same = [Line("same", [(line, False)]) for line in lines]
    hidden = len(lines) - after_change - before_change
    if hidden < 3:
        return same
    return [*same[:after_change], _gap(f"{hidden:,} unchanged lines"), *same[after_change + hidden :]]


def _by_word(before: str, after: str) -> tuple[Line, Line]:
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    # A space between two changed words reads better as part of the change.
    opcodes = [("replace" if old[a:b] == [" "] else change, a, b, c, d) for change, a, b, c, d in _opcodes(old, new)]
    stretches = [(changed, list(run)) for changed, run in groupby(opcodes, lambda opcode: opcode[0] != "equal")]
    removed = [("".join(old[run[0][1] : run[-1][2]]), changed) for changed, run in stretches]
    added = [("".join(new[run[0][3] : run[-1][4]]), changed) for changed, run in stretches]
    return Line("removed", [piece for piece in removed if piece[0]]), Line(
        "added", [piece for piece in added if piece[0]]
    )


def _gap(text: str) -> Line:
    return Line("gap", [(text, False)])
