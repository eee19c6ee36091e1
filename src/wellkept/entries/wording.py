"""Cuts text into sentences, and tells whether one repeats another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from wellkept.search.terms import STOP_WORDS, term, words

_BREAK = re.compile(
    r"(?<=[.!?…؟।])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|No)\.)(?<!\b(?:Mrs|Inc|Ltd|e\.g|i\.e|a\.m|p\.m)\.)(?<!^\d\.)"
    r"[ \t]+|(?<=[。！？])|[\r\n]+",
    re.MULTILINE,
)
_RESOLVED_DATE = re.compile(r" \((?:week of )?\d{4}(?:-\d\d){0,2}\)")
# How a statement about someone differs from their own words.
_NEUTRAL = (STOP_WORDS | {"user", "user's", "don", "doesn"}) - {"before", "after"}
_LETTER_NAME = re.compile(r"(?<=[a-z]) (?=[A-HJ-Z]\b)")
_REPEATED_SHARE = 0.7


def sentences(text: str) -> list[str]:
    return [sentence for part in _BREAK.split(text) if (sentence := part.strip())]


def without_dates(text: str) -> str:
    """Without the dates that learning adds after words such as "yesterday"."""
    return _RESOLVED_DATE.sub("", text)


def with_letters_tied(text: str) -> str:
    """The letter in "Dock A" is part of a name, and must not be dropped as a common word."""
    return _LETTER_NAME.sub("", text)


def content_words(text: str) -> list[str]:
    return [word for word in words(with_letters_tied(without_dates(text))) if word not in _NEUTRAL]


def term_sequence(text: str) -> list[int]:
    return [term(word) for word in content_words(text)]


def content_terms(text: str) -> frozenset[int]:
    return frozenset(term_sequence(text))


def figures(text: str) -> frozenset[int]:
    return frozenset(term(word) for word in content_words(text) if word.isdigit())


class Statements:
    """Finds these statements in other texts, even when reworded a little. A text costs only its own words."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._statements = [(content_terms(text), figures(text)) for text in set(texts)]
        self._holding: dict[int, list[int]] = defaultdict(list)
        for number, (terms, _) in enumerate(self._statements):
            for each in terms:
                self._holding[each].append(number)

    def repeated_in(self, sentence: str) -> bool:
        terms = content_terms(sentence) if self._holding else frozenset()
        for number, shared in Counter(number for each in terms for number in self._holding.get(each, ())).items():
            stated, numbers = self._statements[number]
            if shared == len(terms) >= 3 or (shared >= _REPEATED_SHARE * len(stated) and numbers <= terms):
                return True
        return False
