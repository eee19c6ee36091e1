"""How hits are ordered, with the real encoder."""

from datetime import UTC, datetime

import pytest


def texts(hits):
    return [hit.text for hit in hits]


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def test_a_stale_fact_brings_the_one_that_replaced_it(ana):
    old = ana.save("Ilse runs Brennick")
    ana.save_many([f"{name} runs the {place} depot" for name in ("Omar", "Wen") for place in ("north", "south")])
    new = ana.save("Pavo took over Brennick from Ilse")
    assert new.similar[0].id == old.id
    hits = ana.search("Who runs Brennick?", limit=2)
    assert {hit.id for hit in hits} == {old.id, new.id}
    assert hits[0].at != hits[1].at


def test_of_near_duplicates_the_newer_comes_first(ana):
    for days, at in ((60, "2022-01-01"), (30, "2024-01-01"), (45, "2023-01-01")):
        ana.save(f"Orvane pays in {days} days", at=day(at))
    assert texts(ana.search("when does Orvane pay?")) == [f"Orvane pays in {days} days" for days in (30, 45, 60)]
    assert ana.search("Orvane 45 days")[0].text == "Orvane pays in 45 days"
    assert ana.search("How did Orvane pay in January 2022?")[0].text == "Orvane pays in 60 days"


def test_facts_that_differ_in_one_number_all_stay(ana):
    docks = [f"Dock {number} opens at 6" for number in range(1, 9)]
    ana.save_many([*docks, "The canteen opens at noon"])
    assert set(texts(ana.context("When do the docks open?").memories)[:8]) == set(docks)
    assert ana.search("Dock 4")[0].text == "Dock 4 opens at 6"


def test_the_same_words_in_another_order_are_another_fact(ana):
    ana.save_many(["Ilse owes Pavo money", "Pavo owes Ilse money"])
    assert len(ana.context("Who owes money?").memories) == 2


def test_copies_do_not_crowd_out_other_results(ana):
    ana.save_many([{"text": "Orvane pays late", "key": f"copy-{number}"} for number in range(60)])
    ana.save("Orvane's invoices go to their Lisbon office")
    assert len(set(texts(ana.search("Does Orvane pay late?", limit=2)))) == 2
    assert len(ana.context("Does Orvane pay late?").memories) == 2


def test_a_shared_copy_and_its_original_take_one_place(owner):
    owner.share(owner.save("Orvane pays in 45 days").id, "workspace")
    owner.save("Orvane's buyer is Ilse")
    assert len(set(texts(owner.search("when does Orvane pay?", limit=2)))) == 2
    assert texts(owner.context("when does Orvane pay?").memories).count("Orvane pays in 45 days") == 1


def test_a_claim_ranks_above_a_similar_and_newer_fact(owner):
    proposal = owner.claims.propose("Refunds are accepted for 30 days")
    owner.proposals.approve(proposal.proposal, owner.proposals.get(proposal.proposal).digest)
    owner.save("Refunds are accepted for 60 days")
    first, second = owner.search("How long are refunds accepted?")
    assert (first.reviewed, second.reviewed) == (True, False)


def test_yesterday_counts_from_the_date_of_the_message(ana):
    for chat, at, said in (
        ("a", "2024-03-10", "I went to the dentist yesterday"),
        ("b", "2024-03-10", "I am going to the dentist tomorrow"),
        ("c", "2024-06-02", "I went to the dentist yesterday"),
    ):
        ana.conversations.add(chat, [{"role": "user", "content": said, "at": day(at), "ref": chat}])
    for date, chat in (("9 March 2024", "a"), ("2024-03-11", "b"), ("June 1st, 2024", "c")):
        assert ana.search(f"Where was I on {date}?", kinds=["message"])[0].ref == chat


def test_an_answer_is_found_through_its_question_and_its_speaker(ana):
    turns = [
        ("Ilse", "Morning! The traffic was awful."),
        ("Pavo", "Same here. What instrument did you learn as a child?"),
        ("Ilse", "The oboe, for nine years."),
        ("Pavo", "Nice. Anyway, lunch is at one."),
    ]
    ana.conversations.add("chat", [{"name": name, "content": said} for name, said in turns])
    assert ana.search("Which instrument did Ilse learn?", kinds=["message"])[0].text == "The oboe, for nine years."


def test_a_pronoun_names_the_user_or_the_assistant(ana):
    turns = [("user", "I tried the Alder trail for a hike."), ("assistant", "For a hike, try the Birch trail.")]
    ana.conversations.add("chat", [{"role": role, "content": said} for role, said in turns])
    for question, speaker in (
        ("Which trail did I hike?", "user"),
        ("Remind me which trail you suggested", "assistant"),
    ):
        assert ana.search(question, kinds=["message"])[0].speaker == speaker


def test_a_document_is_cited_by_the_passage_that_matches(ana):
    topics = ["parking permits", "fire drills", "parental leave", "expense reports", "laptop repairs"]
    sections = [f"## {topic}\n\n" + f"This part of the handbook covers {topic} in detail. " * 8 for topic in topics]
    text = "\n\n".join(sections)
    ana.documents.add(text.encode(), name="handbook.md")
    for topic in topics:
        (hit,) = ana.search(f"rules for {topic}")
        assert (hit.citation.heading, text[hit.citation.start : hit.citation.end]) == (topic, hit.text)


def test_an_explanation_adds_up_to_the_score(ana):
    ana.save_many(["Orvane pays in 45 days", "Orvane is in Lisbon"])
    ana.save("Orvane pays in 30 days")
    hits = ana.search("when does Orvane pay?", explain=True)
    assert [sum(hit.explanation.values()) for hit in hits] == pytest.approx([hit.score for hit in hits], abs=0.01)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert ana.search("Orvane")[0].explanation is None


def test_an_english_encoder_leaves_other_scripts_to_keywords(ana):
    ana.save_many(["仓库周五盘点", "会议改到下午三点", "发票每月一日寄出", "Новый склад открыт", "Отчёт готов"])
    assert texts(ana.search("什么时候寄发票")) == ["发票每月一日寄出"]
    assert texts(ana.context("Где склад?").memories) == ["Новый склад открыт"]


def test_text_with_no_words_is_stored_and_harms_nothing(ana):
    ana.save_many(["???", "🙂", "Orvane pays in 45 days"])
    assert ana.search("Orvane")[0].text == "Orvane pays in 45 days"
    assert ana.search("🙂")[0].text == "🙂"
    assert ana.search("what is it").degraded is None


def test_a_task_about_a_period_gets_the_memories_of_that_period(ana):
    ana.save("Signed the lease", at=day("2024-03-05"))
    ana.save("Sold the van", at=day("2024-08-05"))
    assert texts(ana.context("What happened in March 2024?").memories) == ["Signed the lease"]


def test_a_very_long_task_is_matched_by_its_end(ana):
    ana.save_many(["Orvane pays in 45 days", "Dock 4 opens at 6"])
    task = " ".join(f"item{number}" for number in range(400)) + " Now remind Orvane."
    assert ana.search(task)[0].text == "Orvane pays in 45 days"


def test_the_query_s_words_in_its_order_beat_the_same_words_in_another(ana):
    debts = ["The buyer said Orvane owes Brennick money", "The buyer said Brennick owes Orvane money"]
    for debt in debts:
        ana.save(debt)
    assert texts(ana.search("Orvane owes Brennick")) == debts
    assert texts(ana.search("Brennick owes Orvane")) == debts[::-1]


def test_a_note_that_outgrows_one_passage_and_shrinks_again_is_found_each_time(ana):
    short = "# Harbour\n\nThe crane on dock four is serviced by Orvane."
    longer = f"{short}\n\n# Canteen\n\n" + "Soup is served at noon and bread is free. " * 40
    version = None
    for text in (short, longer, short):
        version = ana.notes.write("site.md", text, version=version).version
        assert "crane" in ana.search("who services the crane?")[0].text
        assert any("Soup" in hit.text for hit in ana.search("soup at noon")) == (text == longer)
