"""What search finds with no encoder."""

import pytest

import wellkept

LITERALS = {
    "C++": "The pricing engine is written in C++",
    "ops@orvane.example": "Alerts go to ops@orvane.example",
    "v2.1": "The scanner runs firmware v2.1",
    "o'clock": "The gate shuts at five o'clock",
    "NOT": "Do NOT stack the blue crates",
    "盘点": "仓库周五用Zorblat盘点",
    "Zorblat": "仓库周五用Zorblat盘点",
    "会議": "来週の会議は東京で行います",
    "โกดัง": "สินค้าอยู่ในโกดังใหม่",
    "склад": "Новый склад открыт",
    "cafe zurich": "We met at the Café in Zürich",
    "STRASSE": "Die Straße ist gesperrt",
    "When do we send Orvane their invoices?": "Orvane is invoiced on the first of the month",
}


@pytest.fixture
def memory(keyword_store):
    return keyword_store.memory(user="ana")


def test_literals_scripts_accents_and_whole_questions_are_found(memory):
    memory.save_many([*LITERALS.values(), "Plan C is in version 2 of the manual", "We do send flowers when we can"])
    assert {query: memory.search(query)[0].text for query in LITERALS} == LITERALS


@pytest.mark.parametrize("query", ['"', "*", "a AND (b OR", "NEAR(x y)", "%", "' OR 1=1 --", "\\", "31 February 2023"])
def test_query_syntax_is_plain_text(memory, query):
    memory.save("Orvane pays promptly")
    assert memory.search(query) == []
    assert memory.context(query).memories == []


def test_an_empty_query_is_refused(memory):
    with pytest.raises(wellkept.Invalid, match="empty"):
        memory.search("  ")


def test_a_search_without_the_encoder_says_so(memory):
    assert "keywords only" in memory.search("anything").degraded


def test_context_finds_a_memory_by_one_shared_name(memory):
    memory.save_many(["Orvane pays in 45 days", "Dock 4 opens at 6", "Ilse runs Brennick"])
    assert [hit.text for hit in memory.context("Draft a reminder to Orvane").memories] == ["Orvane pays in 45 days"]


def test_an_edit_in_another_store_handle_is_seen_at_once(memory, location):
    first = memory.notes.write("plan.md", "We ship by barge.")
    assert memory.search("barge")
    with wellkept.open(location, worker=False, encoder="none") as other:
        other.memory(user="ana").notes.write("plan.md", "We ship by zeppelin.", version=first.version)
    assert memory.search("barge") == []
    assert [hit.id for hit in memory.search("zeppelin")] == [first.id]


def test_results_stay_right_once_statements_are_compiled(memory):
    for number in range(14):
        saved = memory.save(f"Pallet {number} holds widget{number}", tags=["stock"], metadata={"bay": number})
        (hit,) = memory.search(f"widget{number}", tags=["stock"])
        assert (hit.id, hit.tags, hit.metadata) == (saved.id, ["stock"], {"bay": number})
        memory.archive(saved.id)
        assert memory.search(f"widget{number}", tags=["stock"]) == []


def test_one_long_document_does_not_use_up_the_results(memory):
    memory.documents.add(("The turbine hums. " * 40 + "\n\n").encode() * 200, name="long.txt")
    memory.save("Somebody once mentioned, among many other unrelated things, a turbine")
    assert {hit.kind for hit in memory.search("turbine")} == {"document", "fact"}


def test_the_end_of_a_very_long_message_is_found(memory):
    memory.conversations.add("chat", [{"role": "tool", "content": "filler,row;" * 30_000 + " the quokka escaped"}])
    (hit,) = memory.search("quokka", kinds=["message"])
    assert hit.text.endswith("the quokka escaped")
    assert len(hit.text) < 2_000
