from pathlib import Path

import pytest

import wellkept
from tests.support.traces import traces_of


def test_erased_text_is_gone_from_search_history_export_and_files(store, tmp_path):
    me = store.owner()
    me.save_many([f"Filler fact number {number} " * 8 for number in range(150)])
    note = me.notes.write("zebrafinch.md", "Zebrafinch one", idempotency_key="first")
    me.notes.edit("zebrafinch.md", "one", "two")
    me.notes.edit("zebrafinch.md", "two", "three")
    filed = me.save("Zebrafinch filed", under="zebrafinch.md")
    store.owner(agent="helper").share(note.id, "workspace")
    me.notes.export_folder(tmp_path / "before")
    assert me.search("zebrafinch") and "zebrafinch" in me.context("zebrafinch").text and traces_of(store, "zebrafinch")

    assert me.erase(note.id).erased == [note.id, filed.id]
    assert traces_of(store, "zebrafinch") == []
    assert "zebrafinch" not in (str(me.search("zebrafinch")) + me.context("finch").text).lower()
    for look in (me.get, me.history, me.restore, me.receipt):
        with pytest.raises(wellkept.NotFound):
            look(note.id)
    me.notes.export_folder(tmp_path / "after")
    assert not any(b"ebrafinch" in file.read_bytes() for file in Path(tmp_path, "after").iterdir())
    assert me.notes.import_folder(tmp_path / "before").created == 0
    assert me.admin.audit(target=note.id)[0].action == "note.erase"


def test_another_process_stops_finding_an_erased_fact(store, location):
    receipt = store.owner().save("Zebrafinch")
    with wellkept.open(location, worker=False) as other:
        assert other.owner().search("zebrafinch")
        store.owner().erase(receipt.id)
        assert other.owner().search("zebrafinch") == []


def test_only_people_erase(agent, ana):
    receipt = agent.save("Orvane pays in 45 days")
    with pytest.raises(wellkept.Forbidden, match="person"):
        agent.erase(receipt.id)
    agent.archive(receipt.id)
    with pytest.raises(wellkept.Conflict):
        ana.erase(receipt.id, version=1)
    assert ana.erase(receipt.id, version=2).status == "erased"


def test_an_erasure_names_the_shared_copies_that_remain(owner):
    fact = owner.save("Dock 4 opens at 6")
    copy = owner.share(fact.id, "workspace")
    assert owner.erase(fact.id).copies == [copy.id]


def test_erasing_takes_the_same_text_that_was_saved_again_after_forgetting(keyword_store):
    me, agent = keyword_store.owner(), keyword_store.owner(agent="helper")
    first, other = me.save("Quillfeather owes 5"), me.save("Something else")
    me.forget(first.id)
    me.archive(other.id)
    assert agent.save("Quillfeather owes 5").status == "proposed"
    again = me.save("Quillfeather owes 5")
    assert len(me.erase(again.id).erased) == 3
    assert traces_of(keyword_store, "quillfeather") == []
    assert [each.id for each in me.list(archived=True)] == [other.id]


def test_an_archived_entry_that_holds_more_than_the_erased_text_stays_and_is_listed(keyword_store):
    me = keyword_store.owner()
    longer = me.save("Dock 4 opens at 6")
    me.correct(longer.id, "Dock 4 opens at 7")
    me.archive(longer.id)
    assert me.erase(me.save("Dock 4 opens at 6").id).copies == [longer.id]
    assert me.restore(longer.id).statement == "Dock 4 opens at 7"


def test_the_id_in_a_proposals_receipt_can_be_erased_by_its_person_alone(keyword_store):
    asked = keyword_store.memory(user="ana", agent="support").instructions.add("Call Quillfeather first")
    with pytest.raises(wellkept.NotFound, match="no entry"):
        keyword_store.owner().erase(asked.id)
    assert keyword_store.memory(user="ana").erase(asked.id).status == "erased"
    assert traces_of(keyword_store, "quillfeather") == []


@pytest.mark.parametrize("labels", [{"session": "visitor-1"}, {"scope": "workspace"}])
def test_what_was_saved_with_no_user_can_be_erased_with_no_agent(keyword_store, labels):
    agent = keyword_store.memory(agent="support", **labels)
    saved = agent.save("Quillfeather owes 5", idempotency_key="first")
    with pytest.raises(wellkept.Forbidden):
        agent.erase(saved.id)
    with pytest.raises((wellkept.Forbidden, wellkept.NotFound)):
        keyword_store.memory(session="visitor-2").erase(saved.id)
    assert keyword_store.memory(**labels).erase(saved.id).status == "erased"
    assert agent.save("Quillfeather owes 5", idempotency_key="first").status == "erased"
    assert traces_of(keyword_store, "quillfeather") == []


def test_a_visitor_with_no_user_erases_their_own_messages_and_nothing_shared(keyword_store):
    visitor = keyword_store.memory(session="visitor-1", scope="workspace")
    (said,) = visitor.conversations.add("chat", [{"role": "user", "content": "Hello"}])
    assert visitor.erase(said.id).status == "erased"
    with pytest.raises(wellkept.Forbidden):
        visitor.erase(visitor.save("Dock 4 opens at 6").id)


@pytest.mark.parametrize("erased", ["message", "fact"])
def test_erasing_a_message_or_what_was_learned_from_it_lists_the_other(keyword_store, erased):
    ana = keyword_store.memory(user="ana")
    ana.conversations.add("chat", [{"role": "user", "content": "I prefer Quillfeather tea."}])
    ana.conversations.end("chat")
    keyword_store.wait()
    ids = {each.kind: each.id for each in ana.list(kinds=["message", "fact"])}
    assert ana.erase(ids.pop(erased)).copies == list(ids.values()) != []


def test_a_restore_over_the_store_brings_back_no_erased_proposal(keyword_store, tmp_path):
    me = keyword_store.owner()
    rule = me.instructions.add("Be brief")
    asked = keyword_store.owner(agent="helper").correct(rule.id, "Call Quillfeather first")
    keyword_store.backup(tmp_path / "backup")
    me.proposals.erase(asked.proposal)
    keyword_store.restore(tmp_path / "backup", replace=True)
    keyword_store.wait()
    assert traces_of(keyword_store, "quillfeather") == [] and me.get(rule.id).text == "Be brief"
