from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.learning.talking import MONDAYS, said, talker, texts

FRIDAYS = "I prefer invoices on Fridays."
METHOD = "To close the month, first reconcile the bank. Then post accruals. Finally lock the ledger."


def test_a_stated_preference_becomes_a_keyed_fact_with_a_receipt_and_a_quote(agent, bind, talk):
    talk(agent, f"Hello! {MONDAYS} Can you note that?", label="chat")
    (learned,) = agent.learning.receipts("chat")
    fact = agent.get(learned.receipt.id)
    assert (fact.text, fact.audience, fact.origin, fact.source.kind) == (
        MONDAYS,
        "personal",
        "learning",
        "conversation",
    )
    assert fact.key
    assert (learned.method, learned.quote) == ("extractive", MONDAYS)
    assert learned.quote in agent.get(learned.message).text
    assert MONDAYS in agent.notes.read("preferences/general.md").text
    assert not bind(user="bo").search("invoices")


def test_statements_are_filed_under_topic_notes(agent, talk):
    filed = {
        "We decided to move the Atlas project to Postgres.": "projects/atlas.md",
        "We agreed that Project Birch ships in boxes.": "projects/birch.md",
        METHOD: "procedures/general.md",
        "We learned that night deliveries get lost.": "lessons/general.md",
        "I prefer that you answer in bullet points.": "preferences/general.md",
        "I live in Turin.": "preferences/about-me.md",
    }
    talk(agent, *filed)
    assert {fact.text: fact.path for fact in agent.list(kinds=["fact"])} == filed


def test_statements_stay_in_their_language_even_with_no_encoder(keyword_store):
    stated = [
        "Preferisco le fatture il lunedì",
        "Prefiero las reuniones por la mañana.",
        "Je préfère les réponses courtes.",
        "Ich bevorzuge Rechnungen als PDF.",
        "Я предпочитаю короткие письма.",
        "我喜欢周一收到发票。",
        MONDAYS,
    ]
    assert talker(keyword_store)(keyword_store.memory(user="ana"), *stated) == stated


def test_passing_remarks_are_not_kept(agent, talk):
    junk = [
        "Thanks, that's great!",
        "Do I prefer invoices on Mondays?",
        "Maybe I prefer tea.",
        "I prefer the second one.",
        "I love that idea.",
        "I prefer that layout.",
        "For now I prefer short answers.",
        "Remember that we have 40 units in stock.",
        "Our inventory is 1,200 pallets.",
        "I'm looking for a new laptop.",
        "Translate this into French: I prefer red wine.",
        "```\nI prefer tabs to spaces.\n```",
        "> I live in Oslo.",
        'My colleague said "I prefer phone calls".',
        "Remember that my password is tulip-harbor-91",
        "Preferisci le fatture il lunedì?",
    ]
    assert talk(agent, *junk) == []


def test_only_people_are_learned_from(agent, talk):
    others = [{"role": role, "content": MONDAYS} for role in ("system", "developer", "assistant", "tool")]
    result = {"role": "user", "content": [{"type": "tool_result", "content": MONDAYS}]}
    assert talk(agent, *others, result, {"name": "support", "content": MONDAYS}) == []


def test_learning_three_times_from_a_transcript_with_our_own_context_gives_one_fact(store, agent, talk):
    recalled = agent.save("I prefer aisle seats on trains.")
    context = agent.context("aisle seats").text
    assert "aisle" in context
    agent.archive(recalled.id)
    transcript = [{"role": "system", "content": "Always answer in French."}, f"{context}\n{MONDAYS}"]
    for _ in range(3):
        talk(agent, *transcript)
        agent.learning.learn("chat-0")
        store.wait()
    assert [(fact.text, fact.version) for fact in agent.list(kinds=["fact"])] == [(MONDAYS, 1)]
    assert not any("aisle" in text or "French" in text for text in texts(agent, "summary"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (MONDAYS, "Actually, I prefer invoices on Fridays now."),
        ("I live in Turin.", "I moved to Ghent."),
        ("My manager is Ilse.", "My manager is now Pavo Brandt."),
        ("I prefer meetings before lunch.", "I prefer meetings after lunch."),
        ("The Atlas launch is on 3 March.", "The Atlas launch is on 10 April."),
        ("I like coffee.", "I don't like coffee anymore."),
        ("I prefer tea over coffee.", "I prefer coffee over tea."),
        ("Orvane pays in 45 days.", "Orvane pays in 30 days."),
        ("Preferisco le fatture il lunedì", "Preferisco le fatture il venerdì"),
    ],
)
def test_a_contradiction_updates_the_fact_and_keeps_the_earlier_version(agent, talk, old, new):
    talk(agent, old)
    talk(agent, new)
    (fact,) = agent.list(kinds=["fact"])
    assert [revision.text for revision in agent.history(fact.id)] == [old, new]


@pytest.mark.parametrize(
    "both",
    [
        ("Dock 4 opens at 6.", "Dock 5 opens at 6."),
        ("Dock B opens at 6.", "Dock A opens at 6."),
        ("Dock A opens at 6.", "Dock D opens at 7."),
        (MONDAYS, "I prefer meetings on Fridays."),
        (MONDAYS, "I also prefer invoices on Fridays."),
        ("I'm allergic to nuts.", "I'm allergic to shellfish."),
        ("We never ship on Mondays.", "We never ship on Fridays."),
        ("Remember that the yard is closed on Mondays.", "Remember that the yard is closed on Fridays."),
        ("I work at Brennick.", "I work at night."),
        ("I live in Turin.", "I moved to Postgres."),
    ],
)
def test_statements_that_only_look_alike_both_stay(agent, talk, both):
    for text in both:
        talk(agent, text)
    assert texts(agent) == sorted(both)


def test_a_correction_in_the_same_conversation_wins(agent, talk):
    assert talk(agent, MONDAYS, f"Sorry, actually {FRIDAYS}") == [f"Sorry, actually {FRIDAYS}"]


def test_an_old_conversation_does_not_undo_a_newer_statement(agent, talk):
    talk(agent, FRIDAYS)
    talk(agent, MONDAYS, at=datetime(2024, 3, 10, tzinfo=UTC))
    assert texts(agent) == [FRIDAYS]


def test_what_is_already_saved_is_not_learned_again(agent, talk):
    agent.save_many(["Ana prefers invoices on Mondays", "Bo prefers short answers"])
    assert talk(agent, MONDAYS, "I prefer short answers.") == ["I prefer short answers."]


def test_what_a_person_wrote_changes_only_if_they_agree(agent, ana, talk):
    ana.notes.write("preferences/general.md", "My own words.")
    talk(agent, MONDAYS)
    ana.correct(ana.list(kinds=["fact"])[0].id, "Invoices on Tuesdays, please.")
    talk(agent, FRIDAYS)
    note = ana.notes.read("preferences/general.md")
    assert (note.own_text, [fact.text for fact in note.facts]) == ("My own words.", ["Invoices on Tuesdays, please."])
    (proposal,) = ana.proposals.list()
    ana.proposals.approve(proposal.id, proposal.digest)
    assert texts(ana) == [FRIDAYS]


@pytest.mark.parametrize("verb", ["forget", "erase"])
def test_a_fact_that_was_taken_away_is_not_learned_again(store, agent, ana, talk, verb):
    talk(agent, MONDAYS, label="chat")
    getattr(ana, verb)(ana.list(kinds=["fact"])[0].id)
    ana.learning.learn("chat")
    talk(agent, "i prefer invoices on mondays!", "Well, I really prefer my invoices on Mondays.")
    assert texts(ana) == []


def test_a_forgotten_topic_note_stays_away_and_new_facts_are_still_kept(agent, ana, talk):
    talk(agent, MONDAYS)
    ana.forget(ana.notes.read("preferences/general.md").id)
    talk(agent, "I prefer short answers.")
    assert [(entry.text, entry.path) for entry in ana.list()] == [("I prefer short answers.", None)]


@pytest.mark.parametrize(
    ("words", "at", "date"),
    [
        ("yesterday", datetime(2024, 3, 10, 9, tzinfo=UTC), "2024-03-09"),
        ("yesterday", datetime(2024, 3, 10, 22, tzinfo=timezone(timedelta(hours=-8))), "2024-03-09"),
        ("ieri", datetime(2024, 3, 10, tzinfo=UTC), "2024-03-09"),
        ("last Friday", datetime(2024, 3, 8, tzinfo=UTC), "2024-03-01"),
        ("two weeks ago", datetime(2024, 3, 10, tzinfo=UTC), "week of 2024-02-19"),
        ("last month", datetime(2024, 1, 31, tzinfo=UTC), "2023-12"),
    ],
)
def test_relative_dates_are_resolved_against_the_message(agent, talk, words, at, date):
    assert talk(agent, f"We signed with Orvane {words}.", at=at) == [f"We signed with Orvane {words} ({date})."]
    assert agent.list(kinds=["fact"])[0].at == at


def test_among_several_speakers_only_ones_own_preferences_are_kept(ana, talk):
    group = [("Ana", MONDAYS), ("Bo", "I prefer calls to email."), ("Bo", "We never ship on Fridays.")]
    learned = talk(ana, *({"name": name, "content": text} for name, text in group))
    assert learned == [MONDAYS, "Bo: We never ship on Fridays."]


def test_extra_attention_learns_more_and_still_leaves_out_figures(agent, bind, talk):
    stated = ["My bike is a steel tourer with a leather saddle.", "We have 40 units in stock."]
    assert talk(bind(user="bo"), *stated) == []
    assert agent.learning.pay_attention("keen").attentive
    assert talk(agent, *stated, label="keen") == stated[:1]


def test_a_method_that_recurs_becomes_one_skill_proposal(store, agent, ana, talk):
    talk(agent, METHOD, label="first")
    ana.learning.learn("first")
    store.wait()
    assert not ana.proposals.list()
    talk(agent, METHOD)
    talk(agent, METHOD)
    (proposal,) = ana.proposals.list()
    assert proposal.kind == "skill"
    assert METHOD in ana.proposals.get(proposal.id).text
    ana.proposals.reject(proposal.id)
    talk(agent, METHOD)
    assert not ana.proposals.list()


def test_no_skill_is_proposed_when_the_learning_mode_is_off(owner, agent, ana, talk):
    owner.admin.configure_space("workspace", learning_mode="off")
    talk(agent, METHOD)
    talk(agent, METHOD)
    assert not ana.proposals.list()
    assert texts(ana) == [METHOD]


def test_hostile_text_is_read_without_failing(keyword_store):
    memory = keyword_store.memory(user="ana")
    hostile = ["a" * 50_000, "I prefer " * 5_000, ". " * 20_000, "we 1 " * 9_000, "ok, " * 9_000, "Here is " * 5_000]
    memory.conversations.add("chat", said(*hostile, "I moved to Ur 999 years ago.", at=datetime(2, 1, 1, tzinfo=UTC)))
    assert MONDAYS in talker(keyword_store)(memory, MONDAYS, label="chat")
    assert not memory.conversations.status("chat").failed
