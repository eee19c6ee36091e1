import tracemalloc
import unicodedata

import pytest

import wellkept
from wellkept.entries.writing import write
from wellkept.types.text import count_tokens

pytestmark = pytest.mark.remote

ORVANE = "---\ndescription: Our largest client\nowner: someone-else\n---\nThey pay in 45 days.\n"


def paths(notes, folder=""):
    return [item.path for item in notes.list(folder, recursive=True)]


@pytest.fixture
def notes(agent):
    agent.notes.write("clients/orvane.md", ORVANE)
    return agent.notes


def test_writing_over_a_note_needs_the_version_that_was_read(notes):
    for version in (None, 0, 2):
        with pytest.raises(wellkept.Conflict):
            notes.write("clients/orvane.md", "Gone", version=version)
    assert notes.read("clients/orvane.md").text == ORVANE
    assert notes.write("clients/orvane.md", "New", version=1).version == 2
    assert notes.read("clients/orvane.md", version=1).text == ORVANE


def test_a_path_one_letter_off_changes_nothing_and_gets_a_suggestion(notes):
    near = "clients/orvame.md"
    for attempt in (
        lambda: notes.edit(near, "45", "30"),
        lambda: notes.move(near, "a.md"),
        lambda: notes.archive(near),
    ):
        with pytest.raises(wellkept.NotFound, match=r"Did you mean clients/orvane\.md"):
            attempt()
    with pytest.raises(wellkept.NotFound):
        notes.archive("client")
    assert notes.read("clients/orvane.md").version == 1


@pytest.mark.parametrize("path", ["/clients/orvane.md", "memory/Clients/ORVANE.md", "/memories/clients//orvane.md"])
def test_every_spelling_of_a_path_is_one_note(notes, path):
    assert notes.read(path).path == "clients/orvane.md"


def test_case_and_unicode_form_do_not_make_another_note(notes):
    receipt = notes.write("Clients/Café.md", "Open late")
    with pytest.raises(wellkept.Conflict):
        notes.write(unicodedata.normalize("NFD", "clients/café.md"), "Closed")
    assert notes.move("clients/café.md", "clients/CAFÉ.md").id == receipt.id
    assert paths(notes) == ["clients/CAFÉ.md", "clients/orvane.md"]


@pytest.mark.parametrize(
    "path", ["../x", "a/../b.md", "", "a/", "MEMORY.md", "a/memory.md", "a\nb.md", "a/" * 17 + "b", "x" * 513]
)
def test_bad_paths_are_refused(notes, path):
    with pytest.raises((wellkept.Invalid, wellkept.LimitExceeded)):
        notes.write(path, "text")
    assert notes.write("wait..what.md", "text").path == "wait..what.md"


def test_a_path_is_never_both_a_note_and_a_folder(notes):
    for batch in ({"clients": "x"}, {"clients/orvane.md/more.md": "x"}, {"a": "x", "a/b.md": "y"}):
        with pytest.raises(wellkept.Conflict, match="both a note and a folder"):
            notes.write_many(batch)


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("\ufeff---\r\ndescription: With a mark\r\n---\r\nBody\r\n", "With a mark"),
        ("---\ndescription: Rule: call first\ntags: no\n---\nBody", "Rule: call first"),
        ("---\ndescription: Never closed\nBody", "Never closed"),
        ("---\ndescription: >\n  Folded\n  twice\n---\n", "Folded twice"),
        ("\n# A heading\n\nBody", "A heading"),
        ("", ""),
    ],
)
def test_text_round_trips_and_its_description_is_read(notes, text, description):
    notes.write("odd.md", text)
    note = notes.read("odd.md")
    assert (note.text, note.description) == (text, description)


def test_an_edit_must_match_exactly_once(notes):
    notes.write("list.md", "aaa\r\none\r\ntwo\r\n")
    for old, cause in (("aa", "more than once"), ("three", "not in the note"), ("", "empty")):
        with pytest.raises(wellkept.Invalid, match=cause):
            notes.edit("list.md", old, "x")
    notes.edit("list.md", "one\ntwo", "1\n2")
    assert notes.read("list.md").text == "aaa\r\n1\r\n2\r\n"


def test_several_notes_are_written_together_or_not_at_all(notes):
    with pytest.raises(wellkept.Conflict):
        notes.write_many([{"path": "new.md", "text": "New"}, {"path": "clients/orvane.md", "text": "No version"}])
    assert paths(notes) == ["clients/orvane.md"]


def test_moving_a_folder_keeps_history_and_spares_look_alikes(agent, notes):
    notes.write_many({"clients/old/a.md": "A", "clients-list.md": "B", "taken/c.md": "C"})
    for target in ("taken", "clients-list.md"):
        with pytest.raises(wellkept.Conflict):
            notes.move("clients", target)
    with pytest.raises(wellkept.Invalid, match="into itself"):
        notes.move("clients", "clients/inner")
    notes.move("clients", "work/accounts")
    assert paths(notes) == ["clients-list.md", "taken/c.md", "work/accounts/old/a.md", "work/accounts/orvane.md"]
    moved = notes.read("work/accounts/orvane.md")
    assert [revision.path for revision in agent.history(moved.id)] == ["clients/orvane.md", "work/accounts/orvane.md"]
    assert agent.search("Orvane pay")[0].path == "work/accounts/orvane.md"
    assert notes.move("clients-list.md", "work/").path == "work/clients-list.md"


def test_an_archived_folder_comes_back_whole_but_not_onto_a_taken_path(agent, notes):
    notes.write("clients/brennick.md", "B")
    archived = notes.archive("clients")
    assert paths(notes) == []
    notes.write("clients/brennick.md", "Another")
    with pytest.raises(wellkept.Conflict):
        agent.restore(archived.id)
    notes.move("clients/brennick.md", "other.md")
    notes.restore("clients")
    assert paths(notes, "clients") == ["clients/brennick.md", "clients/orvane.md"]


def test_filed_facts_follow_their_note(agent, notes):
    fact = agent.save("Their buyer prefers calls", under="clients/orvane.md")
    note = notes.read("clients/orvane.md")
    assert note.text.startswith(ORVANE) and "Their buyer prefers calls" in note.text
    assert fact.id in [revision.id for revision in agent.history(note.id)]
    notes.write(note.path, note.text.replace("45", "30"), version=note.version)
    assert notes.read(note.path).own_text == ORVANE.replace("45", "30")
    with pytest.raises(wellkept.Conflict, match="facts filed"):
        notes.write(note.path, note.text.replace("calls", "letters"), version=2)
    notes.move("clients", "accounts")
    assert agent.get(fact.id).path == "accounts/orvane.md"
    notes.archive("accounts")
    assert agent.search("buyer") == []
    agent.restore(note.id)
    assert agent.get(fact.id).status == "active"


def test_indexes_are_generated_for_each_reader(owner, notes):
    notes.write("clients/README.md", "One note for each client")
    owner.notes.write_many({"@workspace/handbook.md": "How we work", "diary.md": "Private"})
    index = notes.read("MEMORY.md").text
    assert "clients/ (2 notes): One note for each client" in index
    assert "clients/orvane.md: Our largest client" in index
    assert "@workspace/handbook.md: How we work" in index and "diary" not in index
    assert "handbook" not in notes.read("clients/MEMORY.md").text
    assert [(item.path, item.kind) for item in notes.list()] == [("clients/", "folder"), ("@workspace/", "folder")]
    assert notes.read("@workspace/handbook.md").text == "How we work"


@pytest.mark.parametrize("shape", ["big/{}.md", "{}.md", "{}/note.md"])
def test_a_large_index_folds_into_counts(keyword_store, shape):
    notes = keyword_store.owner().notes
    notes.write_many(
        {shape.format(f"n{n}"): f"What note {n} is about" for n in range(2_000)} | {"zz/a.md": "A", "zz/b.md": "B"}
    )
    index = notes.read("MEMORY.md").text
    assert count_tokens(index) <= 4_000
    assert "zz/ (2 notes)" in index and "Folded" in index
    assert "(2,000 notes)" in index or "notes more" in index
    first = notes.list(recursive=True, limit=1_500)
    assert len({item.id for item in first + notes.list(recursive=True, cursor=first.cursor)}) == 2_002


def test_an_index_that_follows_changes_equals_one_that_is_made_afresh(keyword_store):
    me, ana = keyword_store.owner(scope="workspace"), keyword_store.memory(user="ana")
    keyword_store.admin.grant("workspace", "reader", user="ana", folder="open")
    me.notes.write_many({"open/README.md": "For all", "open/a.md": "A", "closed/b.md": "B"})
    steps = [
        lambda: me.notes.edit("open/a.md", "A", "Changed"),
        lambda: me.notes.move("closed/b.md", "open/deep/b.md"),
        lambda: me.notes.move("open/a.md", "closed/a.md"),
        lambda: me.notes.archive("open/README.md"),
        lambda: me.notes.restore("open/README.md"),
        lambda: me.notes.write_many({"open/Deep/a.md": "Spelled anew", "open/deep-sea/c.md": "C"}),
        lambda: me.notes.archive("open/deep/a.md"),
        lambda: me.notes.move("open/deep", "closed/deep"),
    ]
    for step in steps:
        before = ana.notes.read("MEMORY.md").text
        step()
        followed = ana.notes.read("MEMORY.md").text
        keyword_store.core.derived.clear()
        assert before != followed == ana.notes.read("MEMORY.md").text


def test_the_index_after_one_write_does_not_make_the_whole_tree_again(keyword_store):
    notes = keyword_store.owner().notes
    notes.write_many({"/".join(f"{number:010b}") + "/note.md": "Text" for number in range(1_024)})

    def bytes_for_a_listing():
        tracemalloc.start()
        try:
            notes.list()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    whole = bytes_for_a_listing()
    notes.write("0/1/0/new.md", "Text")
    assert bytes_for_a_listing() < whole / 5
    assert [folder.notes for folder in notes.list()] == [513, 512]


def test_two_writers_cannot_make_one_path_both_a_note_and_a_folder(keyword_store, monkeypatch):
    me, commit = keyword_store.owner(), write._commit

    def after_another_writer(*arguments):
        monkeypatch.setattr(write, "_commit", commit)
        me.notes.write("plans/2027.md", "Grow")
        return commit(*arguments)

    monkeypatch.setattr(write, "_commit", after_another_writer)
    with pytest.raises(wellkept.Conflict, match="both a note and a folder"):
        me.notes.write("plans", "Grow")
    assert [note.path for note in me.notes.list(recursive=True)] == ["plans/2027.md"]
