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
