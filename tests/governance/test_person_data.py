import pytest

import wellkept
from tests.support.traces import traces_of

USER = "wren@example.org"


@pytest.fixture
def wren(store):
    store.admin.invite(USER, name="Wren Quillon")
    person = store.memory(user=USER)
    person.correct(person.save("Zebrafinch one").id, "Zebrafinch two")
    person.save("Dock 4 opens at 6", space="workspace")
    helper = store.memory(user=USER, agent="helper", session="zebrafinch-chat", scope="session")
    helper.conversations.add("zebrafinch-chat", [{"role": "user", "content": "Zebrafinch said"}])
    helper.share(helper.save("Zebrafinch in a session").id, "workspace")
    store.memory(user=USER, workspace="lab").notes.write("zebrafinch.md", "Zebrafinch elsewhere")
    store.memory(user="bo").save("Kittiwake")
    return person


def test_only_the_person_gets_the_private_part_of_their_export(store, wren):
    own = wren.admin.export_person()
    said = {revision.text for entry in own.entries for revision in entry.revisions}
    assert said == {f"Zebrafinch {end}" for end in ("one", "two", "said", "in a session", "elsewhere")} | {
        "Dock 4 opens at 6"
    }
    assert own.events and own.grants
    by_admin = store.admin.export_person(user=USER)
    assert "zebrafinch" not in str(by_admin).lower() and by_admin.withheld == 5
    with pytest.raises(wellkept.Forbidden):
        store.memory(user=USER, agent="helper").admin.export_person()


def test_erasing_a_person_previews_then_leaves_only_anonymous_shared_work(store, wren):
    mention = store.owner().save("Ask wren quillon about docks", space="workspace")
    preview = store.admin.erase_person(USER)
    assert (preview.status, preview.private) == ("preview", {"fact": 2, "message": 1, "note": 1})
    assert "zebrafinch" not in str(preview).lower() and wren.search("zebrafinch")

    done = store.admin.erase_person(USER, confirm=True)
    assert (done.status, done.anonymized, [each.id for each in done.mentions]) == ("erased", 1, [mention.id])
    assert traces_of(store, "zebrafinch") == traces_of(store, USER) == []
    others = {entry.text: entry.author for entry in store.memory(user="bo").list()}
    assert others == {"Kittiwake": "bo", "Dock 4 opens at 6": None, mention.statement: "owner"}
    assert {entry.audience for entry in wren.list()} == {"workspace"}


def test_an_empty_or_unknown_label_erases_nobody(store, wren):
    for label, error in (("", wellkept.Invalid), ("%", wellkept.NotFound), ("owner", wellkept.NotFound)):
        with pytest.raises(error):
            store.admin.erase_person(label, confirm=True)
    assert wren.search("zebrafinch")


def test_what_retention_keeps_is_reported_and_can_be_erased_later(store, wren):
    rule = store.admin.set_retention(kind="conversation", keep_days=30)
    partly = store.admin.erase_person(USER, confirm=True)
    assert (partly.status, len(partly.blocked)) == ("blocked", 1)
    assert traces_of(store, "zebrafinch two") == [] and traces_of(store, "zebrafinch said")
    store.admin.remove_retention(rule.id)
    assert store.admin.erase_person(USER, confirm=True).status == "erased"
    assert traces_of(store, "zebrafinch") == []


def test_a_person_can_erase_themselves(store, wren):
    assert wren.admin.erase_person(USER, confirm=True).status == "erased"
    assert traces_of(store, "zebrafinch") == []
