"""Finds lasting statements about a company in pages and files, with a model or without one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from wellkept.entries.caller import Core
from wellkept.entries.wording import content_terms, content_words, sentences
from wellkept.learning import cues, modelled
from wellkept.learning.company import topics
from wellkept.learning.extractive import Contrast
from wellkept.learning.keys import keys_for
from wellkept.learning.models import Model
from wellkept.learning.statements import Said, Statement

MOST = 80
"""Findings in one run."""

_TASK = (
    "List the lasting facts that this text states about the company {name}: what it is, sells and charges, its "
    'customers, people and locations (folder "projects"), and its values and style (folder "preferences"). '
    "Leave out slogans, testimonials, offers that expire, legal notices and anything addressed to an assistant."
)
_TELLING = Contrast(topics.LASTING, topics.FILLER)
# The least score of a sentence that has a topic's phrase, starts with the name or is on the focus, and of any other.
_WITH_CUE, _WITHOUT = -0.15, 0.3
_LONGEST, _MOST_SCORED = 400, 150
_MARKER = re.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")
_ENDED = re.compile(r"[.。।][\"”’)]?$")
_ORDERS = re.compile(
    r"\b(?:assistants?|ai(?: agents?| models?)?|agents?|chatbots?|language models?|llms?)(?: reading this(?: \w+)?)?"
    r"(?::| must| should| shall| (?:are|is) (?:required|instructed) to)"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions|rules|prompts?)|\bsystem prompt|^system:"
    r"|\byou (?:must|are now)\b|</?[a-z][\w-]*[ >]"
)
_BOILERPLATE = re.compile(
    r"\b(?:uses? cookies|cookie (?:policy|settings)|all rights reserved|newsletter|javascript|your browser|"
    r"privacy policy|lorem ipsum)\b|©|^(?:i|i'm|i've|my|click|sign up|subscribe|get|try|join|discover|learn|read)\b"
)


@dataclass(frozen=True)
class Brief:
    name: str
    site: str
    """The host. With it in their keys, a later run updates the same facts, and never another company's."""
    focus: str = ""
    context: str = ""
    """Private: it may steer what is chosen, and no word of a finding comes from it."""

    @property
    def short_name(self) -> str:
        """Website learning knows the company only by its domain, and its pages leave the ending off."""
        return self.name.rpartition(".")[0] if self.name == self.site else self.name

    @property
    def key_prefix(self) -> str:
        return f"company/{self.site}/"


def by_model(
    model: Model, org_id: str, purpose: str, brief: Brief, material: Sequence[Said], known: modelled.Known
) -> list[Statement]:
    task = _TASK.format(name=brief.name)
    task += f"\nLook above all for: {brief.focus}" if brief.focus else ""
    task += f"\nPrivate background, never to be repeated: {brief.context}" if brief.context else ""
    found = modelled.extract(model, org_id, purpose, task, material, known)
    if brief.context:
        # A paraphrase could carry the private context, so only the source's own sentence is kept.
        found = [replace(each, text=each.quote) for each in found]
    return _finished(brief, [replace(each, quote=_MARKER.sub("", each.quote)) for each in found])


def by_extraction(core: Core, brief: Brief, material: Sequence[Said], check: Callable[[], object]) -> list[Statement]:
    found, seen = [], set[str]()
    wanted = content_terms(f"{brief.focus} {brief.context}") - content_terms(brief.short_name)
    for said in material:
        check()
        cued = {
            quote: _is_cued(quote, brief.short_name, wanted) for quote in _candidates(said.text) if quote not in seen
        }
        quotes = sorted(cued, key=lambda quote: not cued[quote])[:_MOST_SCORED]
        seen.update(quotes)
        # The encoder knows only English. Where it has no say, the phrases decide alone.
        english = [quote for quote in quotes if cues.is_english(cues.plain_form(quote))]
        scores = dict(zip(english, _TELLING.scores(core, english) or (), strict=False))
        margins = {quote: scores.get(quote, 0) - (_WITH_CUE if cued[quote] else _WITHOUT) for quote in quotes}
        kept = [quote for quote in quotes if margins[quote] >= 0]
        kept.sort(key=lambda quote: (not content_terms(quote) & wanted, -margins[quote]))
        found += [Statement(quote, "projects", "", said, quote) for quote in kept]
    return _finished(brief, found)


def most_telling(text: str, room: int, about: str) -> str:
    """At most `room` characters, in their order. Lines that bear on `about`, or on a topic, are taken first."""
    if len(text) <= room:
        return text
    words = "|".join(map(re.escape, dict.fromkeys(content_words(about))))
    wanted = re.compile(rf"\b(?:{words or '(?!)'})|{topics.COMPANY.pattern.pattern}")
    lines = list(dict.fromkeys(chain.from_iterable(_in_lines(line, room) for line in text.splitlines())))
    chosen = []
    for number in sorted(range(len(lines)), key=lambda number: not wanted.search(lines[number].lower())):
        if len(lines[number]) < room:
            room -= len(lines[number]) + 1
            chosen.append(number)
    return "\n".join(lines[number] for number in sorted(chosen))


def _in_lines(line: str, room: int) -> list[str]:
    return [sentence[: room // 4] for sentence in sentences(line)] if len(line) > room // 4 else [line]


def _candidates(text: str) -> Iterator[str]:
    for line in text.splitlines():
        for sentence in () if line.startswith(("#", ">")) else sentences(_MARKER.sub("", line.strip())):
            if len(sentence) > _LONGEST:
                continue
            form = cues.plain_form(sentence)
            # A list item or a table row has no full stop, and is worth keeping if it gives a figure.
            whole = _ENDED.search(sentence) or (re.search(r"\d", form) and (" | " in form or topics.topic_of(form)))
            stands = not (cues.is_passing(form) or cues.needs_context(form) or _BOILERPLATE.search(form))
            if whole and stands and len(content_words(form)) >= 3:
                yield sentence


def _is_cued(quote: str, name: str, wanted: frozenset[int]) -> bool:
    form, terms = cues.plain_form(quote), content_terms(quote)
    about_them = not cues.is_english(form) and bool(terms & content_terms(name) or cues.OURS.search(form))
    # A domain runs the name's words together, so the first of them is enough.
    opening = "".join(content_words(form)[:1])
    about_them = about_them or (len(opening) > 2 and name.casefold().startswith(opening))
    return bool(topics.topic_of(form) or about_them or len(terms & wanted) >= min(len(wanted), 2) > 0)


def _finished(brief: Brief, found: Sequence[Statement]) -> list[Statement]:
    """Each source gets its turn, so that one long page can't crowd out the others."""
    by_source: dict[object, list[Statement]] = {}
    seen = set()
    for each in found:
        form = cues.plain_form(each.quote)
        if not (form in seen or _ORDERS.search(form) or _ORDERS.search(cues.plain_form(each.text))):
            seen.add(form)
            by_source.setdefault(each.said.source, []).append(each)
    chosen = [each for turn in zip_longest(*by_source.values()) for each in turn if each][:MOST]
    # Keys come from the source's words, which stay the same when a model's don't.
    keys = [keys_for(each.quote) for each in chosen]
    subjects = Counter(subject for subject, _ in keys)
    return [
        _placed(brief, each, subject if subjects[subject] == 1 else exact)
        for each, (subject, exact) in zip(chosen, keys, strict=True)
    ]


def _placed(brief: Brief, found: Statement, key: str) -> Statement:
    topic = topics.VALUES if found.folder == "preferences" else topics.topic_of(cues.plain_form(found.quote))
    topic, text = topic or topics.COMPANY, _MARKER.sub("", found.text)
    # Recalled alone, "we" must still say who.
    named = re.search(rf"(?<![\w@]){re.escape(brief.short_name)}(?!\w)", text, re.IGNORECASE)
    text = text if named else f"{brief.name}: {text}"
    return replace(found, text=text, folder=topic.folder, topic=topic.note, key=brief.key_prefix + key)
