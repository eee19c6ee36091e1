"""How every reader lays its text out, so that a passage makes sense alone."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, zip_longest

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NUMBER_OR_DATE = re.compile(r"[\W\d]*\d[\W\d]*")
_YEAR = re.compile(r"(19|20)\d\d")
_LONGEST_LABEL = 80
_HEADER_WITHIN = 20


def clean(text: str) -> str:
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def paginate(pages: Sequence[str]) -> tuple[str, list[int]]:
    """The whole text, and the offset at which each page starts."""
    spaced = [clean(page).strip() + "\n\n" for page in pages]
    return "".join(spaced), list(accumulate((len(page) for page in spaced[:-1]), initial=0))


def table(cells: Iterable[Sequence[str]], room: int) -> str:
    """One line for each row. Each value follows its column's name, unless that would take more than `room` bytes."""
    rows = [row for row in ([squeeze(cell) for cell in row] for row in cells) if any(row)]
    plain = [" | ".join(row).strip(" |") for row in rows]
    if (header := _header_of(rows)) is None:
        return "\n".join(plain)
    names, lines = rows[header], plain[: header + 1]
    for row in rows[header + 1 :]:
        pairs = zip_longest(names, row, fillvalue="")
        lines.append(" | ".join(f"{name}: {value}" if name else value for name, value in pairs if value))
        room -= len(lines[-1].encode(errors="replace")) + 1
        if room < 0:
            return "\n".join(plain)
    return "\n".join(lines)


def _header_of(rows: list[list[str]]) -> int | None:
    """The first row that spans the table, below any title, if it reads as names."""
    widths = [sum(map(bool, row)) for row in rows[:_HEADER_WITHIN]]
    widest = max(widths, default=0)
    if widest < 2:
        return None
    # A corner cell is often left empty.
    number = next(n for n, width in enumerate(widths) if width == widest or width >= max(widest - 1, 3) or (
        width == widest - 1 > 1 and not rows[n][0]))  # fmt: skip
    names = [name for name in rows[number] if name]
    values = (name for name in names if _NUMBER_OR_DATE.fullmatch(name) and not _YEAR.fullmatch(name))
    return None if any(values) or max(map(len, names)) > _LONGEST_LABEL else number
