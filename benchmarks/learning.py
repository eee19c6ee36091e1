"""What learning keeps, and how much of that is junk.

python -m benchmarks.learning                                        the extractive default
python -m benchmarks.learning --model openai:NAME --model-url URL    a model
python -m benchmarks.learning --audit                                held-out LongMemEval sessions, extractive
python -m benchmarks.learning --speed                                the cost of adding to a long conversation
"""

import argparse
import gzip
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import wellkept
from benchmarks.data import DATA
from wellkept.types.ids import digest

_LABELLED = Path(__file__).with_name("learning_conversations.txt")
# Whether each statement that was kept from the audited sessions is lasting, by digest. Model-labelled.
_AUDIT_LABELS = Path(__file__).with_name("learning_audit.json")
_AUDITED_SESSIONS = 500


def learned(store, user, messages, attentive=False):
    memory = store.memory(user=user, agent="assistant")
    memory.learning.pay_attention("chat", on=attentive)
    ids = [receipt.id for receipt in memory.conversations.add("chat", messages)]
    memory.conversations.end("chat")
    store.wait()
    failed = memory.conversations.status("chat").failed
    return [(ids.index(each.message), each) for each in memory.learning.receipts("chat")], failed


def labelled(store, attentive, first):
    totals, kept, failures = Counter(), Counter(), 0
    for number, block in enumerate(_LABELLED.read_text(encoding="utf-8").split("\n\n")[1:][:first]):
        lines = block.strip().splitlines()
        messages = [{"role": "assistant" if line[0] == ">" else "user", "content": line[2:]} for line in lines]
        found, failed = learned(store, f"user-{number}", messages, attentive)
        failures += failed
        totals.update(line[0] for line in lines)
        kept.update(lines[index][0] for index in {index for index, _ in found})
        for index, each in found:
            print(lines[index][0], each.receipt.path, each.receipt.text, flush=True)
    print(f"Lasting statements kept: {kept['+']} of {totals['+']}. Junk kept: {kept['-']} of {totals['-']}.")
    print(f"Failed jobs: {failures}.", *store.owner().learning.usage(), sep="\n")


def audit(store):
    with gzip.open(DATA / "longmemeval" / "s48.jsonl.gz", "rt", encoding="utf-8") as lines:
        questions = [json.loads(line) for line in lines]
    sessions = {
        name: session
        for question in questions
        for name, session in zip(question["haystack_session_ids"], question["haystack_sessions"], strict=True)
    }
    names = sorted(sessions)
    random.Random(1).shuffle(names)
    labels, counts = json.loads(_AUDIT_LABELS.read_text()), Counter()
    for name in names[-_AUDITED_SESSIONS:]:  # The cues were tuned on others.
        said = [{"role": "user", "content": m["content"]} for m in sessions[name] if m["role"] == "user"]
        counts["messages"] += len(said)
        for _, each in learned(store, name, said)[0]:
            label = labels.get(digest(each.quote)[:12], "unlabelled")
            counts[label] += 1
            if label == "unlabelled":
                print(digest(each.quote)[:12], each.quote)
    print(dict(counts))


def speed(store):
    memory, stored = store.memory(user="ana", agent="assistant"), 0
    for size in (100, 100_000):
        for start in range(stored, size, 10_000):
            batch = range(start, min(size, start + 10_000))
            memory.conversations.add("chat", [{"role": "user", "content": f"Parcel {n} has left."} for n in batch])
        stored, started = size, time.process_time()
        for number in range(200):
            memory.conversations.add("chat", [{"role": "user", "content": f"And parcel {number}?"}])
        print(f"After {size:,} messages, one more takes {(time.process_time() - started) * 5:.1f} ms of CPU.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "model-url"):
        parser.add_argument(f"--{name}")
    for name in ("attentive", "audit", "speed"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--first", type=int, help="Use only this many of the labelled conversations.")
    given = parser.parse_args()
    settings = {"model": given.model, "model_url": given.model_url, "encoder": "none" if given.speed else None}
    with (
        tempfile.TemporaryDirectory() as folder,
        wellkept.open(f"{folder}/store.db", worker=False, **settings) as store,
    ):
        if given.audit:
            audit(store)
        elif given.speed:
            speed(store)
        else:
            labelled(store, given.attentive, given.first)


if __name__ == "__main__":
    main()
