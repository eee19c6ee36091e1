"""A folder on the server's disk, synced into a space."""

import os
import shutil
from datetime import timedelta

import pytest

import wellkept
from tests.documents.folders import documents_of, fill, reasons
from tests.support.traces import traces_of
from wellkept.sources import files, synced_documents
from wellkept.storage import jobs
from wellkept.types.ids import now
from wellkept.types.sources import SyncCounts

SYNCED = {"vault/a.txt": "Alpha", "vault/sub/b.md": "Beta"}


@pytest.fixture
def source(store, me, folder):
    fill(folder, {"a.txt": "Alpha", "sub/b.md": "Beta", "photo.png": "x", "~$lock.docx": "x", ".git/c.txt": "x"})
    me.sources.allow_folder(folder)
    connected = me.sources.add_folder(str(folder))
    store.wait()
    return connected.id


@pytest.fixture
def team(store):
    space = store.admin.create_space("Team")
    store.admin.invite("ana")
    store.admin.grant(space, "manager", user="ana")
    return space


def test_edits_moves_and_removals_follow(me, folder, source):
    assert documents_of(me) == SYNCED
    moved_id = me.documents.read("vault/sub/b.md").id
    (folder / "sub/b.md").rename(folder / "c.md")
    fill(folder, {"a.txt": "Alphb", "new.txt": "New"})
    assert me.sources.sync(source).last_sync == SyncCounts(created=1, updated=1, moved=1)
    assert me.documents.read("vault/c.md").id == moved_id
    (folder / "c.md").unlink()
    assert me.sources.sync(source).last_sync == SyncCounts(archived=1)
    assert documents_of(me) == {"vault/a.txt": "Alphb", "vault/new.txt": "New"}
    fill(folder, {"c.md": "Beta"})
    assert me.sources.sync(source).documents == 3
    assert me.documents.read("vault/c.md").id == moved_id


def test_a_file_that_has_not_changed_is_not_read_again(me, folder, source, monkeypatch):
    fill(folder, {"bad.pdf": "Not a PDF"})
    me.sources.sync(source)
    monkeypatch.setattr(files, "read_inside", None)
    status = me.sources.sync(source)
    assert (status.state, status.last_sync, status.skipped) == ("synced", SyncCounts(), 1)


def test_syncs_repeat_on_their_schedule_until_it_is_turned_off(store, me, folder, source, monkeypatch):
    def after(minutes):
        with monkeypatch.context() as later:
            claimed = iter([now() + timedelta(minutes=minutes)] * 2)
            later.setattr(jobs, "now", lambda: next(claimed, now()))
            store.worker.run_one()
        return documents_of(me)["vault/a.txt"]

    fill(folder, {"a.txt": "Second"})
    assert [after(14), after(16)] == ["Alpha", "Second"]
    me.sources.configure(source, minutes=0)
    fill(folder, {"a.txt": "Third"})
    assert after(60) == "Second"


def test_a_bad_file_is_named_and_stops_nothing_until_it_is_mended(me, folder, source):
    fill(folder, {"0.txt": "", "z.txt": "Last", "a.txt": bytes(range(256)) * 8})
    assert reasons(me.sources.sync(source).problems).keys() == {"vault/0.txt", "vault/a.txt"}
    assert documents_of(me) == SYNCED | {"vault/z.txt": "Last"}
    (folder / "0.txt").unlink()
    fill(folder, {"a.txt": "Alpha"})
    assert me.sources.sync(source).problems == []


def test_a_missing_emptied_or_partly_unreadable_folder_removes_nothing(me, folder, source, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.name == "sub":
            raise PermissionError(13, "Permission denied")
        return real(path)

    with monkeypatch.context() as closed:
        closed.setattr(os, "scandir", scandir)
        assert me.sources.sync(source).error == "sub/ can't be read. Nothing was removed."
    shutil.rmtree(folder)
    assert "no folder" in me.sources.sync(source).error
    fill(folder, {".DS_Store": "x"})
    assert "empty" in me.sources.sync(source).error
    assert documents_of(me) == SYNCED


def test_what_a_person_erased_or_archived_stays_away(store, me, folder, source):
    fill(folder, {"zorblat.txt": "Ilse's home address"})
    me.sources.sync(source)
    me.erase(me.documents.read("vault/zorblat.txt").id)
    me.archive(me.documents.read("vault/a.txt").id)
    me.sources.sync(source)
    fill(folder, {"zorblat.txt": "Ilse's new address", "a.txt": "Edited"})
    me.sources.sync(source, full=True)
    assert documents_of(me) == {"vault/sub/b.md": "Beta"}
    assert traces_of(store, "zorblat") == []


def test_an_upload_is_never_overwritten_by_a_sync(me, folder, source):
    me.documents.add(b"Uploaded", name="vault/new.txt")
    fill(folder, {"new.txt": "Synced"})
    me.sources.sync(source)
    assert documents_of(me) == SYNCED | {"vault/new.txt": "Uploaded", "vault/new (2).txt": "Synced"}


def test_a_slow_sync_gives_way_to_a_later_one(me, folder, source, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        fill(folder, {"a.txt": "Newest"})
        me.sources.sync(source)
        return synced_documents.extract(*arguments)

    fill(folder, {"a.txt": "Slow"})
    monkeypatch.setattr(synced_documents, "extract", overtaken)
    assert me.sources.sync(source).state == "synced"
    assert documents_of(me)["vault/a.txt"] == "Newest"


def test_removing_a_source_archives_its_documents_unless_they_are_kept(store, me, folder, source):
    me.sources.remove(source, keep_documents=True)
    again = me.sources.add_folder(str(folder))
    store.wait()
    assert documents_of(me) == SYNCED
    assert me.sources.remove(again.id) == SyncCounts(archived=2)
    assert documents_of(me) == {} and me.sources.list() == []


@pytest.mark.remote
def test_only_an_allowed_folder_can_be_connected(me, owner, folder, tmp_path):
    fill(tmp_path, {"vault-private/pay.txt": "Salaries"})
    with pytest.raises(wellkept.Forbidden, match="allow-folder"):
        owner.sources.add_folder(str(folder))
    me.sources.allow_folder(folder)
    (folder / "out").symlink_to(tmp_path / "vault-private")
    refusals = set()
    for path in (tmp_path / "vault-private", folder / "../vault-private", folder / "out", tmp_path / "missing"):
        with pytest.raises(wellkept.Forbidden) as refusal:
            owner.sources.add_folder(str(path))
        refusals.add(str(refusal.value))
    assert len(refusals) == 1


@pytest.mark.remote
def test_a_folder_is_allowed_for_administrators_or_for_one_spaces_managers(store, me, ana, bind, team, folder):
    me.sources.allow_folder(folder)
    with pytest.raises(wellkept.Forbidden):
        ana.sources.add_folder(str(folder), space=team)
    me.sources.allow_folder(folder, space=team)
    for outsider, space in ((ana, None), (bind(user="guest"), None), (bind(user="ana", agent="support"), team)):
        with pytest.raises(wellkept.Forbidden):
            outsider.sources.add_folder(str(folder), space=space)
    with pytest.raises((wellkept.Forbidden, wellkept.Invalid)):
        ana.sources.allow_folder(folder)
    connected = ana.sources.add_folder(str(folder), space=team)
    assert "Now that is: ana, the owner." in connected.audience
    assert bind(user="guest").sources.list() == []
    with pytest.raises(wellkept.NotFound):
        bind(user="guest").sources.sync(connected.id)


def test_links_inside_the_folder_are_never_followed(me, folder, source, tmp_path, monkeypatch):
    fill(tmp_path, {"private/b.md": "Salaries"})
    (folder / "link.md").symlink_to(tmp_path / "private/b.md")
    fill(folder, {"sub/b.md": "Edited"})

    def swapped_after(root, scan=files.scan):
        found = scan(root)
        shutil.rmtree(folder / "sub")
        (folder / "sub").symlink_to(tmp_path / "private")
        return found

    monkeypatch.setattr(files, "scan", swapped_after)
    assert reasons(me.sources.sync(source).problems).keys() == {"vault/sub/b.md"}
    assert documents_of(me) == SYNCED


def test_a_sync_stops_once_its_folder_or_its_person_is_no_longer_allowed(store, me, ana, team, folder):
    fill(folder, {"a.txt": "Alpha"})
    me.sources.allow_folder(folder, space=team)
    source = ana.sources.add_folder(str(folder), space=team).id
    me.sources.disallow_folder(folder)
    assert "allow-folder" in me.sources.sync(source).error
    me.sources.allow_folder(folder, space=team)
    store.admin.revoke(team, user="ana")
    assert "no longer write" in me.sources.sync(source).error
    assert documents_of(me) == {}


def test_in_a_space_under_review_a_sync_only_proposes(me, team, folder):
    me.admin.configure_space(team, review=True)
    fill(folder, {"a.txt": "Alpha"})
    me.sources.allow_folder(folder)
    source = me.sources.add_folder(str(folder), space=team).id
    assert me.sources.sync(source).last_sync == SyncCounts(proposed=1)
    assert me.sources.sync(source).last_sync == SyncCounts()
    assert documents_of(me) == {}
    (proposal,) = me.proposals.list()
    me.proposals.approve(proposal.id, proposal.digest)
    assert documents_of(me) == {f"@{team}/vault/a.txt": "Alpha"}
