"""Google Drive as a source, against a server on loopback."""

import json
import logging
import threading
from itertools import chain, repeat
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

import wellkept
from tests.documents import samples
from tests.documents.fake_drive import OAUTH, FakeDrive, Refusal
from tests.documents.folders import documents_of, reasons
from tests.support.traces import traces_of
from wellkept.sources.drive import client
from wellkept.sources.drive.consent import ask_consent
from wellkept.types.settings import Settings
from wellkept.types.sources import SyncCounts

SYNCED = {"Team/a.txt": "Alpha", "Team/b.txt": "Beta", "Team/Sub/c.txt": "Gamma"}


@pytest.fixture(autouse=True)
def drive(monkeypatch):
    fake = FakeDrive()
    monkeypatch.setenv("WELLKEPT_GOOGLE_DRIVE_URL", f"{fake.url}/drive/v3")
    monkeypatch.setenv("WELLKEPT_GOOGLE_TOKEN_URL", f"{fake.url}/token")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield fake
    fake.close()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(client, "sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def ids(drive, request):
    root = drive.add("Team", shared_drive=getattr(request, "param", False))
    sub = drive.add("Sub", root)
    drive.add("outside.txt", drive.add("Private"), b"Salaries")
    drive.add("photo.png", root, b"pixels", "image/png")
    files = {"a": drive.add("a.txt", root, b"Alpha"), "b": drive.add("b.txt", root, b"Beta")}
    return {"root": root, "sub": sub, "c": drive.add("c.txt", sub, b"Gamma")} | files


@pytest.fixture
def source(store, me, drive, ids):
    connected = me.sources.add_drive(f"https://drive.google.com/drive/u/0/folders/{ids['root']}?usp=sharing", OAUTH)
    store.wait()
    drive.calls.clear()
    return connected.id


@pytest.mark.parametrize("ids", [False, True], ids=["my drive", "shared drive"], indirect=True)
def test_after_the_first_listing_changes_come_from_the_feed(me, drive, ids, source):
    assert documents_of(me) == SYNCED
    drive.change(ids["a"], b"Edited")
    drive.change(ids["b"], name="renamed.txt", parents=[ids["sub"]])
    drive.change(ids["c"], trashed=True)
    drive.add("new.txt", ids["sub"], b"New")
    drive.add("elsewhere.txt", drive.add("Other"), b"Not ours")
    assert me.sources.sync(source).last_sync == SyncCounts(created=1, updated=1, moved=1, archived=1)
    assert documents_of(me) == {"Team/a.txt": "Edited", "Team/Sub/renamed.txt": "Beta", "Team/Sub/new.txt": "New"}
    assert "files.list" not in drive.calls and drive.calls.count("download") == 2


def test_what_is_deleted_or_moved_out_is_archived_and_a_renamed_folder_is_followed(me, drive, ids, source):
    drive.delete(ids["a"])
    drive.change(ids["b"], parents=[drive.add("Elsewhere")])
    assert me.sources.sync(source).last_sync == SyncCounts(archived=2)
    drive.change(ids["sub"], name="Q1/Q2")
    me.sources.sync(source)
    assert documents_of(me) == {"Team/Q1_Q2/c.txt": "Gamma"}
    drive.change(ids["sub"], trashed=True)
    me.sources.sync(source)
    assert documents_of(me) == {} and "download" not in drive.calls


def test_docs_sheets_and_slides_are_exported(me, drive, ids, source):
    exports = {
        "document": samples.docx(samples.paragraph("In a Doc")),
        "spreadsheet": samples.xlsx({"One": [["In a Sheet"]]}),
        "presentation": samples.saved(samples.pptx({"Title": "In Slides"})),
        "form": b"",
    }
    for kind, content in exports.items():
        drive.add("Plan", ids["root"], content, f"application/vnd.google-apps.{kind}")
    assert me.sources.sync(source).problems == []
    assert documents_of(me) == SYNCED | {
        "Team/Plan.docx": "In a Doc",
        "Team/Plan.xlsx": "# One\n\nIn a Sheet",
        "Team/Plan.pptx": "# Title\n\nIn Slides",
    }


def test_two_files_with_one_name_both_stay(me, drive, ids, source):
    drive.add("a.txt", ids["root"], b"Twin")
    me.sources.sync(source)
    assert me.sources.sync(source, full=True).last_sync == SyncCounts()
    assert documents_of(me) == SYNCED | {"Team/a (2).txt": "Twin"}


def test_rate_limits_are_waited_out_with_longer_and_longer_pauses(me, drive, ids, source, waits):
    limits = [Refusal(403, "userRateLimitExceeded"), Refusal(503, "backendError"), Refusal(429, "rateLimitExceeded")]
    drive.faults["changes.list"] = iter([*limits, Refusal(429, "rateLimitExceeded", Retry_After=30)])
    drive.faults["download"] = iter([Refusal(401, "authError")])
    drive.change(ids["a"], b"Edited")
    assert me.sources.sync(source).last_sync == SyncCounts(updated=1)
    assert [int(wait) for wait in waits] == [1, 2, 4, 30]


def test_an_outage_loses_no_change(me, drive, ids, source):
    drive.change(ids["a"], b"Edited")
    drive.faults["download"] = repeat(Refusal(500, "backendError"))
    assert "backendError" in me.sources.sync(source).error
    drive.faults.clear()
    assert me.sources.sync(source).state == "synced"
    assert documents_of(me)["Team/a.txt"] == "Edited"


@pytest.mark.parametrize("fault", ["second page", "incomplete", "unshared", "binned"])
def test_a_failed_or_partial_listing_removes_nothing(me, drive, ids, source, fault):
    drive.delete(ids["a"])
    if fault == "second page":
        drive.faults["files.list"] = chain([None], repeat(Refusal(500, "backendError")))
    elif fault == "incomplete":
        drive.incomplete = True
    elif fault == "unshared":
        drive.delete(ids["root"])
    else:
        drive.change(ids["root"], trashed=True)
    assert me.sources.sync(source, full=True).state == "failed"
    assert documents_of(me) == SYNCED


def test_a_feed_that_lost_its_place_leads_to_a_full_listing(me, drive, ids, source):
    drive.delete(ids["a"])
    drive.faults["changes.list"] = iter([Refusal(400, "invalid")])
    assert me.sources.sync(source).last_sync == SyncCounts(archived=1)


def test_a_file_that_is_refused_or_too_large_is_skipped_with_its_cause(me, drive, ids, source):
    drive.add("Big", ids["root"], b"", "application/vnd.google-apps.document")
    drive.faults["files.export"] = iter([Refusal(403, "exportSizeLimitExceeded")])
    drive.change(drive.add("huge.pdf", ids["root"], b"%PDF-"), size=str(1 << 30))
    why = reasons(me.sources.sync(source).problems)
    assert "10 MB" in why["Team/Big.docx"] and "1,073,741,824" in why["Team/huge.pdf"]
    assert "download" not in drive.calls


@pytest.mark.remote
def test_a_service_account_signs_in_and_its_file_cannot_choose_the_address(store, ana, drive, ids):
    key = rsa.generate_private_key(65537, 2048)
    drive.public_key = key.public_key()
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {"client_email": "sync@orvane.example", "private_key": pem.decode(), "token_uri": f"{drive.url}/other"}
    assert ana.sources.add_drive(ids["root"], account).audience.startswith("Only you")
    store.wait()
    assert documents_of(ana) == SYNCED
    with pytest.raises(wellkept.Invalid, match="not an RSA key"):
        ana.sources.add_drive(ids["root"], account | {"private_key": "quillon"})


def test_credentials_appear_in_no_result_error_or_log_and_go_with_the_source(store, me, drive, ids, source, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(wellkept.Forbidden, match="invalid_grant") as refusal:
        me.sources.configure(source, credentials=OAUTH | {"refresh_token": "quillon-revoked"})
    assert me.sources.sync(source).state == "synced"
    drive.faults["files.get"] = repeat(Refusal(401, "authError"))
    shown = [refusal.value, me.sources.sync(source), me.sources.list(), me.admin.export_person(), me.admin.jobs()]
    assert "quillon" not in f"{shown} {caplog.text}"
    me.sources.remove(source)
    assert traces_of(store, "quillon") == []


def test_a_person_grants_access_in_a_browser(me, drive, ids):
    def browse(address):
        asked = dict(parse_qsl(urlsplit(address).query))
        drive.challenge = asked["code_challenge"]
        for answer in ({"state": "forged", "code": "other"}, {"state": asked["state"], "code": "granted"}):
            httpx2.get(asked["redirect_uri"], params=answer)

    client_file = json.dumps({"installed": {name: OAUTH[name] for name in ("client_id", "client_secret")}})
    granted = ask_consent(client_file, Settings(), lambda url: threading.Thread(target=browse, args=[url]).start())
    assert me.sources.add_drive(ids["root"], granted).folder == "Team/"
