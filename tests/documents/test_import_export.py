"""`import` and `export`: a folder of Markdown in, and the same bytes out."""

import json
import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wellkept
from tests.documents.folders import files_in, fill, notes_of, reasons, texts_in
from tests.support.commands import run, run_json
from wellkept.sources.files import from_portable, portable

ORVANE = "---\ndescription: Résumé of the café’s terms\n---\nThe café’s manager said “pay in 45 days” — très bien.\n"
AS_PEOPLE_SAVE_THEM = {
    "plain.md": ORVANE.encode(),
    "bom.md": ORVANE.encode("utf-8-sig"),
    "crlf.md": ORVANE.replace("\n", "\r\n").encode(),
    "windows.md": ORVANE.encode("cp1252"),
    "wide.md": ORVANE.encode("utf-16"),
    "big-endian.md": f"\ufeff{ORVANE}".encode("utf-16-be"),
    "big-endian-32.md": f"\ufeff{ORVANE}".encode("utf-32-be"),
}


@pytest.fixture
def other(new_location):
    with wellkept.open(new_location(), worker=False, encoder="none") as opened:
        yield opened.owner()


def test_every_way_of_saving_reads_alike_and_is_exported_byte_for_byte(me, folder, tmp_path):
    fill(folder, AS_PEOPLE_SAVE_THEM | {"deep/er/empty.md": b"", "memory/x.md": b"literal", "@at/y.md": b"literal"})
    assert me.notes.import_folder(folder).created == 10
    assert {me.notes.read(name).description for name in AS_PEOPLE_SAVE_THEM} == {"Résumé of the café’s terms"}
    assert me.notes.read("big-endian.md").text == me.notes.read("wide.md").text == ORVANE
    me.notes.export_folder(tmp_path / "out")
    assert files_in(tmp_path / "out") == files_in(folder)


def test_odd_frontmatter_is_kept_exactly_and_grants_nothing(me, folder):
    odd = {
        "colon.md": "---\ndescription: Rule: call first\ntags: no\n---\nBody",
        "unclosed.md": "---\ndescription: Never closed\nBody",
        "owner.md": "---\nowner: ana\nscope: workspace\n---\nMine",
    }
    fill(folder, odd)
    me.notes.import_folder(folder)
    assert notes_of(me) == odd
    assert [me.notes.read(name).description for name in odd] == ["Rule: call first", "Never closed", "Mine"]
    assert me.get(me.notes.read("colon.md").id).tags == ["no"]
    assert me.get(me.notes.read("owner.md").id).audience == "personal"


def test_importing_twice_changes_nothing(me, folder):
    fill(folder, AS_PEOPLE_SAVE_THEM)
    me.notes.import_folder(folder)
    again = me.notes.import_folder(folder)
    assert (again.created, again.updated, again.unchanged, again.skipped) == (0, 0, 7, [])
    assert {note.version for note in me.notes.list()} == {1}


def test_one_bad_file_never_stops_the_rest(me, folder, tmp_path):
    good = {f"good-{number}.md": f"Note {number}" for number in range(5)}
    bad = {
        "secret.md": "DB_PASSWORD=tulip-harbor-91",
        "huge.md": "x" * (1024 * 1024 + 1),
        "binary.md": bytes(range(256)) * 8,
        "line\nbreak.md": "text",
        "photo.png": b"\x89PNG",
        "wellkept-facts.jsonl": bytes(range(256)) * 8,
    }
    fill(folder, good | bad | {".obsidian/hidden.md": "settings"})
    fill(tmp_path, {"outside.md": "not in the folder"})
    (folder / "linked.md").symlink_to(tmp_path / "outside.md")
    os.mkfifo(folder / "pipe.md")
    report = me.notes.import_folder(folder)
    assert notes_of(me) == good
    why = reasons(report.skipped)
    assert why.keys() == {*bad, ".obsidian/", "linked.md", "pipe.md"}
    assert "password" in why["secret.md"] and "tulip" not in str(report)
    assert "1,048,576" in why["huge.md"]


def test_an_edit_on_one_side_reaches_the_other(me, folder):
    fill(folder, {"a.md": "one", "b.md": "one"})
    me.notes.import_folder(folder)
    fill(folder, {"a.md": "from the folder"})
    me.notes.edit("b.md", "one", "from the store")
    assert reasons(me.notes.export_folder(folder).skipped).keys() == {"a.md"}
    assert me.notes.import_folder(folder).updated == 1
    assert notes_of(me) == texts_in(folder) == {"a.md": "from the folder", "b.md": "from the store"}


def test_neither_sides_later_edit_is_overwritten(me, folder):
    fill(folder, {"both.md": "one", "edited.md": "one", "archived.md": "one"})
    me.notes.import_folder(folder)
    fill(folder, {"both.md": "folder", "unrelated.md": "folder"})
    me.notes.write("unrelated.md", "store")
    me.notes.edit("both.md", "one", "store")
    me.notes.edit("edited.md", "one", "store")
    me.notes.archive("archived.md")
    assert len(me.notes.import_folder(folder).skipped) == 4
    assert reasons(me.notes.export_folder(folder).skipped).keys() == {"both.md", "unrelated.md"}
    assert set(notes_of(me).values()) == {"store"}
    assert texts_in(folder)["both.md"] == texts_in(folder)["unrelated.md"] == "folder"


def test_an_erased_note_is_not_imported_again(me, folder):
    fill(folder, {"a.md": "Ilse's home address"})
    me.notes.import_folder(folder)
    me.erase(me.notes.read("a.md").id)
    assert "erased" in me.notes.import_folder(folder).skipped[0].reason
    assert notes_of(me) == {}


def test_a_handwritten_index_is_imported_under_another_name_and_exported_to_its_own_file(me, folder):
    fill(folder, {"MEMORY.md": "By hand"})
    assert me.notes.import_folder(folder).renamed == {"MEMORY.md": "MEMORY (imported).md"}
    me.notes.edit("MEMORY (imported).md", "hand", "hand, edited")
    me.notes.export_folder(folder)
    assert texts_in(folder) == {"MEMORY.md": "By hand, edited"}


def test_names_that_differ_by_case_or_accent_form_are_one_note(me, folder):
    decomposed = unicodedata.normalize("NFD", "clients/café.md")
    fill(folder, {"Clients/Café.md": "first", decomposed: "second"})
    if len(files_in(folder)) == 1:
        pytest.skip("This file system doesn't tell the two apart.")
    assert "same as Clients/Café.md" in reasons(me.notes.import_folder(folder).skipped)[decomposed]
    assert notes_of(me) == {"Clients/Café.md": "first"}


def test_unportable_names_are_escaped_and_come_back(me, other, folder):
    names = ["aux.md", "con/why?.md", "dot./a:b.md", ".git/hooks/pre-commit", "50%3F.md", "100%.md", "todo.txt"]
    me.notes.write_many({name: f"Text of {name}" for name in names})
    me.notes.export_folder(folder)
    assert files_in(folder).keys() == {
        "%61ux.md", "%63on/why%3F.md", "dot%2E/a%3Ab.md", "%2Egit/hooks/pre-commit", "50%253F.md", "100%.md",
        "todo.txt", "wellkept-notes.txt",
    }  # fmt: skip
    assert other.notes.import_folder(folder).skipped == []
    assert notes_of(other) == notes_of(me)


@given(st.lists(st.lists(st.sampled_from([*"%235EF?. _a", "aux", "%3F", "%25"]), min_size=1).map("".join), min_size=1))
def test_any_path_survives_escaping(names):
    assert from_portable(portable("/".join(names))) == "/".join(names)


def test_a_rename_by_case_only_loses_nothing_on_either_side(me, folder):
    fill(folder, {"orvane.md": "one", "brennick.md": "one"})
    me.notes.import_folder(folder)
    (folder / "brennick.md").rename(folder / "Brennick.md")
    fill(folder, {"Brennick.md": "two"})
    assert me.notes.import_folder(folder).updated == 1
    me.notes.move("orvane.md", "Orvane.md")
    me.notes.export_folder(folder)
    assert notes_of(me) == texts_in(folder) == {"Orvane.md": "one", "Brennick.md": "two"}


def test_export_never_writes_through_a_link_that_leads_outside(me, folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder / "clients").symlink_to(tmp_path / "elsewhere")
    me.notes.write("clients/orvane.md", "text")
    assert "link" in me.notes.export_folder(folder).skipped[0].reason
    assert files_in(tmp_path / "elsewhere") == {}


def test_facts_travel_with_their_labels_and_their_note(me, other, folder):
    me.notes.write("orvane.md", "About Orvane")
    me.save("Pays in 45\u2028days", key="terms", tags=["finance"], metadata={"n": 1}, under="orvane.md")
    me.notes.export_folder(folder)
    other.notes.import_folder(folder)
    (fact,) = other.notes.read("orvane.md").facts
    assert (fact.text, fact.key, fact.tags, fact.metadata) == ("Pays in 45\u2028days", "terms", ["finance"], {"n": 1})
    assert other.notes.export_folder(folder).skipped == []


def test_importing_again_does_not_undo_a_correction_or_an_archive(me, other, folder):
    me.save_many(["Dock 4 opens at 6", "Dock 5 opens at 6"])
    me.notes.export_folder(folder)
    other.notes.import_folder(folder)
    for memory in (me, other):
        corrected, archived = memory.list()
        memory.correct(corrected.id, "Dock 5 opens at 7")
        memory.archive(archived.id)
        assert len(memory.notes.import_folder(folder).skipped) == 2
        assert [fact.text for fact in memory.list()] == ["Dock 5 opens at 7"]


def test_a_bad_line_of_facts_is_named_and_the_others_are_imported(me, folder):
    lines = [json.dumps({"text": "One"}), "{cut short", json.dumps({"text": "One"}), json.dumps({"text": "Two"})]
    fill(folder, {"wellkept-facts.jsonl": "\ufeff" + "\r\n".join(lines)})
    assert reasons(me.notes.import_folder(folder).skipped).keys() == {"wellkept-facts.jsonl:2"}
    assert sorted(fact.text for fact in me.list()) == ["One", "Two"]


def test_no_silent_cap_on_facts(me, other, folder):
    me.save_many([f"Pallet {number} is in bay {number % 7}" for number in range(10_050)])
    me.notes.export_folder(folder)
    assert len((folder / "wellkept-facts.jsonl").read_bytes().splitlines()) == 10_050
    assert other.notes.import_folder(folder).created == 10_050
    assert len(other.list(limit=20_000)) == 10_050


@pytest.mark.remote
def test_uploaded_files_follow_the_same_rules_and_overwrite_nothing(ana):
    ana.notes.write("kept.md", "mine")
    uploaded = {"kept.md": b"theirs", "../up.md": b"x", ".git/a.md": b"x", "a/windows.md": ORVANE.encode("cp1252")}
    assert reasons(ana.notes.import_files(uploaded).skipped).keys() == {"kept.md", "../up.md", ".git/a.md"}
    assert notes_of(ana) == {"kept.md": "mine", "a/windows.md": ORVANE}


def test_the_commands_import_and_export(location, folder, tmp_path):
    fill(folder, {"a.md": "text"})
    quick = {"WELLKEPT_ENCODER": "none"}
    assert run_json(location, "import", folder, env=quick)["created"] == 1
    assert b"1 created" in run(location, "export", tmp_path / "out", env=quick).stdout
    assert files_in(tmp_path / "out") == files_in(folder)


def test_a_name_too_long_for_a_file_is_shortened_and_its_note_still_exported(keyword_store, tmp_path):
    me, long = keyword_store.owner(), "仓" * 100
    me.notes.write_many({f"{long}/{long}一.md": "One", f"{long}/{long}二.md": "Two"})
    report = me.notes.export_folder(tmp_path / "out")
    assert (len(report.renamed), report.skipped) == (2, [])
    assert sorted((tmp_path / "out" / file).read_text() for file in report.renamed.values()) == ["One", "Two"]
    assert me.notes.export_folder(tmp_path / "out").unchanged == 2
    assert me.notes.import_folder(tmp_path / "out").created == 0
