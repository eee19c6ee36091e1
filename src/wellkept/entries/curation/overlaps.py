"""Finds the same material in two kinds. Copies drift apart, and each kind carries a different authority."""

import re
from itertools import pairwise

from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.markdown import frontmatter
from wellkept.search.selection import Selection
from wellkept.types.behaviour import Overlap
from wellkept.types.records import Hit
from wellkept.types.text import fold, one_line
from wellkept.types.vocabulary import BEHAVIOUR, KNOWLEDGE, Kind

# Scripts that put no spaces between words are compared by character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_CANDIDATES = 20
_SHARED = 0.6
"""Of the shorter text's pairs of words."""
_FEWEST_PAIRS = 3


def find(caller: Caller, kind: Kind, text: str) -> list[Hit]:
    """The entries of other kinds, among those that the actor reads, that repeat this text or are repeated in it."""
    body = frontmatter.split(text)[1]
    if len(pairs := _pairs(body)) < _FEWEST_PAIRS:
        return []
    # A claim is meant to repeat the document or the note that it cites.
    others = (BEHAVIOUR | KNOWLEDGE) - {kind, *(("document", "note") if kind == "claim" else ())}
    query = caller.core.searcher.analyse(body)
    with caller.reading() as (conn, view):
        hits = caller.core.searcher.search(conn, view, query, Selection(others), _CANDIDATES)
    return [hit for hit in hits if _repeats(pairs, _pairs(frontmatter.split(hit.text)[1]))]


def warning(hit: Hit) -> str:
    return f"The same material is in the {hit.kind} {hit.path or hit.key or hit.id}. Keep it in one place."


def everywhere(caller: Caller) -> list[Overlap]:
    with caller.reading() as (conn, view):
        behaviour = read.listing(conn, view, Selection(BEHAVIOUR), None, view.limits.batch)
    found = {
        frozenset((entry.id, hit.id)): Overlap(entry.id, entry.kind, hit.id, hit.kind, one_line(hit.text, 200))
        for entry in behaviour
        for hit in find(caller, entry.kind, entry.text)
    }
    return list(found.values())


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(_WORD.findall(fold(text))))


def _repeats(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> bool:
    return len(one & other) >= max(_FEWEST_PAIRS, _SHARED * min(len(one), len(other)))
