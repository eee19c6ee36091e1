import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

import wellkept
from tests.support.commands import run, run_json
from wellkept.integrations.importers import import_from, reading

EXPORTS = Path(__file__).parents[2] / "examples" / "exports"
SAMPLES = {
    "mem0": ("mem0.json", 2),
    "mcp-memory": ("memory.jsonl", 4),
    "chatgpt": ("chatgpt.json", 2),
    "claude": ("claude.json", 3),
}
EVERY_KIND = ["fact", "message"]


@pytest.fixture
def store(keyword_store):
    return keyword_store


@pytest.fixture
def saved(tmp_path):
    def save(value, name="export.json"):
        (tmp_path / name).write_bytes(value if isinstance(value, bytes) else json.dumps(value).encode())
        return tmp_path / name

    return save


def sample(format):
    return EXPORTS / SAMPLES[format][0]


def everything(store):
    people = [store.owner(), store.memory(user="ana"), store.memory(user="pavo")]
    return [entry for person in people for entry in person.list(kinds=EVERY_KIND)]


def counts(report):
    return report.created, report.updated, report.unchanged, len(report.skipped)


@pytest.mark.parametrize("format", SAMPLES)
def test_a_dry_run_stores_nothing_and_a_second_import_changes_nothing(store, format):
    size = SAMPLES[format][1]
    assert counts(import_from(store, format, sample(format), dry_run=True)) == (size, 0, 0, 0)
    assert not {"ana", "pavo"} & {person.user for person in store.admin.people()}
    assert everything(store) == []
    assert counts(import_from(store, format, sample(format))) == (size, 0, 0, 0)
    first = everything(store)
    assert {(entry.origin, entry.source.kind, entry.audience) for entry in first} == {("import", format, "personal")}
    for dry_run in (True, False):
        assert counts(import_from(store, format, sample(format), dry_run=dry_run)) == (0, 0, size, 0)
    assert everything(store) == first


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(store, saved, format, encoding):
    import_from(store, format, saved(sample(format).read_text("utf-8").replace("\n", "\r\n").encode(encoding)))
    assert len(everything(store)) == SAMPLES[format][1]
    assert any("Zürich" in entry.text for entry in everything(store))


def test_mem0_memories_keep_their_user_id_date_and_metadata(store):
    import_from(store, "mem0", sample("mem0"), me="pavo")
    (fact,) = store.memory(user="ana").list()
    assert fact.at == datetime(2025, 3, 10, 17, 30, tzinfo=UTC)
    assert fact.source.ref == fact.metadata["mem0_id"] == "0b6f2c1e-7a54-4d0e-9c3b-2f1d8e6a4b70"
    assert (fact.tags, fact.metadata["channel"]) == (["billing"], "email")
    assert [fact.metadata["mem0_agent_id"] for fact in store.owner().list()] == ["planner"]


@pytest.mark.parametrize("verb", ["correct", "archive", "forget", "erase"])
@pytest.mark.parametrize("later", [False, True])
def test_importing_again_never_undoes_what_a_person_did(store, saved, verb, later):
    owner, memory = store.owner(), {"id": "a", "memory": "Pays in 45 days"}
    import_from(store, "mem0", saved([memory]))
    getattr(owner, verb)(owner.list()[0].id, *(["Pays in 30 days"] if verb == "correct" else []))
    before = owner.list()
    report = import_from(store, "mem0", saved([memory | {"memory": "Pays in 60 days"} if later else memory]))
    assert (report.created, report.updated, owner.list()) == (0, 0, before)


def test_a_newer_export_updates_and_an_older_one_does_not(store, saved):
    for month, outcome in ((2, (1, 0, 0, 0)), (3, (0, 1, 0, 0)), (1, (0, 0, 0, 1)), (2, (0, 0, 1, 0))):
        export = saved([{"id": "a", "memory": f"Month {month}", "updated_at": f"2025-0{month}-01"}])
        assert counts(import_from(store, "mem0", export)) == outcome
    assert [fact.text for fact in store.owner().list()] == ["Month 3"]


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_bad_record_is_reported_and_the_rest_are_imported(store, saved, dry_run):
    bad = [
        {"memory": "DB_PASSWORD=tulip-harbor-91"},
        {"memory": "Everyone's?", "user_id": ""},
        {"memory": "x" * 4_001},
        {"memory": "When?", "created_at": "soon"},
        {"memory": "Half \ud83d"},
        {"memory": "Odd", "metadata": {"note": "Half \ud83d"}},
        "just text",
    ]
    report = import_from(store, "mem0", saved([*bad, {"memory": "Dock 4 opens at 6"}]), dry_run=dry_run)
    assert report.created == 1 and "tulip" not in str(report)
    assert sorted(each.path for each in report.skipped) == [f"export.json #{n}" for n in range(1, len(bad) + 1)]


def test_a_graph_becomes_facts_that_stand_alone_and_a_torn_line_is_reported(store, saved):
    report = import_from(store, "mcp-memory", saved(sample("mcp-memory").read_bytes() + b'{"type":"ent'))
    assert [each.path for each in report.skipped] == ["export.json:4"]
    assert {fact.text for fact in store.owner().list()} == {
        "Orvane (client): Pays in 45 days",
        "Orvane (client): Has an office in Zürich",
        "Brennick (warehouse)",
        "Orvane ships from Brennick",
    }


def test_chatgpt_gives_the_current_branch_from_a_zip_in_parts(store, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(sample("chatgpt"), "export/conversations-000.json")
        archive.writestr("export/conversations-001.json", sample("chatgpt").read_bytes().replace(b"c-freight", b"c-2"))
        archive.writestr("export/user.json", "{}")
    assert counts(import_from(store, "chatgpt", tmp_path / "export.zip")) == (4, 0, 0, 0)
    question, reply = store.owner().conversations.messages("chatgpt:c-freight")
    assert (question.at, question.details["ref"]) == (datetime(2024, 3, 10, 9, 1, tzinfo=UTC), "question")
    assert (reply.text, reply.metadata) == (
        "It arrives on Thursday.",
        {"title": "Freight to Zürich", "model": "gpt-4o"},
    )


def test_a_claude_conversation_grows_with_secrets_masked_and_erased_messages_gone(store, saved):
    owner, export = store.owner(), json.loads(sample("claude").read_bytes())
    import_from(store, "claude", saved(export))
    export[0]["chat_messages"].append({"uuid": "m-3", "sender": "human", "text": "DB_PASSWORD=tulip-harbor-91 \ud83d"})
    assert counts(import_from(store, "claude", saved(export))) == (1, 0, 3, 0)
    messages = owner.conversations.messages("claude:c-stocktake")
    assert [message.details["role"] for message in messages] == ["user", "tool", "assistant", "user"]
    assert messages[2].text == "Start at aisle 1 at six." and "tulip" not in messages[3].text
    owner.erase(messages[3].id)
    assert counts(import_from(store, "claude", saved(export))) == (0, 0, 3, 1)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("export.json", sample("chatgpt").read_bytes()[:400], "not JSON"),
        ("export.json", b"", "empty"),
        ("export.json", b"[" * 100_000, "not JSON"),
        ("export.json", sample("claude").read_bytes(), "not a chatgpt export"),
        ("export.zip", b"PK\x03\x04 cut short", "damaged"),
        ("export.zip", b"PK\x05\x06" + bytes(18), "none of this export's files"),
    ],
    ids=range(6),
)
def test_a_file_that_is_not_the_export_is_refused_with_the_cause(store, saved, name, data, words):
    with pytest.raises(wellkept.Invalid, match=words):
        import_from(store, "chatgpt", saved(data, name))


def test_a_file_or_a_zip_member_past_the_limit_is_refused(store, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LARGEST_FILE", 2**20)
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 2**21)
    for path in (tmp_path / "export.zip", saved(b" " * 2**21)):
        with pytest.raises(wellkept.LimitExceeded, match=r"1 MiB of JSON.* has 2"):
            import_from(store, "claude", path)


def test_the_command_imports_for_the_named_user(store, location):
    settings = {"WELLKEPT_ENCODER": "none"}
    assert b"dry run" in run(location, "import-from", "claude", sample("claude"), "--dry-run", env=settings).stderr
    assert run_json(location, "--user", "ana", "import-from", "claude", sample("claude"), env=settings)["created"] == 3
    assert store.memory(user="ana").search("stock", kinds=["message"]) and not store.owner().list(kinds=EVERY_KIND)
