"""How every reader lays its text out, so that a passage makes sense alone."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, zip_longest

from wellkept.entries.writing.secrets import mask_secrets, masked_notice
from wellkept.types.limits import Limits

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NUMBER_OR_DATE = re.compile(r"[\W\d]*\d[\W\d]*")
_YEAR = re.compile(r"(19|20)\d\d")
_LONGEST_LABEL = 80
_HEADER_WITHIN = 20
_LIKE_A_SECRET = "k2Vq9xT4mZ7pR1wL8c"


def clean(text: str) -> str:
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def paginate(pages: Sequence[str]) -> tuple[str, list[int]]:
    """The whole text, and the offset at which each page starts."""
    spaced = [clean(page).strip() + "\n\n" for page in pages]
    return "".join(spaced), list(accumulate((len(page) for page in spaced[:-1]), initial=0))


class Tables:
    """Lays out one file's tables: a line for each row, with each value after its column's name."""

    def __init__(self, limits: Limits) -> None:
        self._room = limits.document
        self._masked: set[str] = set()

    @property
    def notices(self) -> list[str]:
        return masked_notice(sorted(self._masked))

    def render(self, cells: Iterable[Sequence[str]]) -> str:
        rows = [self._mask_row(row) for row in ([squeeze(cell) for cell in row] for row in cells) if any(row)]
        if (header := _header_of(rows)) is None:
            return "\n".join(map(_plain, rows))
        names, body = rows[header], rows[header + 1 :]
        self._mask_columns(names, body)
        lines, room = [_plain(row) for row in rows[: header + 1]], self._room
        for row in body:
            pairs = zip_longest(names[: len(row)], row, fillvalue="")
            lines.append(" | ".join(f"{name}: {value}" if name else value for name, value in pairs if value))
            room -= len(lines[-1].encode(errors="replace")) + 1
            if room < 0:  # With the names repeated, the text would be past the document limit.
                return "\n".join(map(_plain, rows))
        self._room = room
        return "\n".join(lines)

    # What marks a secret in a table is the cell before it or above it, which the check of the whole text can't see.

    def _mask_row(self, row: list[str]) -> list[str]:
        masked, found = mask_secrets(": ".join(row))
        if not found:
            return row
        self._masked.update(found)
        starts = accumulate((len(cell) + 2 for cell in row), initial=0)
        return [masked[start : start + len(cell)] for start, cell in zip(starts, row, strict=False)]

    def _mask_columns(self, names: list[str], body: list[list[str]]) -> None:
        for column, name in enumerate(names):
            if mask_secrets(f"{name}: {_LIKE_A_SECRET}")[1]:
                for row in body:
                    if column < len(row) and (found := mask_secrets(f'{name}: "{row[column]}"')[1]):
                        self._masked.update(found)
                        row[column] = "*" * len(row[column])


def _plain(row: list[str]) -> str:
    return " | ".join(row).strip(" |")


def _header_of(rows: list[list[str]]) -> int | None:
    """The first row that spans the table, below any title, if it reads as names."""
    widths = [sum(map(bool, row)) for row in rows[:_HEADER_WITHIN]]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return None
    usual = max(counts, key=lambda width: (counts[width], width))
    # The corner cell is often left empty.
    number = next(number for number, width in enumerate(widths) if width + (not rows[number][0]) >= usual)
    names = [name for name in rows[number] if name]
    values = (name for name in names if _NUMBER_OR_DATE.fullmatch(name) and not _YEAR.fullmatch(name))
    return None if max(map(len, names)) > _LONGEST_LABEL or any(values) else number
