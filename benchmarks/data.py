"""The public data sets, as users who each have some items and some questions.

This module needs only the standard library, so the peers' environment can import it.
"""

import gzip
import json
import math
import os
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

DATA = Path(os.environ.get("WELLKEPT_BENCH_DATA", "../shared/data"))
TOP = 10
HELD_OUT = 3
"""LoCoMo's first conversations, on which no weight is fitted."""


@dataclass(frozen=True)
class Item:
    ref: str
    text: str
    speaker: str | None = None
    session: str | None = None
    at: datetime | None = None

    @property
    def line(self) -> str:
        """The item for a system that has no field for the speaker."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True)
class Question:
    text: str
    gold: frozenset[str]


@dataclass(frozen=True)
class Corpus:
    """What one user stores and asks."""

    user: str
    kind: Literal["message", "fact", "document"]
    items: list[Item]
    questions: list[Question]

    def score(self, found: Sequence[Sequence[str]]) -> list[float]:
        """For each question, given the refs that it found: nDCG@10 for documents, else recall@10."""
        measure = ndcg if self.kind == "document" else recall
        return [measure(refs[:TOP], question.gold) for refs, question in zip(found, self.questions, strict=True)]


def recall(refs: Sequence[str], gold: frozenset[str]) -> float:
    return len(gold.intersection(refs)) / len(gold)


def ndcg(refs: Sequence[str], gold: frozenset[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, ref in enumerate(refs) if ref in gold)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(gold), TOP)))


def mean_of(scores: Sequence[Sequence[float]]) -> float:
    """The mean over questions, given each user's scores."""
    return fmean(score for each in scores for score in each)


def conversations() -> list[Corpus]:
    corpora = []
    for sample in _locomo():
        items = [
            Item(turn["dia_id"], _with_caption(turn), turn["speaker"], session, at)
            for session, at in _sessions(sample)
            for turn in sample["conversation"][session]
        ]
        refs = {item.ref for item in items}
        asked = [Question(text, evidence & refs) for text, evidence in _questions(sample) if evidence & refs]
        corpora.append(Corpus(sample["sample_id"], "message", items, asked))
    return corpora


def facts() -> list[Corpus]:
    corpora = []
    for sample in _locomo():
        items, cites = [], {}
        for session, at in _sessions(sample):
            for statements in sample["observation"].get(f"{session}_observation", {}).values():
                for text, turns in statements:
                    items.append(Item(f"F{len(items)}", text, at=at))
                    cites[items[-1].ref] = _turn_ids(turns)
        asked = [
            Question(text, gold)
            for text, evidence in _questions(sample)
            if (gold := frozenset(ref for ref, turns in cites.items() if turns & evidence))
        ]
        corpora.append(Corpus(sample["sample_id"], "fact", items, asked))
    return corpora


def assistant_chats() -> list[Corpus]:
    corpora = []
    with gzip.open(DATA / "longmemeval/s48.jsonl.gz") as lines:
        for sample in map(json.loads, lines):
            items, gold = [], set()
            # Sessions are numbered, because their own ids give the answer away.
            for number, (date, turns) in enumerate(
                zip(sample["haystack_dates"], sample["haystack_sessions"], strict=True)
            ):
                at = datetime.strptime(date, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
                for turn in turns:
                    items.append(Item(f"T{len(items)}", turn["content"], turn["role"], f"chat-{number}", at))
                    if turn.get("has_answer"):
                        gold.add(items[-1].ref)
            asked = [Question(sample["question"], frozenset(gold))]
            corpora.append(Corpus(sample["question_id"], "message", items, asked))
    return corpora


def documents(split: Literal["test", "train"] = "test") -> list[Corpus]:
    items = [Item(row["_id"], f"# {row['title']}\n\n{row['text']}") for row in _json_lines("scifact/corpus.jsonl")]
    texts = {row["_id"]: row["text"] for row in _json_lines("scifact/queries.jsonl")}
    gold = defaultdict(set)
    for line in (DATA / f"scifact/qrels/{split}.tsv").read_text("utf-8").splitlines()[1:]:
        query, document, _ = line.split("\t")
        gold[query].add(document)
    return [Corpus("scifact", "document", items, [Question(texts[id_], frozenset(refs)) for id_, refs in gold.items()])]


def language(code: str) -> list[Corpus]:
    articles = json.loads((DATA / f"xquad/xquad.{code}.json").read_bytes())["data"]
    paragraphs = dict(enumerate(paragraph for article in articles for paragraph in article["paragraphs"]))
    items = [Item(str(number), paragraph["context"]) for number, paragraph in paragraphs.items()]
    asked = [Question(each["qas"][0]["question"], frozenset({str(number)})) for number, each in paragraphs.items()]
    return [Corpus(f"xquad-{code}", "document", items, asked)]


TRACKS: dict[str, Callable[[], list[Corpus]]] = {
    "conversations": conversations,
    "facts": facts,
    "assistant-chats": assistant_chats,
    "documents": documents,
    "english": partial(language, "en"),
    "german": partial(language, "de"),
    "chinese": partial(language, "zh"),
}


def filler(count: int) -> Iterator[Item]:
    """Distinct dated facts for timing: LoCoMo's statements, then the start of one joined to the end of another."""
    statements = [item for corpus in facts() for item in corpus.items]
    chance = random.Random(0)
    start = datetime(2022, 1, 1, tzinfo=UTC)
    for number in range(count):
        text = statements[number % len(statements)].text
        if number >= len(statements):
            first, second = text.split(), chance.choice(statements).text.split()
            text = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        yield Item(f"F{number}", text, at=start + timedelta(minutes=number))


def timing_queries(count: int) -> list[str]:
    """Distinct questions about the filler's subjects."""
    return random.Random(0).sample(sorted({question.text for each in facts() for question in each.questions}), count)


@cache
def _locomo() -> Any:
    return json.loads((DATA / "locomo/locomo10.json").read_bytes())


def _sessions(sample: Any) -> Iterator[tuple[str, datetime]]:
    conversation = sample["conversation"]
    for name in conversation:
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            yield name, at


def _questions(sample: Any) -> list[tuple[str, frozenset[str]]]:
    """Category 5 has no answer in the conversation."""
    return [(qa["question"], _turn_ids(qa["evidence"])) for qa in sample["qa"] if qa["category"] != 5]


def _turn_ids(cited: Any) -> frozenset[str]:
    return frozenset(re.findall(r"D\d+:\d+", str(cited)))


def _with_caption(turn: Any) -> str:
    return f"{turn['text']} [{turn['blip_caption']}]" if turn.get("blip_caption") else str(turn["text"])


def _json_lines(name: str) -> list[Any]:
    return [json.loads(line) for line in (DATA / name).read_bytes().splitlines()]
