"""Learning with no model: keeps people's own sentences, when they plainly state something lasting."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wellkept.entries.caller import Core
from wellkept.entries.wording import content_words, sentences
from wellkept.learning import cues, examples
from wellkept.learning.statements import Folder, Said, Statement

_LONGEST = 400
_MOST_STEPS = 10
_RIDGE = 0.5
# The least score of a sentence with a weak cue, and of one with none. The encoder mostly hears the subject, so it
# finds plans and requests as lasting as facts: only extra attention lets it decide alone.
_USUAL, _ATTENTIVE = (-0.1, math.inf), (-0.4, 0.25)
_PASTED_CHARACTERS = 1_500
_NOT_THEIR_WORDS = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*"
    # Whatever follows "translate this:" was written by someone else, or for another purpose.
    r"|\b(?:translate|rewrite|rephrase|proofread|summari[sz]e|correct|edit|reply to|role-?play|act as|wrote|writes|"
    r"said|forwarded|here(?:'s| is| are)|the following|example)\b[^\n.:]{0,80}:\s.*",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_REQUEST_AFTER = re.compile(r"(?:[,;]| [-–—])\s(?:so |and |but )?(?:can|could|would|do|what|how|any|is there)\b.*\?$")
_PROJECT = re.compile(
    r"\b[Pp]roje[ck]to? ([A-Z][\w-]+)|\b(?!The|Our|This|My)([A-Z][\w-]+) (?:project|migration|launch|rollout)\b"
)


@dataclass(frozen=True)
class Contrast:
    """Scores sentences from about -1, like the unwanted examples, to 1, like the wanted ones."""

    wanted: Sequence[str]
    unwanted: Sequence[str]
    _weights: dict[str, NDArray[np.floating]] = field(default_factory=dict, compare=False, repr=False)

    def scores(self, core: Core, texts: Sequence[str]) -> list[float] | None:
        """None if there is no encoder. Call this with no transaction open."""
        if not texts:
            return []
        if not core.searcher.encoder.ready(patient=True) or (vectors := _vectors(core, texts)) is None:
            return None
        encoder = core.searcher.encoder.name
        if encoder not in self._weights:
            if (known := _vectors(core, [*self.wanted, *self.unwanted])) is None:
                return None
            labels = np.repeat([1.0, -1.0], [len(self.wanted), len(self.unwanted)])
            self._weights[encoder] = known.T @ np.linalg.solve(known @ known.T + _RIDGE * np.eye(len(known)), labels)
        return [float(score) for score in vectors @ self._weights[encoder]]


LASTING = Contrast(examples.LASTING, examples.PASSING)
_MOVED = re.compile(r"\bmoved to [A-Z]")
_TO_A_PLACE = Contrast(
    [f"I moved to {name}." for name in examples.PLACES.split()],
    [f"I moved to {name}." for name in examples.NO_PLACES.split()],
)


def extract(core: Core, material: Sequence[Said], *, attentive: bool = False) -> list[Statement]:
    with_cue, without = _ATTENTIVE if attentive else _USUAL
    found: list[tuple[Said, str, float]] = []
    for said, quote in ((each, text) for each in material if each.quotable for text in _candidates(each)):
        form = cues.plain_form(quote)
        cue = cues.cue_in(form)
        if cue and cue.plain:
            found.append((said, quote, -math.inf))
        # The encoder knows only English, and a long message is mostly someone else's text.
        elif (
            (cue or cues.is_english(form)) and not cues.is_of_the_moment(form) and len(said.text) <= _PASTED_CHARACTERS
        ):
            found.append((said, quote, with_cue if cue else without))
    doubtful = list({quote for _, quote, least in found if math.isfinite(least)})
    scores = dict(zip(doubtful, LASTING.scores(core, doubtful) or (), strict=False))
    # "I moved to Ghent" replaces where someone lives, and "I moved to Postgres" must not.
    moves = [quote for _, quote, _ in found if _MOVED.search(quote)]
    homes = {quote for quote, score in zip(moves, _TO_A_PLACE.scores(core, moves) or (), strict=False) if score > 0.1}
    return [
        Statement(said.dated(quote), *place_of(quote), said, quote, stands_alone=quote in moves and quote not in homes)
        for said, quote, least in found
        if scores.get(quote, 0) >= least
    ]


def place_of(sentence: str) -> tuple[Folder, str]:
    form = cues.plain_form(sentence)
    cue, project = cues.cue_in(form), _PROJECT.search(sentence)
    personal = cues.MINE.search(form) and not cues.OURS.search(form)
    if cue and (
        cue.folder == "preferences" or (cue.folder != "projects" and (cues.METHOD.search(form) or not personal))
    ):
        return cue.folder, cue.topic
    if personal:
        return "preferences", "about-me"
    return "projects", project.group(1) or project.group(2) if project else "general"


def _candidates(said: Said) -> Iterator[str]:
    parts = sentences(_NOT_THEIR_WORDS.sub("\n", said.text))
    while parts:
        quote = _REQUEST_AFTER.sub("", parts.pop(0)[: _LONGEST + 1])
        form = cues.plain_form(quote)
        if len(quote) > _LONGEST or len(content_words(form)) < 2 or cues.is_passing(form) or cues.needs_context(form):
            continue
        # A method's later steps mean nothing alone, so they stay with its first sentence.
        start = end = said.text.find(quote)
        for _ in range(_MOST_STEPS):
            if not (parts and len(parts[0]) <= _LONGEST // 2 and cues.STEP.match(parts[0].lower())):
                break
            if cues.is_passing(cues.plain_form(parts[0])) or place_of(quote)[0] != "procedures":
                break
            step = parts.pop(0)
            end = said.text.find(step, end) + len(step)
        if not quote.endswith(":") or end > start:
            yield said.text[start:end] or quote


def _vectors(core: Core, texts: Sequence[str]) -> NDArray[np.float32] | None:
    if (encodings := core.searcher.encoder.encode(texts)) is None:
        return None
    vectors = np.array([np.frombuffer(encoding.vector, np.int8) for encoding in encodings], dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
