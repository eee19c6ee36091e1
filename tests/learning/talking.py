"""What the tests of conversations and learning share."""

from itertools import count

MONDAYS = "I prefer invoices on Mondays."
FACTS, SUMMARY = '"facts"', '"summary"'


def said(*texts, **fields):
    return [{"role": "user", "content": text, **fields} if isinstance(text, str) else text for text in texts]


def talker(store):
    numbers = count()

    def talk(memory, *texts, label=None, **fields):
        label = label or f"chat-{next(numbers)}"
        memory.conversations.add(label, said(*texts, **fields))
        memory.conversations.end(label)
        store.wait()
        return [each.receipt.statement for each in memory.learning.receipts(label)]

    return talk


def texts(memory, kind="fact", **filters):
    return sorted(entry.text for entry in memory.list(kinds=[kind], **filters))


def states(memory, label):
    return [segment.state for segment in memory.conversations.status(label).segments]


def learning_jobs(store):
    return [job for job in store.admin.jobs() if job.kind.startswith("conversation.")]


def finding(quote, fact=None, folder="preferences", topic="billing", replaces="none"):
    return {"quote": quote, "fact": fact or quote, "folder": folder, "topic": topic, "replaces": replaces}


def found(*findings):
    return {"facts": list(findings)}
