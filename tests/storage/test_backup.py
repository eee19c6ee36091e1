import json
import os
import random
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import wellkept
from tests.storage import writers
from tests.support import commands
from tests.support.traces import traces_of
from wellkept.storage.schema import whole_schema

_MOVED_ON = {"organizations": {"epoch"}, "spaces": {"seq", "outline_seq", "generation"}}


def opened(location, **settings):
    return wellkept.open(location, worker=False, **{"encoder": "none"} | settings)


def contents(store, ignoring=None):
    def kept(name, row):
        return repr({key: value for key, value in row.items() if key not in (ignoring or {}).get(name, ())})

    with store.core.database.read() as conn:
        return {
            name: sorted(
                kept(name, row)
                for row in conn.execute(table.select()).mappings()
                if not (ignoring and row.get("action") == "store.restore")
            )
            for name, table in whole_schema().tables.items()
        }


def furnish(store):
    ana = store.memory(user="ana")
    at = datetime(1969, 7, 20, 20, 17, 40, 123456, UTC)
    fact = ana.save("Orvane pays in 45 days", key="terms", at=at, metadata={"z": 1.0, "a": [None, 2**70, "é\n"]})
    ana.correct(fact.id, "Orvane pays in 30 days", version=1)
    ana.notes.write("clients/Café.md", '\ufeff# Café\r\n\r\n仓库 \u2028 \\n "quoted" 🙂\r')
    ana.forget(ana.save("Ilse runs Brennick").id)
    ana.conversations.add("chat", [{"role": "user", "content": "Hello"}])
    store.admin.invite("bo")
    store.admin.grant(store.admin.create_space("Sales"), "reader", user="bo", folder="open")
    store.owner().tokens.create(name="laptop")
    store.memory(org="other", user="ana").save("Another tenant's fact")
    return fact


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "store.backup"


@pytest.mark.parametrize("route", ["sqlite sqlite", "sqlite postgres", "postgres sqlite", "postgres postgres"])
def test_a_backup_moves_every_row_to_either_database(new_location, archive, route):
    source, target = map(new_location, route.split())
    with opened(source, encoder=None) as old, opened(target, encoder=None) as new:
        for store in (old, new):
            store.core.searcher.encoder.ready(patient=True)
        fact = furnish(old)

        taken = old.backup(archive)
        restored = new.restore(archive)

        assert contents(new, _MOVED_ON) == contents(old, _MOVED_ON)
        assert taken.entries == restored.entries == 5
        hits = new.memory(user="ana").search("when are invoices settled?")
        assert (hits[0].id, hits.degraded) == (fact.id, None)
        assert new.memory(user="ana").correct(fact.id, "Orvane pays in 10 days", version=2).version == 3
        assert new.doctor(repair=False).healthy


def test_a_backup_that_is_taken_during_writes_holds_one_moment(keyword_store, new_location, tmp_path):
    memory, stop = keyword_store.memory(user="ana"), threading.Event()
    memory.notes.write_many(dict.fromkeys(writers.COUNTERS, "0"))
    writers.save_some(memory, lambda *_: None)

    def write():
        while not stop.is_set():
            writers.save_some(memory, lambda *_: None)
            writers.count_up(memory, lambda *_: None)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            taken = [keyword_store.backup(tmp_path / f"{number}.backup") for number in range(3)]
        finally:
            stop.set()
        writing.result()

    target = new_location()
    with opened(target) as restored:
        restored.restore(taken[-1].path)
    writers.assert_nothing_lost_or_half_done(target, tmp_path / "no journal")


def test_restoring_over_a_store_applies_its_later_erasures_again(keyword_store, archive):
    ana, bo = keyword_store.memory(user="ana"), keyword_store.memory(user="bo-quillon")
    kept, erased = ana.save_many(["Dock 4 opens at 6", "Zorblat is leaving"])
    bo.conversations.add("chat", [{"role": "user", "content": "I live in Vexmoor"}])
    keyword_store.backup(archive)
    ana.erase(erased.id)
    keyword_store.admin.erase_person("bo-quillon", confirm=True)

    for _ in range(2):
        report = keyword_store.restore(archive, replace=True)

        assert (report.entries, report.entries_erased_again, report.people_erased_again) == (1, 2, 1)
        assert [entry.id for entry in ana.list()] == [kept.id]
        assert [traces_of(keyword_store, word) for word in ("Zorblat", "Vexmoor", "quillon")] == [[], [], []]
        assert keyword_store.doctor(repair=False).healthy
    assert len(contents(keyword_store)["blocks"]) == 1


def test_restoring_revives_no_token_and_keeps_the_audit_log(keyword_store, archive):
    tokens = keyword_store.owner().tokens
    kept, revoked = tokens.create(name="kept"), tokens.create(name="revoked")
    keyword_store.backup(archive)
    tokens.revoke(revoked.id)

    keyword_store.restore(archive)

    assert [token.id for token in tokens.list()] == [kept.id]
    assert {"token.revoke", "store.restore"} <= {event.action for event in keyword_store.admin.audit()}


def test_a_running_server_notices_a_restore(keyword_store, location, archive):
    admin, ana = keyword_store.admin, keyword_store.memory(user="ana")
    admin.invite("ana")
    sales = admin.create_space("Sales")
    keyword_store.owner().save("The Orvane discount is 5%", space=sales)
    ana.notes.write("dock.md", "Dock 4 opens at six")
    keyword_store.backup(archive)
    admin.grant(sales, "reader", user="ana")
    ana.notes.write("crane.md", "The crane is broken")
    assert ana.search("crane") and ana.search("discount") and len(ana.notes.list()) > 1

    with opened(location) as other:
        other.restore(archive, replace=True)
        # These bring the counters back to where the server last saw them, unless the restore has moved them on.
        other.admin.create_space("Support")
        other.memory(user="ana").notes.write("forklift.md", "The forklift is new")

    assert (ana.search("crane"), ana.search("discount")) == ([], [])
    assert [hit.path for hit in ana.search("forklift")] == ["forklift.md"]
    assert "crane.md" not in [item.path for item in ana.notes.list()]


def test_nothing_is_overwritten_unasked(keyword_store, archive):
    keyword_store.owner().save("Dock 4 opens at 6")
    keyword_store.backup(archive)
    later = keyword_store.owner().save("Dock 5 opens at 7")

    with pytest.raises(wellkept.Conflict, match="already exists"):
        keyword_store.backup(archive)
    with pytest.raises(wellkept.Conflict, match="--replace"):
        keyword_store.restore(archive)

    assert keyword_store.owner().get(later.id)
    assert os.name != "posix" or stat.S_IMODE(archive.stat().st_mode) == 0o600


def test_a_backup_that_fails_leaves_no_file(keyword_store, tmp_path):
    (folder := tmp_path / "backups").mkdir()

    with pytest.raises(wellkept.Invalid, match="never been used"):
        keyword_store.backup(folder / "empty.backup")
    with pytest.raises(wellkept.Unavailable, match="can't be written"):
        keyword_store.backup(folder / "no such folder" / "store.backup")

    assert list(folder.iterdir()) == []


def rewrite(archive, name, change):
    with zipfile.ZipFile(archive) as old:
        members = {each: old.read(each) for each in old.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for each, data in members.items():
            if data is not None:
                new.writestr(each, data)


def with_manifest(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


def first_line_twice(data):
    lines = data.splitlines(keepends=True)
    return b"".join([lines[0], *lines[:-1]])


@pytest.mark.parametrize(
    ("member", "change", "error", "message"),
    [
        ("manifest.json", lambda data: None, wellkept.Invalid, "not a whole"),
        ("manifest.json", with_manifest(format="9999"), wellkept.Invalid, "format 9999"),
        ("manifest.json", with_manifest(tables={}), wellkept.Invalid, "its tables"),
        ("tables/spaces.jsonl", lambda data: None, wellkept.Invalid, "not a whole"),
        ("tables/spaces.jsonl", lambda data: data.partition(b"\n")[2], wellkept.Invalid, "should have"),
        ("tables/spaces.jsonl", lambda data: data.replace(b'["', b'[7,"'), wellkept.Invalid, "malformed"),
        ("tables/spaces.jsonl", first_line_twice, wellkept.Invalid, "contradict"),
        ("tables/spaces.jsonl", lambda data: b" " * (170 << 20), wellkept.LimitExceeded, "has a row"),
        ("tables/spaces.jsonl", lambda data: b"\n" * (270 << 20), wellkept.LimitExceeded, "unpacks to"),
    ],
)
def test_a_faulty_archive_is_refused_and_nothing_changes(keyword_store, archive, member, change, error, message):
    keyword_store.owner().save("Dock 4 opens at 6")
    keyword_store.backup(archive)
    keyword_store.owner().save("Dock 5 opens at 7")
    before = contents(keyword_store)
    rewrite(archive, member, change)

    with pytest.raises(error, match=message):
        keyword_store.restore(archive, replace=True)

    assert contents(keyword_store) == before
    assert len(keyword_store.owner().search("dock")) == 2


def test_random_damage_is_refused_unless_it_is_harmless(new_location, archive):
    with opened(new_location("sqlite")) as store:
        furnish(store)
        store.backup(archive)
        whole, before, chance, refused = archive.read_bytes(), contents(store, _MOVED_ON), random.Random(0), 0
        for _ in range(80):
            at = chance.randrange(len(whole))
            flipped = whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
            archive.write_bytes(chance.choice([whole[:at], flipped, flipped]))
            try:
                store.restore(archive, replace=True)
            except (wellkept.Invalid, wellkept.LimitExceeded):
                refused += 1

            assert contents(store, _MOVED_ON) == before
        assert refused > 40


def test_the_restore_command_takes_a_backup_or_an_entry(location, new_location, archive, monkeypatch):
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    target = new_location()
    with opened(location) as store:
        receipt = store.owner().archive(store.owner().save("Dock 4 opens at 6").id)

    assert commands.run_json(location, "backup", archive)["entries"] == 1
    assert commands.run_json(target, "restore", archive)["entries"] == 1
    assert commands.run_json(target, "restore", receipt.id)["outcome"] == "restored"
    assert b"not a backup file" in commands.run(target, "restore", "monday.backup", code=2).stderr
