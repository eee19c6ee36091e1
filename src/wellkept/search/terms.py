"""Keyword terms for spaced and unspaced scripts, as 32-bit hashes."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache

import Stemmer

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
# A literal such as C++, v2.1 or an e-mail address is one token, whose parts are also terms.
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:[.@_'-]{_LETTER}+)*(?:\+\+|#)?)")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_LITERAL = re.compile(r"\d+|\b[A-Z]\w+")
_PART = re.compile(rf"{_LETTER}+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can
    could d did do does doing during each for from had has have having he her here hers herself him himself his how
    i if in into is it its itself just ll m me more most my myself no nor not of on once only or other our ours re s
    same she should so some such t than that the their theirs them themselves then there these they this those
    through to too until us ve very was we were what when where which while who whom why will with would you your
    yours yourself""".split()  # noqa: SIM905
)

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # A stemmer has state.


def words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).replace("’", "'")
    found: list[str] = []
    for run, token in _TOKEN.findall(text.casefold()):
        if run:
            found += run
            found += (run[start : start + 2] for start in range(len(run) - 1))
        elif token.isalnum():
            found.append(token)
        else:
            parts = _PART.findall(token)
            found += parts
            if parts != [token] and not ("'" in token and parts[-1] in STOP_WORDS):
                found.append(token)
    return found


def text_terms(text: str) -> list[int]:
    """Stop words are kept, so that a query of nothing else still finds them."""
    return [term(word) for word in words(text)]


def keywords(found: list[str]) -> list[int]:
    """The distinct terms that carry the meaning of these `words`, in order."""
    return list(dict.fromkeys(map(term, [word for word in found if word not in STOP_WORDS] or found)))


def content_words(terms: list[int]) -> list[int]:
    """Without the words whose absence leaves a statement the same."""
    return [each for each in terms if each not in _FILLER] or terms


def literals(text: str) -> set[str]:
    """The numbers and the capitalized words."""
    return set(_LITERAL.findall(text))


def is_unspaced(text: str) -> bool:
    return bool(_UNSPACED_START.match(text))


@lru_cache(maxsize=100_000)
def term(word: str) -> int:
    with _stemming:
        return zlib.crc32(_stemmer.stemWord(word).encode())


STOP_TERMS = frozenset(map(term, STOP_WORDS))
_FILLER = frozenset(map(term, ("the", "an", "is", "are", "am", "also", "just", "very", "really", "that")))
