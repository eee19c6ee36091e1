"""What is worked out once about a passage, whatever the query: its terms, and a few traits of its wording."""

import re
import struct
from datetime import datetime

import numpy as np

from wellkept.search.dates import Period, held_terms, periods
from wellkept.search.passages import Passage
from wellkept.search.terms import term, text_terms
from wellkept.types.vocabulary import Kind

TRAITS = np.dtype(
    [("words", "<u2"), ("names", "u1"), ("first_person", "u1"), ("dated", "?"), ("has_question", "?"), ("asks", "?")]
)
"""`words` is how many of the terms are words. Those after them are dates."""

_PACK = struct.Struct("<HBB???").pack
_NAME = re.compile(r"[a-z,] [\"']?[A-Z][a-z]")
_FIRST_PERSON = frozenset(map(term, ("i", "my", "me", "we", "our")))
_QUESTION_MARKS = ("?", "？", "؟")
_MOST_PERIODS = 8


def describe(passage: Passage, kind: Kind, written: datetime) -> tuple[bytes, bytes]:
    """The passage's `terms` and `traits` columns."""
    text, words = passage.text, text_terms(passage.searchable)
    day = passage.day or written.date()
    # A file was written at some time before it was added, so its "yesterday" is unknown.
    relative = passage.day is not None or kind not in ("note", "document")
    named = periods(text, day, relative=relative)[:_MOST_PERIODS]
    terms = words + sorted(set().union(*map(held_terms, [Period(day, day), *named])))
    traits = _PACK(
        min(len(words), 65_535),
        min(len(_NAME.findall(text)), 255),
        min(sum(map(_FIRST_PERSON.__contains__, words)), 255),
        bool(named),
        any(mark in text for mark in _QUESTION_MARKS),
        text.rstrip().endswith(_QUESTION_MARKS),
    )
    return struct.pack(f"<{len(terms)}I", *terms), traits
