"""Builds a small store with something of every kind, and reads all of it back through the public API.

When a format is released, `python -m tests.formats.contents` records it here. Never rebuild an older one.
"""

import gzip
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_jsonable_python

import wellkept
from wellkept.storage.migrate import FORMAT

HERE = Path(__file__).parent
EVERY_KIND = ["fact", "note", "claim", "document", "summary", "message", "instruction", "skill", "profile"]


def build(store):
    me, ana = store.owner(), store.memory(user="ana")
    agent = store.memory(user="ana", agent="support", session="chat")
    me.admin.invite("ana", role="reviewer")
    me.admin.create_space("Sales")
    me.admin.grant("sales", "reader", user="ana", folder="clients")
    me.admin.set_retention(space="sales", keep_days=365)
    me.admin.hold("A dispute", space="sales")
    me.tokens.revoke(me.tokens.create(name="old laptop").id)

    terms = me.save("Orvane pays in 45 days", key="terms", space="workspace")
    agent.correct(terms.id, "Orvane pays in 30 days")
    when = datetime(2026, 3, 1, tzinfo=UTC)
    agent.save("仓库周五盘点", at=when, tags=["ops"], metadata={"dock": 4}, idempotency_key="once")
    agent.forget(agent.save("The van is blue").id)
    ana.erase(ana.save("The gate code changed").id)
    me.notes.write_many(
        {
            "@sales/clients/orvane.md": "\ufeff---\r\ndescription: A client\r\n---\r\nSee [[plan]]",
            "@sales/plan.md": "Closed",
        }
    )
    agent.notes.write("draft.md", "First")
    agent.notes.edit("draft.md", "First", "Second")
    agent.notes.move("draft.md", "ideas/draft.md")
    agent.save("Filed under the draft", under="ideas/draft.md")

    contract = me.documents.add(
        b"# Terms\n\nThe buyer shall pay within 45 days.", name="contract.md", space="workspace"
    )
    evidence = [{"id": contract.id, "quote": "pay within 45 days"}]
    claim = me.claims.propose("The contract's term is 45 days", evidence=evidence, space="workspace")
    ana.proposals.approve(claim.proposal, ana.proposals.get(claim.proposal).digest)
    me.profile.set("We make warehouse shelving.")
    me.instructions.add("Quote prices in euros.", space="workspace")
    me.skills.save("send-reminder", "Remind a client of a late invoice.", "Check the terms first.", space="workspace")
    agent.proposals.propose("instruction", "Answer briefly.", "Asked twice.")

    agent.conversations.add("chat", [{"role": "user", "content": "I prefer invoices on Mondays.", "ref": "m1"}])
    agent.conversations.end("chat")
    store.wait()
    agent.runs.end(agent.runs.start("Remind Orvane").id)


def read_all(store):
    me, ana = store.owner(), store.memory(user="ana")
    found = {name: getattr(me.admin, name)() for name in ("people", "agents", "spaces", "grants", "holds", "retention")}
    found["audit"] = me.admin.audit(limit=1_000)
    for name, person in (("owner", me), ("ana", ana)):
        entries = person.list(kinds=EVERY_KIND) + person.list(kinds=EVERY_KIND, archived=True)
        found[name] = {
            "entries": entries,
            "histories": [person.history(entry.id) for entry in entries],
            "proposals": [person.proposals.get(each.id) for each in person.proposals.list(status=None)],
            "conversations": person.conversations.list(),
            "runs": person.runs.list(),
        }
    return to_jsonable_python(found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with wellkept.open(Path(folder, "store.db"), worker=False) as opened:
            build(opened)
            expected = json.dumps(read_all(opened), ensure_ascii=False)
        (HERE / f"{FORMAT}.json.gz").write_bytes(gzip.compress(expected.encode()))
        (HERE / f"{FORMAT}.db.gz").write_bytes(gzip.compress(Path(folder, "store.db").read_bytes()))
