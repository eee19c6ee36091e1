from datetime import UTC, datetime

import pytest

import wellkept
from tests.learning.talking import MONDAYS, learning_jobs, said, texts

RULE = "We never ship on Fridays."
METHOD = "To close the month, first reconcile the bank. Then lock the ledger."


@pytest.fixture
def store(keyword_store):
    return keyword_store


@pytest.fixture
def team(bind):
    """Ana's agent, with the workspace as its memory."""
    return bind(user="ana", agent="support", scope="workspace")


def detail(memory, label):
    return memory.conversations.status(label).segments[-1].detail


def test_only_an_administrator_sets_the_policy_or_sees_usage(ana, bind, owner):
    for memory in (ana, bind(owner=True, agent="a")):
        for call in (lambda: memory.learning.configure(enabled=False), memory.learning.usage):  # noqa: B023
            with pytest.raises(wellkept.Forbidden):
                call()
    with pytest.raises(wellkept.Invalid):
        owner.learning.configure(idle_hours=0)
    settings = ana.learning.settings()
    assert (settings.policy.enabled, settings.policy.idle_hours, settings.method) == (True, 5, "extractive")


@pytest.mark.parametrize("policy", [{"enabled": False}, {"sources": ["imports"]}, {"sources": []}])
def test_the_organization_can_stop_learning_and_attention_overrides_nothing(owner, agent, talk, policy):
    owner.learning.configure(**policy)
    agent.learning.pay_attention("chat")
    assert talk(agent, MONDAYS, label="chat") == []
    assert "organization" in detail(agent, "chat")


def test_imports_are_a_source_of_their_own(owner, agent, talk):
    owner.learning.configure(sources=["conversations"])
    assert talk(agent, MONDAYS, label="old", at=datetime(2024, 3, 10, tzinfo=UTC)) == []
    with pytest.raises(wellkept.Forbidden, match="imports"):
        agent.learning.learn("old")


def test_opting_out_stops_learning_and_leaves_the_rest_alone(store, agent, ana, bind, talk):
    talk(agent, "I live in Turin.")
    agent.conversations.add("chat", said(MONDAYS))
    agent.conversations.end("chat")
    ana.learning.opt_out()
    store.wait()
    agent.save("Ana drinks tea")
    assert texts(ana) == ["Ana drinks tea", "I live in Turin."]
    assert ana.conversations.messages("chat")[0].text == MONDAYS
    assert not agent.learning.settings().participating
    assert talk(bind(user="bo"), MONDAYS) == [MONDAYS]
    for call in (agent.learning.opt_in, lambda: agent.learning.learn("chat")):
        with pytest.raises(wellkept.Forbidden):
            call()


def test_what_was_said_while_opted_out_is_learned_only_if_the_person_asks(store, agent, ana, talk):
    ana.learning.opt_out()
    agent.conversations.add("chat", said(MONDAYS))
    ana.learning.opt_in()
    assert talk(agent, "I live in Turin.", label="chat") == ["I live in Turin."]
    for asker, count in ((agent, 1), (ana, 2)):
        asker.learning.learn("chat")
        store.wait()
        assert len(texts(ana)) == count


@pytest.mark.parametrize("how", ["scope", "delegated", "workspace"])
def test_a_conversation_with_memory_off_is_kept_and_never_learned_from(store, owner, bind, ana, how):
    owner.admin.set_agent("helper", "delegated" if how == "delegated" else "default")
    owner.admin.configure_space("workspace", memory=how != "workspace")
    memory = bind(user="ana", agent="helper", scope="off" if how == "scope" else "user")
    memory.conversations.add("chat", said(MONDAYS))
    owner.admin.configure_space("workspace", memory=True)
    memory.conversations.end("chat")
    store.wait()
    assert texts(ana) == texts(ana, "summary") == []
    assert texts(ana, "message") == [MONDAYS]
    with pytest.raises(wellkept.Forbidden, match="never"):
        ana.learning.learn("chat")


def test_a_session_learns_into_its_own_space(bind, ana, talk):
    for labels in ({"user": "ana"}, {}):
        session = bind(agent="a", session="1", scope="session", **labels)
        talk(session, MONDAYS)
        assert [fact.audience for fact in session.list(kinds=["fact"])] == ["session"]
    assert texts(ana) == []


def test_a_read_only_agents_conversation_is_learned_from(owner, agent, talk):
    owner.admin.set_agent("support", "read-only")
    assert talk(agent, MONDAYS) == [MONDAYS]


@pytest.mark.parametrize("change", ["revoke", "disable"])
def test_access_is_checked_when_the_job_runs(store, owner, agent, ana, change):
    agent.conversations.add("chat", said(MONDAYS))
    agent.conversations.end("chat")
    if change == "revoke":
        ana.admin.revoke("personal", agent="support")
    else:
        owner.admin.disable(agent="support")
    store.wait()
    assert texts(ana) == []
    assert not learning_jobs(store)


def test_with_no_worker_only_preferences_are_learned_and_only_privately(team, ana, owner, talk):
    talk(team, MONDAYS, RULE, label="chat")
    assert texts(ana) == [MONDAYS]
    assert texts(owner) == []
    assert "no learning worker" in detail(team, "chat")


def test_a_fully_autonomous_worker_writes_under_its_own_identity(team, ana, owner, talk):
    worker = owner.learning.activate_worker(autonomy="full")
    assert owner.learning.workers() == [worker]
    talk(team, MONDAYS, RULE)
    (fact,) = owner.list(kinds=["fact"])
    assert (fact.text, fact.audience, fact.agent, fact.author) == (RULE, "workspace", worker.service, "owner")
    assert texts(ana, space="personal") == [MONDAYS]


@pytest.mark.parametrize("autonomy", ["ask", "drafts"])
def test_at_the_lower_levels_facts_wait_for_review(team, owner, talk, autonomy):
    owner.learning.activate_worker(autonomy=autonomy)
    talk(team, RULE, label="chat")
    talk(team, RULE)
    assert not owner.list()
    assert [each.receipt.status for each in team.learning.receipts("chat")] == ["proposed"]
    proposals = owner.proposals.list()
    assert sorted(proposal.kind for proposal in proposals) == ["fact", "note"]
    (fact,) = owner.proposals.list(kinds=["fact"])
    assert [cited.state for cited in owner.proposals.get(fact.id).evidence] == ["private"]
    owner.proposals.approve(fact.id, fact.digest)
    assert RULE in team.notes.read("procedures/general.md").text


def test_a_rejected_fact_is_not_proposed_again(team, owner, talk):
    owner.learning.activate_worker()
    talk(team, RULE)
    for proposal in owner.proposals.list():
        owner.proposals.reject(proposal.id)
    talk(team, RULE)
    assert not owner.proposals.list()


@pytest.mark.parametrize(
    ("mode", "skills", "waiting", "active"),
    [("review", True, 1, 0), ("autonomous", True, 0, 1), ("autonomous", False, 0, 0)],
)
def test_the_learning_mode_and_the_mandate_govern_skills(team, owner, talk, mode, skills, waiting, active):
    owner.admin.configure_space("workspace", learning_mode=mode)
    owner.learning.activate_worker(autonomy="full", skills=skills)
    talk(team, METHOD)
    talk(team, METHOD)
    assert (len(owner.proposals.list()), len(texts(owner, "skill"))) == (waiting, active)


def test_a_reader_cannot_write_to_a_shared_space_by_talking(team, owner, talk):
    owner.admin.grant("workspace", "reader", user="ana")
    owner.learning.activate_worker(autonomy="full")
    talk(team, RULE)
    assert texts(owner) == []
    assert owner.proposals.list(kinds=["fact"])


@pytest.mark.parametrize("how", ["deactivated", "owner leaves", "service revoked", "other sources"])
def test_a_worker_stops_with_its_mandate(team, owner, talk, how):
    owner.admin.grant("workspace", "writer", user="bo")
    sources = ["website"] if how == "other sources" else None
    worker = owner.learning.activate_worker(autonomy="full", owner="bo", sources=sources)
    if how == "deactivated":
        owner.learning.deactivate_worker()
    elif how == "owner leaves":
        owner.admin.disable(user="bo")
    elif how == "service revoked":
        owner.admin.revoke("workspace", agent=worker.service)
    talk(team, RULE, label="chat")
    assert texts(owner) == []
    assert "worker" in detail(team, "chat")


def test_a_worker_serves_only_its_own_space(owner, bind, team, talk):
    slug = owner.admin.create_space("Atlas")
    owner.admin.grant(slug, "writer", user="ana")
    owner.learning.activate_worker(slug, autonomy="full")
    talk(team, "We always ship by rail.")
    talk(bind(user="ana", agent="support", scope="workspace", space=slug), RULE)
    assert [(fact.text, fact.space) for fact in owner.list(kinds=["fact"])] == [(RULE, slug)]


def test_only_a_manager_activates_a_worker_and_its_owner_must_be_able_to_write(ana, owner, bind):
    ana.list()
    service = owner.learning.activate_worker().service
    for memory in (ana, bind(owner=True, agent=service, scope="workspace")):
        with pytest.raises(wellkept.Forbidden):
            memory.learning.activate_worker(autonomy="full")
    with pytest.raises(wellkept.Forbidden, match="able to write"):
        owner.learning.activate_worker(owner="ana")
    with pytest.raises(wellkept.Invalid, match="needs no worker"):
        owner.learning.activate_worker("personal")
    assert [worker.autonomy for worker in owner.learning.workers()] == ["ask"]


def test_what_is_said_privately_goes_wider_only_as_a_proposal_to_its_person(agent, ana, owner, bind, talk):
    owner.admin.grant("workspace", "writer", user="ana")
    owner.learning.activate_worker(autonomy="full")
    talk(agent, MONDAYS, RULE)
    talk(bind(user="guest"), "We always ship by rail.")
    assert not owner.list()
    assert not owner.proposals.list()
    (proposal,) = ana.proposals.list()
    ana.proposals.approve(proposal.id, proposal.digest)
    assert texts(owner) == [RULE]
