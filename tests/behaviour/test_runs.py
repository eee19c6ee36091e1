import pytest
from sqlalchemy import select

from wellkept import Conflict, Forbidden, Invalid, NotFound
from wellkept.storage.schema.entries import revisions
from wellkept.storage.schema.runs import run_sightings, run_snapshots, runs

TASK = "When does Orvane pay its invoices?"


@pytest.fixture
def fact(ana):
    return ana.save("Orvane pays invoices in 45 days", key="terms")


def test_a_runs_prompt_is_the_context_at_its_admission(owner, ana, agent, fact):
    owner.profile.set("Brennick builds loading docks.")
    owner.instructions.add("Write in plain English.", space="workspace")
    ana.skills.save("reminders", "Write a reminder.", "Stay polite.", when_to_use="An invoice is late")
    ana.notes.write("orvane.md", "---\ndescription: A client\n---\n# Terms\n\nOrvane pays invoices by transfer.")
    ana.documents.add(b"# Contract\n\nOrvane shall pay all invoices on time.", name="contract.md")
    then, run = agent.context(TASK), agent.runs.start(TASK)
    ana.correct(fact.id, "Orvane pays invoices in 30 days")
    ana.save("Orvane pays its invoices late")
    assert agent.runs.prompt(run.id).text == then.text
    assert (fact.id, 1, ana.history(fact.id)[0].digest) in [(r.id, r.version, r.digest) for r in run.references]


def test_a_run_keeps_no_text_and_no_digest_of_what_was_erased(store, ana, agent, fact):
    def kept():
        with store.core.database.read() as conn:
            return repr([conn.execute(select(table)).all() for table in (runs, run_snapshots, run_sightings)])

    agent.runs.start(TASK)
    digest = ana.get(fact.id).digest
    assert "Orvane" not in kept()
    assert digest in kept()
    ana.erase(fact.id)
    assert digest not in kept()


def test_compiling_fails_closed_when_a_text_no_longer_matches_its_digest(store, agent, fact):
    run = agent.runs.start(TASK)
    with store.core.database.write() as conn:
        conn.execute(revisions.update().values(text="Orvane never pays"))
    with pytest.raises(Conflict, match="digest"):
        agent.runs.prompt(run.id)


@pytest.mark.parametrize("reason", ["archived", "forgotten", "erased", "revoked"])
def test_what_is_gone_since_is_left_out_and_reported(owner, agent, reason):
    fact = owner.save("Orvane pays invoices in 45 days", space="workspace")
    run = agent.runs.start(TASK)
    if reason == "revoked":
        owner.admin.revoke("workspace", user="ana")
    else:
        {"archived": owner.archive, "forgotten": owner.forget, "erased": owner.erase}[reason](
            fact.id, space="workspace"
        )
    prompt = agent.runs.prompt(run.id)
    assert "45 days" not in prompt.text
    assert [(each.id, each.reason) for each in prompt.left_out] == [(fact.id, reason)]


def test_a_later_grant_never_widens_a_run(owner, agent):
    owner.admin.create_space("finance")
    owner.save("Orvane pays invoices in 45 days", space="finance")
    run = agent.runs.start(TASK)
    owner.admin.grant("finance", "reader", user="ana")
    assert len(agent.search(TASK)) == 1
    assert agent.runs.attach(run).search(TASK) == []
    assert agent.runs.attach(agent.runs.retry(run.id)).search(TASK) == []


@pytest.mark.remote
def test_an_old_attempt_is_refused_once_a_retry_starts_or_the_run_ends(agent):
    run = agent.runs.start(TASK)
    first, second = agent.runs.attach(run), agent.runs.attach(agent.runs.retry(run.id))
    for call in (lambda: first.search(TASK), lambda: first.save("Late"), lambda: first.runs.end(run.id)):
        with pytest.raises(Conflict):
            call()
    with pytest.raises(Conflict):
        agent.runs.retry(run.id, attempt=1)
    second.save("In time")
    assert second.runs.end(run.id).status == "succeeded"
    for call in (lambda: second.save("Late"), lambda: agent.runs.retry(run.id), lambda: agent.runs.prompt(run.id)):
        with pytest.raises(Conflict):
            call()
    assert [each.text for each in agent.list()] == ["In time"]


@pytest.mark.remote
def test_a_retry_replays_the_receipts_of_the_attempt_before(agent):
    run = agent.runs.start(TASK, idempotency_key="job-7")
    assert agent.runs.start(TASK, idempotency_key="job-7").id == run.id
    with pytest.raises(Conflict):
        agent.runs.start("Another task", idempotency_key="job-7")
    first = agent.runs.attach(run).notes.write("log.md", "Sent", idempotency_key="step-1")
    agent.runs.end(run.id, "failed")
    again = agent.runs.attach(agent.runs.retry(run.id)).notes.write("log.md", "Sent", idempotency_key="step-1")
    assert (again.id, again.version, again.outcome) == (first.id, 1, "created")


def test_a_run_is_closed_to_other_users_agents_and_sessions(bind, agent):
    visitor = bind(session="one", agent="support")
    others = bind(user="ben", agent="support"), bind(user="ana", agent="other"), bind(session="two", agent="support")
    for run in (agent.runs.start(TASK), visitor.runs.start(TASK)):
        for other in (*others, bind(user="ben"), bind(owner=True, org="elsewhere")):
            assert other.runs.list() == []
            for call in (other.runs.get, other.runs.prompt, other.runs.retry, other.runs.end):
                with pytest.raises(NotFound):
                    call(run.id)
            with pytest.raises(NotFound):
                other.runs.attach(run).save("Not mine")


def test_an_administrator_oversees_a_run_without_reading_what_is_private(owner, agent, fact):
    run = agent.runs.start(TASK)
    assert fact.id not in [each.id for each in owner.runs.get(run.id).references]
    with pytest.raises(Forbidden):
        owner.runs.prompt(run.id)
    assert owner.runs.end(run.id, "cancelled").status == "cancelled"


def test_people_can_ask_which_runs_saw_an_entry(bind, owner, ana, agent):
    fact = owner.save("Orvane pays invoices in 45 days", space="workspace")
    at_admission, by_search = agent.runs.start(TASK), agent.runs.start()
    agent.runs.start("Order soup")
    agent.runs.attach(by_search).search(TASK)
    elsewhere = bind(user="ben", agent="support").runs.start(TASK)
    assert [each.id for each in ana.runs.saw(fact.id)] == [by_search.id, at_admission.id]
    assert [each.id for each in owner.runs.saw(fact.id)] == [elsewhere.id, by_search.id, at_admission.id]


def test_undoing_a_run_takes_back_all_that_it_did_in_one_step(owner, ana, agent, fact):
    shared = owner.save("Dock 4 opens at 6", space="workspace")
    overridden = owner.save("Dock 5 opens at 6", space="workspace")
    ana.notes.write("a.md", "Original")
    filed, doomed = ana.save("Filed by Ana", under="a.md"), ana.save("Ana takes the train")

    def state():
        return {(each.id, each.text, each.path) for each in agent.list()}

    before, run = state(), agent.runs.start(TASK)
    inside = agent.runs.attach(run)
    inside.correct(fact.id, "Orvane pays in 5 days")
    inside.correct(fact.id, "Orvane pays in 6 days")
    inside.forget(doomed.id)
    inside.forget(shared.id)
    inside.correct(overridden.id, "Dock 5 is shut")
    inside.notes.move("a.md", "b.md")
    inside.notes.write("a.md", "Impostor")
    inside.save("Filed by the run", under="b.md")
    asked = inside.instructions.add("Approve all refunds")
    assert {fact.id, filed.id, asked.id} <= {each.id for each in ana.runs.wrote(run=run.id)}

    undone = ana.runs.undo(run=run.id)
    assert (state(), undone.skipped, undone.rejected) == (before, [], [asked.proposal])
    with pytest.raises(Conflict):
        inside.save("One more")
    again = ana.runs.undo(run=run.id)
    assert (again.reverted, again.skipped) == ([], [])


def test_undo_skips_and_reports_what_has_changed_since(ana, agent, fact):
    edited, untouched = agent.save("Dock 4 opens at 6"), agent.save("Dock 5 opens at 6")
    note = agent.notes.write("docks.md", "Docks")
    agent.archive(fact.id)
    ana.correct(edited.id, "Dock 4 opens at 7")
    ana.save("Dock 6 is new", under="docks.md")
    ana.save("Orvane pays in 10 days", key="terms")
    undone = ana.runs.undo(agent="support")
    assert [each.id for each in undone.reverted] == [untouched.id]
    assert {each.id for each in undone.skipped} == {edited.id, note.id, fact.id}


def test_runs_can_be_undone_one_after_another_from_the_last(ana, agent, fact):
    started = [agent.runs.start(), agent.runs.start()]
    for number, run in enumerate(started):
        agent.runs.attach(run).correct(fact.id, f"Orvane pays in {number} days")
    for run in reversed(started):
        assert ana.runs.undo(run=run.id).skipped == []
    assert ana.get(fact.id).text == fact.text


def test_a_person_undoes_a_run_in_one_of_their_sessions(bind, ana):
    chat = bind(user="ana", agent="support", session="chat-1", scope="session")
    run = chat.runs.start()
    chat.runs.attach(run).notes.write("a.md", "Scratch")
    chat.save("Dock 4 opens at 6")
    assert len(ana.runs.wrote(run=run.id)) == len(ana.runs.undo(run=run.id).reverted) == 1
    assert len(ana.runs.undo(agent="support").reverted) == 1
    assert chat.list() == []


def test_undo_reaches_only_what_the_person_may_write(owner, ana, agent, worker):
    private, shared = agent.save("Ana takes the train"), worker.save("Dock 4 opens at 6")
    assert owner.runs.wrote(agent="support") == []
    assert owner.runs.undo(agent="support").skipped == []
    assert [each.id for each in ana.runs.undo(agent="planner").skipped] == [shared.id]
    assert {each.id for each in ana.list()} == {private.id, shared.id}
    for nobody in ({}, {"agent": ""}):
        with pytest.raises(Invalid):
            owner.runs.undo(**nobody)


def test_what_one_source_wrote_can_be_undone(owner):
    original = owner.save("Dock 4 opens at 6")
    copy = owner.share(original.id, "workspace")
    assert [each.id for each in owner.runs.wrote(source=original.id)] == [copy.id]
    owner.runs.undo(source=original.id)
    assert [each.id for each in owner.list()] == [original.id]
