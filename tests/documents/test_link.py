"""`link`: a folder of Markdown and the notes, in step both ways."""

import os
import random
import shutil
import subprocess
import time
from contextlib import suppress

import pytest

import wellkept
from tests.documents.folders import fill, notes_of, reasons, texts_in
from tests.support.commands import WELLKEPT
from wellkept.types.sources import Linked, SyncCounts

VAULT = {"a.md": "Alpha", "b.md": "Beta", "clients/c.md": "Gamma"}


@pytest.fixture
def linked(me, folder):
    fill(folder, VAULT)
    me.notes.link_folder(folder)
    return folder


def settle(me, folder, expected):
    """One pass brings both sides to this, and another changes nothing."""
    report = me.notes.link_folder(folder)
    assert notes_of(me) == texts_in(folder) == expected
    assert me.notes.link_folder(folder) == Linked()
    return report


def test_the_first_pass_gives_each_side_what_it_lacks(me, folder):
    fill(folder, {"file.md": "From the folder", "same.md": "Both"})
    me.notes.write_many({"note.md": "From the store", "same.md": "Both"})
    report = settle(me, folder, {"file.md": "From the folder", "note.md": "From the store", "same.md": "Both"})
    assert report == Linked(SyncCounts(created=1), SyncCounts(created=1))


def test_edits_follow_both_ways(me, linked):
    (linked / "a.md").write_text("Alphb")
    me.notes.edit("b.md", "Beta", "Better")
    settle(me, linked, VAULT | {"a.md": "Alphb", "b.md": "Better"})


def test_a_renamed_file_keeps_its_notes_history_and_filed_facts(me, linked):
    note_id = me.notes.read("a.md").id
    me.save("Filed here", under="a.md")
    (linked / "a.md").rename(linked / "clients/renamed.md")
    settle(me, linked, {"clients/renamed.md": "Alpha", "b.md": "Beta", "clients/c.md": "Gamma"})
    note = me.notes.read("clients/renamed.md")
    assert (note.id, [fact.text for fact in note.facts]) == (note_id, ["Filed here"])


def test_a_file_that_is_moved_and_edited_or_renamed_by_case_is_the_same_note(me, linked):
    ids = {me.notes.read(path).id for path in VAULT}
    (linked / "clients/c.md").unlink()
    fill(linked, {"old/c.md": "Gamma, edited"})
    (linked / "a.md").rename(linked / "A.md")
    settle(me, linked, {"A.md": "Alpha", "b.md": "Beta", "old/c.md": "Gamma, edited"})
    assert {note.id for note in me.notes.list(recursive=True)} == ids


def test_notes_that_move_or_swap_places_take_their_files_along(me, linked):
    for old, new in (("a.md", "swap.md"), ("b.md", "a.md"), ("swap.md", "b.md"), ("clients", "customers")):
        me.notes.move(old, new)
    assert settle(me, linked, {"a.md": "Beta", "b.md": "Alpha", "customers/c.md": "Gamma"}).files.moved == 3
    assert not (linked / "clients").exists()


def test_a_rename_on_one_side_and_an_edit_on_the_other_both_hold(me, linked):
    (linked / "a.md").rename(linked / "a2.md")
    me.notes.edit("a.md", "Alpha", "Alpha, by an agent")
    me.notes.move("b.md", "b2.md")
    fill(linked, {"b.md": "Beta, by hand"})
    settle(me, linked, {"a2.md": "Alpha, by an agent", "b2.md": "Beta, by hand", "clients/c.md": "Gamma"})


def test_removals_follow_both_ways_and_can_be_undone(me, linked):
    note_id = me.notes.read("a.md").id
    (linked / "a.md").unlink()
    me.notes.archive("b.md")
    settle(me, linked, {"clients/c.md": "Gamma"})
    me.restore(note_id)
    settle(me, linked, {"a.md": "Alpha", "clients/c.md": "Gamma"})


def test_an_edit_wins_over_a_removal(me, linked):
    (linked / "a.md").unlink()
    me.notes.edit("a.md", "Alpha", "Still needed")
    me.notes.archive("b.md")
    fill(linked, {"b.md": "Also needed"})
    settle(me, linked, VAULT | {"a.md": "Still needed", "b.md": "Also needed"})


def test_a_conflict_keeps_both_texts_on_both_sides(me, linked):
    fill(linked, {"a.md": "By hand", "new.md": "New by hand"})
    me.notes.edit("a.md", "Alpha", "By an agent")
    me.notes.write("new.md", "New by an agent")
    copies = me.notes.link_folder(linked).conflicts
    both = {"a.md": "By hand", copies["a.md"]: "By an agent", "new.md": "New by hand"}
    settle(me, linked, VAULT | both | {copies["new.md"]: "New by an agent"})


def test_a_missing_or_emptied_folder_archives_nothing(me, linked):
    shutil.rmtree(linked)
    with pytest.raises(wellkept.NotFound):
        me.notes.link_folder(linked)
    linked.mkdir()
    assert "--fresh" in me.notes.link_folder(linked).skipped[0].reason
    fill(linked, {"Welcome.md": "A new vault"})
    me.notes.link_folder(linked)
    assert notes_of(me) == VAULT
    me.notes.link_folder(linked, fresh=True)
    settle(me, linked, VAULT | {"Welcome.md": "A new vault"})


def test_what_cannot_be_read_is_not_taken_for_removed(me, linked, tmp_path):
    (linked / "clients").rename(tmp_path / "moved")
    (linked / "clients").symlink_to(tmp_path / "moved")
    fill(linked, {"a.md": "x" * (1024 * 1024 + 1), "b.md": "DB_PASSWORD=tulip-harbor-91"})
    me.notes.edit("b.md", "Beta", "Edited")
    assert reasons(me.notes.link_folder(linked).skipped).keys() == {"a.md", "b.md"}
    assert notes_of(me) == VAULT | {"b.md": "Edited"}
    assert "tulip" in (linked / "b.md").read_text()


def test_dot_folders_and_other_files_are_left_alone_and_no_note_lands_in_them(me, folder):
    private = {".obsidian/app.md": "settings", ".trash/old.md": "old", "photo.png": "pixels"}
    fill(folder, private)
    me.notes.write_many({".obsidian/app.md": "from an agent", "run.sh": "echo"})
    assert reasons(me.notes.link_folder(folder).skipped).keys() == {"run.sh"}
    assert texts_in(folder) == private | {"%2Eobsidian/app.md": "from an agent"}


def test_an_erased_note_does_not_come_back_from_its_file(me, linked):
    me.erase(me.notes.read("a.md").id)
    assert "erased" in reasons(me.notes.link_folder(linked).skipped)["a.md"]
    assert "a.md" not in notes_of(me)


def test_losing_access_deletes_no_file(store, folder):
    space = store.admin.create_space("Team")
    store.admin.invite("ana")
    store.admin.grant(space, "writer", user="ana")
    ana = store.memory(user="ana")
    fill(folder, VAULT)
    ana.notes.link_folder(folder, space=space)
    store.admin.revoke(space, user="ana")
    store.admin.grant(space, "writer", user="ana", folder="clients")
    assert reasons(ana.notes.link_folder(folder, space=space).skipped).keys() == {"a.md", "b.md"}
    assert texts_in(folder) == VAULT


def test_in_a_space_under_review_each_change_is_proposed_once(me, folder):
    space = me.admin.create_space("Team")
    fill(folder, VAULT)
    me.notes.link_folder(folder, space=space)
    me.admin.configure_space(space, review=True)
    (folder / "b.md").unlink()
    fill(folder, {"a.md": "Edited", "new.md": "New", "unwanted.md": "No"})
    assert me.notes.link_folder(folder, space=space).notes == SyncCounts(proposed=4)
    assert me.notes.link_folder(folder, space=space) == Linked()
    for proposal in me.proposals.list():
        if proposal.path.endswith("unwanted.md"):
            me.proposals.reject(proposal.id)
        else:
            me.proposals.approve(proposal.id, proposal.digest)
    assert me.notes.link_folder(folder, space=space) == Linked()
    me.notes.edit(f"@{space}/new.md", "New", "Newer")
    (proposal,) = me.proposals.list()
    me.proposals.approve(proposal.id, proposal.digest)
    me.notes.link_folder(folder, space=space)
    assert texts_in(folder) == {"a.md": "Edited", "new.md": "Newer", "unwanted.md": "No", "clients/c.md": "Gamma"}


def test_the_command_keeps_watching_until_it_is_stopped(me, location, folder):
    def eventually(condition):
        while not condition():
            assert process.poll() is None
            time.sleep(0.05)

    command = [*WELLKEPT, "--store", location, "link", folder, "--every", "0.1"]
    process = subprocess.Popen(command, env=os.environ | {"WELLKEPT_ENCODER": "none"})
    try:
        me.notes.write("note.md", "From the store")
        eventually((folder / "note.md").exists)
        fill(folder, {"file.md": "From the folder"})
        eventually(lambda: notes_of(me).get("file.md") == "From the folder")
    finally:
        process.terminate()
        process.wait()


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_changes_settles_and_loses_no_text(me, folder, seed):
    rng, names = random.Random(seed), ["a.md", "b.md", "c.md", "sub/a.md", "sub/d.md"]
    fill(folder, {"anchor.md": "Stays, so that the folder is never empty"})
    for turn in range(25):
        for step in range(rng.randint(1, 4)):
            name, other, text = *rng.sample(names, 2), f"Text {turn}.{step}"
            (folder / other).parent.mkdir(exist_ok=True)
            with suppress(wellkept.NotFound, wellkept.Conflict, FileNotFoundError):
                match rng.randrange(7):
                    case 0:
                        fill(folder, {name: text})
                    case 1:
                        (folder / name).replace(folder / other)
                    case 2:
                        (folder / name).unlink()
                    case 3:
                        me.notes.write(name, text)
                    case 4:
                        me.notes.write(name, text, me.notes.read(name).version)
                    case 5:
                        me.notes.move(name, other)
                    case 6:
                        me.notes.archive(name)
        written = {*notes_of(me).values(), *texts_in(folder).values()}
        unsynced = {text for text in written if text.startswith(f"Text {turn}.")}
        me.notes.link_folder(folder)
        me.notes.link_folder(folder)  # A move onto the place of a new file takes a second pass.
        assert notes_of(me) == texts_in(folder)
        assert unsynced <= set(notes_of(me).values())
