from datetime import UTC, datetime
from pathlib import Path

import pytest

import wellkept
from tests.support import commands

LONG = "\n\n".join(f"## Part {number}\n\n" + f"Crane {number} lifts crates. " * 40 for number in range(5))


def damage(store, statement):
    with store.core.database.write() as conn:
        conn.exec_driver_sql(statement)


def problems(checkup):
    return [(each.problem, each.state) for each in checkup.findings if each.state != "warning"]


@pytest.fixture
def ana(store):
    memory = store.memory(user="ana")
    fact = memory.save("Orvane pays in 45 days", key="terms", tags=["money"], at=datetime(2024, 3, 10, tzinfo=UTC))
    memory.correct(fact.id, "Orvane pays in 30 days", version=1)
    memory.notes.write("cranes.md", LONG)
    memory.notes.edit("cranes.md", "## Part 1\n", "Inspected in May, see [[docks]].\n\n## Part 1\n")
    memory.notes.move("cranes.md", "yard/lifting.md")
    memory.archive(memory.save("Ilse runs Brennick").id)
    memory.forget(memory.save("Pavo likes tea").id)
    memory.erase(memory.save("Zorblat is leaving").id)
    memory.conversations.add("chat", [{"name": "Ana", "content": "Hello"}, {"name": "Bo", "content": "Hi"}])
    store.memory(user="ana", agent="support").instructions.add("Be brief.")
    store.wait()
    return memory


def test_a_store_that_was_only_used_is_sound(store, ana):
    checkup = store.doctor()

    assert (checkup.healthy, problems(checkup)) == (True, [])
    assert checkup.entries == store.status().entries


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DELETE FROM passages", "stale passages"),
        ("UPDATE passages SET terms = substr(terms, 1, 4)", "stale passages"),
        ("DELETE FROM links", "or links"),
        ("UPDATE passages SET encoder = NULL, vector = NULL, tokens = NULL", "encode"),
        ("UPDATE passages SET entry_id = 'gone' WHERE text = 'Hello'", "have no entry"),
        ("UPDATE entries SET tags = NULL, path_key = NULL", "differ from their current revision"),
        ("UPDATE spaces SET entry_count = 0, last_passage = 0, seq = 0", "wrong counters"),
        ("DROP INDEX passages_place", "Indexes are missing"),
    ],
)
def test_what_is_derived_is_found_wrong_and_rebuilt(store, ana, statement, problem):
    damage(store, statement)

    checked = store.doctor(repair=False)
    repaired = store.doctor()
    store.wait()

    assert not checked.healthy and problem in str(problems(checked))
    assert repaired.healthy and problem in str(problems(repaired))
    assert problems(store.doctor()) == []
    hits = ana.search("when does Orvane pay?", tags=["money"])
    assert ([hit.text for hit in hits], hits.degraded) == (["Orvane pays in 30 days"], None)
    assert "Inspected in May" in ana.notes.read("yard/lifting.md").text
    assert ana.save("A new fact finds its place").outcome == "created"


def test_a_rebuilt_index_answers_as_before_even_about_the_past(store, ana):
    first = ana.history(ana.search("Orvane")[0].id)
    then = min(revision.created_at for revision in first)

    def answers():
        asked = [ana.search("Orvane pay", as_of=then), ana.search("crane 3"), ana.search("hello", kinds=["message"])]
        return [[hit.text for hit in hits] for hits in asked]

    before = answers()
    store.doctor(rebuild=True)
    store.wait()

    assert answers() == before
    assert before[0] == ["Orvane pays in 45 days"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE revisions SET text = 'Orvane never pays' WHERE text = 'Orvane pays in 30 days'",
        "DELETE FROM revisions WHERE text = 'Orvane pays in 45 days'",
        "DELETE FROM entries WHERE key = 'terms'",
        "DROP TABLE holds",
    ],
)
def test_what_cannot_be_derived_is_reported_without_its_text(store, ana, statement):
    damage(store, statement)

    checkup = store.doctor()

    assert not checkup.healthy
    assert "damaged" in [state for _, state in problems(checkup)]
    assert "Orvane" not in repr(checkup)


def test_a_corrupt_file_is_reported_and_left_alone(new_location):
    path = Path(new_location("sqlite"))
    with wellkept.open(path, worker=False, encoder="none") as store:
        store.owner().save_many([f"Fact number {number}" for number in range(500)])
    corrupt = path.read_bytes()[:-40_960] + b"\xff" * 40_960
    path.write_bytes(corrupt)

    done = commands.run(str(path), "doctor", env={"WELLKEPT_ENCODER": "none"}, code=1)

    assert b"corrupt" in done.stdout and b"Restore a backup" in done.stdout
    assert path.read_bytes() == corrupt


def test_the_command_says_by_its_exit_code_whether_a_problem_remains(keyword_store, location, monkeypatch):
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    keyword_store.owner().save("Dock 4 opens at 6")
    damage(keyword_store, "DELETE FROM passages")

    assert not commands.run_json(location, "doctor", "--check", code=1)["healthy"]
    assert b"Repaired" in commands.run(location, "doctor").stdout
    assert keyword_store.owner().search("dock")
