"""Checks and measures of plain text."""

import re
import unicodedata

from wellkept.types.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
LABEL_LENGTH = 256


def check_text(text: str, what: str) -> None:
    # Both of these tests are far quicker than the search.
    if ("\x00" in text or not text.isascii()) and (found := _UNSTORABLE.search(text)):
        name = "a NUL character" if found.group() == "\x00" else "a lone surrogate, which is not valid Unicode,"
        raise Invalid(f"The {what} has {name} at position {found.start()}. Remove it and try again.")


def storable(text: str) -> str:
    """For text that we derived, such as a YAML escape, where there is nobody to ask to remove a character."""
    return _UNSTORABLE.sub("\ufffd", text)


def check_label(label: str, what: str) -> None:
    check_text(label, f"{what} label")
    if not label.strip():
        raise Invalid(f"The {what} label is empty. Give a label, or leave the argument out.")
    if len(label) > LABEL_LENGTH:
        raise Invalid(f"The {what} label has {len(label):,} characters. Use at most {LABEL_LENGTH}.")


def fold(text: str) -> str:
    """One form for texts that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def one_line(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def count_tokens(text: str) -> int:
    """An estimate that needs no model: four ASCII characters to a token, and more for other scripts."""
    return (len(text) + 3 * (len(text.encode()) - len(text)) // 2 + 3) // 4
