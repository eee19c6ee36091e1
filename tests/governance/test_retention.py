from datetime import timedelta

import pytest

import wellkept
from tests.support.traces import traces_of
from wellkept.governance import retention_rules
from wellkept.types.ids import now


def test_a_rule_or_a_hold_blocks_erasure_and_says_so(owner, ana):
    fact = ana.save("Invoice 12 was disputed")
    rule = owner.admin.set_retention(kind="fact", keep_days=30)
    blocked = ana.erase(fact.id)
    assert (blocked.status, blocked.erased) == ("blocked", []) and "retention rule" in blocked.blocked[0].reason
    owner.admin.remove_retention(rule.id)
    for target in ({"user": "ana"}, {}):
        hold = owner.admin.hold("Dispute", **target)
        assert "legal hold" in ana.erase(fact.id).blocked[0].reason
        owner.admin.release_hold(hold.id)
    owner.admin.hold("Another matter", space="workspace")
    assert ana.erase(fact.id).status == "erased"


def test_old_conversations_are_deleted_except_under_a_hold(store, monkeypatch):
    for user, word in (("ana", "zebrafinch"), ("bo", "kittiwake")):
        store.memory(user=user).conversations.add(f"about-{word}", [{"role": "user", "content": word}])
    fact = store.memory(user="ana").save("A fact stays")
    store.admin.hold("Dispute", user="bo")
    store.admin.set_retention(kind="conversation", delete_days=30)
    store.wait()
    assert traces_of(store, "zebrafinch")

    monkeypatch.setattr(retention_rules, "now", lambda: now() + timedelta(days=31))
    store.admin.set_retention(kind="conversation", delete_days=30)
    store.wait()
    assert traces_of(store, "zebrafinch") == [] and traces_of(store, "kittiwake")
    assert store.memory(user="ana").get(fact.id).status == "active"
    assert [job.state for job in store.admin.jobs() if job.kind == "retention"] == ["queued"]


def test_a_rule_that_contradicts_itself_is_refused(owner):
    for days in ({}, {"keep_days": 30, "delete_days": 7}, {"delete_days": 0}):
        with pytest.raises(wellkept.Invalid):
            owner.admin.set_retention(**days)
