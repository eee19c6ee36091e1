"""A small regression set. Its facts, questions and labels are model-written."""

import pytest

import wellkept

# Each fact, with a question or a task that needs it. Most share few words.
PAIRS = {
    "My dog is called Biscuit": "what's my dog called?",
    "I am allergic to peanuts": "Suggest a snack that is safe with my allergies",
    "I prefer aisle seats on flights": "Book a flight to Lisbon",
    "My daughter Noor turns seven in October": "how old is my kid?",
    "I drive a blue Skoda estate": "what car do I have?",
    "The user is vegetarian": "Plan a dinner menu",
    "I live in Rotterdam": "which city is my home?",
    "Keep emails short and skip the greeting": "Write an email to the landlord",
    "Orvane pays in 45 days": "Draft a reminder to Orvane",
    "Deployments are frozen on Fridays": "Can we deploy the release tomorrow?",
    "The staging database runs PostgreSQL 16": "Write a SQL migration",
    "We use pytest and never unittest": "Add tests for the parser",
    "Ilse manages the Brennick account": "Who is responsible for Brennick?",
    "The warehouse closes at 18:00": "How late is the depot open?",
    "Refunds over 500 euros need a manager's approval": "A customer wants their money back",
    "I take my coffee black": "Order me an espresso",
    "My sister works as a nurse in Leeds": "What does my sibling do for a living?",
    "I am training for a marathon in April": "Make me a running schedule",
    "The office wifi is unreliable on the third floor": "Why does my internet connection keep dropping?",
    "Our fiscal year ends in March": "When should we close the annual accounts?",
    "I play the cello in an amateur orchestra": "Which instrument do I play?",
    "Pavo is on parental leave until June": "Set up a meeting with Pavo",
    "I am learning Japanese": "Recommend a language course",
    "The brand colour is dark teal": "Design a logo",
}
UNRELATED = [
    "What is the capital of Mongolia?",
    "Explain how photosynthesis works",
    "Who won the battle of Hastings?",
    "Prove that there are infinitely many primes",
    "How deep is the Mariana Trench?",
    "Summarize the plot of Hamlet",
    "Why do volcanoes erupt?",
    "What instrument does Gregor play?",
    "Describe the rings of Saturn",
    "Is there a solar eclipse today?",
    "How do I sharpen a chisel?",
]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    location = tmp_path_factory.mktemp("quality") / "store.db"
    with wellkept.open(location, worker=False, encoder="Xenova/all-MiniLM-L6-v2") as store:
        store.core.searcher.encoder.ready(patient=True)
        store.memory(user="ana").save_many(list(PAIRS))
        yield store.memory(user="ana")


def test_the_needed_fact_nearly_always_comes_first(memory):
    missed = [task for fact, task in PAIRS.items() if [hit.text for hit in memory.search(task, 1)] != [fact]]
    assert len(missed) <= 2, missed


def test_the_needed_fact_passes_the_floor(memory):
    missed = [task for fact, task in PAIRS.items() if fact not in memory.context(task).text]
    assert len(missed) <= 2, missed


def test_a_task_gets_few_memories(memory):
    assert sum(len(memory.context(task).memories) for task in PAIRS.values()) <= 2.5 * len(PAIRS)


def test_an_unrelated_task_gets_none(memory):
    assert [task for task in UNRELATED if memory.context(task).memories] == []
