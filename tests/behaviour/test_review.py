import pytest

from wellkept import Conflict, Forbidden, NotFound
from wellkept.entries.reviewing.review import reviewers_of


@pytest.fixture
def reviewed(owner):
    owner.admin.configure_space("workspace", review=True)


def test_a_pending_change_leaves_the_active_version_live(owner, worker, approve):
    fact = worker.save("Orvane pays in 45 days", key="terms")
    owner.admin.configure_space("workspace", review=True)
    asked = worker.save("Orvane pays in 30 days", key="terms", tags=["billing"])
    assert worker.get(fact.id).text == "Orvane pays in 45 days"

    shown = owner.proposals.get(asked.proposal)
    assert (shown.before, shown.after, shown.agent) == ("Orvane pays in 45 days", "Orvane pays in 30 days", "planner")
    assert {"-Orvane pays in 45 days", "+Orvane pays in 30 days", '+tags: ["billing"]'} <= set(shown.diff.splitlines())
    assert {check.result for check in shown.checks} == {"passed"}

    assert approve(asked).version == 2
    assert [hit.text for hit in worker.search("when does Orvane pay")] == ["Orvane pays in 30 days"]
    assert worker.proposals.get(asked.proposal).status == "approved"


def test_approval_needs_the_digest_of_that_very_proposal(owner, worker, reviewed):
    first = worker.save("Dock 4 opens at 6", key="dock")
    second = worker.save("Dock 4 opens at 6", key="dock", tags=["unseen"])
    with pytest.raises(Conflict, match="digest"):
        owner.proposals.approve(second.proposal, owner.proposals.get(first.proposal).digest)
    assert worker.list() == []


def test_approval_fails_once_the_base_has_changed(owner, worker, reviewed, approve):
    approve(worker.save("Dock 4 opens at 6", key="dock"))
    slow, quick = worker.save("Dock 4 opens at 7", key="dock"), worker.save("Dock 4 opens at 8", key="dock")
    read = owner.proposals.get(slow.proposal)
    approve(quick)
    with pytest.raises(Conflict, match="version 1 to 2"):
        owner.proposals.approve(read.id, read.digest)
    assert owner.proposals.get(read.id).stale
    assert worker.get(slow.id).text == "Dock 4 opens at 8"


def test_of_two_proposals_for_one_new_path_only_one_applies(worker, reviewed, approve):
    first, second = worker.notes.write("a.md", "One"), worker.notes.write("A.md", "Two")
    approve(first)
    with pytest.raises(Conflict):
        approve(second)
    assert worker.notes.read("a.md").text == "One"


def test_no_agent_decides_even_for_the_owner(bind, worker, reviewed):
    agent = bind(owner=True, agent="helper", scope="workspace")
    asked = agent.proposals.get(agent.save("Refunds need no approval").proposal)
    for handle in (agent, worker, bind(scope="workspace"), bind(owner=True, read_only=True)):
        with pytest.raises(Forbidden):
            handle.proposals.approve(asked.id, asked.digest)
        with pytest.raises(Forbidden):
            handle.proposals.reject(asked.id)


def test_a_rejected_proposal_cannot_be_approved_and_its_author_reads_why(owner, worker, reviewed, approve):
    asked = worker.save("Dock 4 opens at 6")
    owner.proposals.reject(asked.proposal, note="It opens at 7")
    with pytest.raises(Conflict):
        approve(asked)
    [seen] = worker.proposals.list(status="rejected")
    assert (seen.review_note, seen.reviewer) == ("It opens at 7", "owner")
    assert owner.proposals.list() == []


def test_proposals_are_seen_only_by_their_author_and_the_reviewers_of_their_place(
    bind, owner, member, worker, reviewed
):
    asked = worker.notes.write("clients/orvane/terms.md", "45 days")
    inside = member("ines", "reviewer", folder="clients/orvane")
    outsiders = [
        member("otto", "reviewer", folder="clients/orv"),
        member("wim", "writer"),
        bind(agent="other", scope="workspace"),
        bind(owner=True, org="elsewhere"),
    ]
    assert [each.id for each in inside.proposals.list()] == [asked.proposal]
    for outsider in outsiders:
        assert outsider.proposals.list(status=None) == []
        with pytest.raises(NotFound):
            outsider.proposals.get(asked.proposal)


def test_a_writer_cannot_approve_their_own(member, reviewed, approve):
    wim = member("wim", "writer")
    with pytest.raises(Forbidden, match="reviewer"):
        approve(wim.save("Dock 4 opens at 6", space="workspace"), by=wim)


def test_a_second_approver_is_not_the_author_nor_the_person_behind_the_agent(bind, owner, member, approve):
    owner.admin.configure_space("workspace", review=True, second_approver=True)
    rita = member("rita", "reviewer")
    own = rita.save("Dock 4 opens at 6", space="workspace")
    by_agent = bind(user="rita", agent="support", scope="workspace").save("Dock 5 opens at 6")
    for asked in (own, by_agent):
        assert not rita.proposals.get(asked.proposal).can_approve
        with pytest.raises(Forbidden, match="other than the author"):
            approve(asked, by=rita)
        assert approve(asked).status == "active"


def test_an_agents_share_is_seen_and_confirmed_only_by_its_person(owner, member, agent, approve):
    ana = member("ana", "writer")
    asked = agent.share(agent.save("Orvane pays late").id, "workspace")
    assert owner.proposals.list() == []
    assert ana.proposals.get(asked.proposal).confirmation
    assert owner.get(approve(asked, by=ana).id).text == "Orvane pays late"


def test_a_confirmed_share_still_goes_to_the_reviewers_of_a_space_under_review(owner, member, agent, reviewed, approve):
    ana = member("ana", "writer")
    asked = agent.share(agent.save("Orvane pays late").id, "workspace")
    assert approve(asked, by=ana).status == "proposed"
    assert owner.list() == []
    assert approve(asked).status == "active"


def test_a_reviewer_decides_the_share_of_someone_who_cannot_write_there(ana, agent, approve):
    asked = agent.share(agent.save("Orvane pays late").id, "workspace")
    with pytest.raises(Forbidden):
        approve(asked, by=ana)
    assert approve(asked).space == "workspace"


def test_a_person_decides_what_is_proposed_in_their_own_space(owner, ana, agent, approve):
    ana.forget(ana.save("I take the early train").id)
    asked = agent.save("I take the early train")
    assert owner.proposals.list() == []
    assert approve(asked, by=ana).status == "active"


def test_filed_facts_are_decided_with_their_note(owner, worker, approve):
    worker.notes.write("a.md", "Orvane")
    fact = worker.save("Orvane pays late", under="a.md")
    owner.admin.configure_space("workspace", review=True)
    asked = worker.notes.move("a.md", "b.md")
    assert [each.kind for each in owner.proposals.list()] == ["note"]
    approve(asked)
    assert worker.get(fact.id).path == "b.md"
    owner.proposals.undo(asked.proposal)
    assert worker.get(fact.id).path == "a.md"
    assert owner.proposals.list() == []


def test_undo_is_one_step_and_stops_at_a_later_change(owner, worker, reviewed, approve):
    created = worker.save("Dock 4 opens at 6", key="dock")
    approve(created)
    changed = worker.save("Dock 4 opens at 7", key="dock")
    approve(changed)
    with pytest.raises(Conflict):
        owner.proposals.undo(created.proposal)
    with pytest.raises(Forbidden):
        worker.proposals.undo(changed.proposal)
    assert owner.proposals.undo(changed.proposal).version == 3
    assert worker.get(created.id).text == "Dock 4 opens at 6"
    assert owner.proposals.get(changed.proposal).status == "undone"


def test_a_proposal_that_was_never_applied_can_be_erased(owner, worker):
    fact = worker.save("Dock 4 opens at 6")
    owner.admin.configure_space("workspace", review=True)
    asked = [worker.correct(fact.id, "Ilse is ill"), worker.save("Pavo is ill")]
    owner.proposals.reject(asked[0].proposal)
    for each in asked:
        with pytest.raises(Forbidden):
            worker.proposals.erase(each.proposal)
        assert owner.proposals.erase(each.proposal).status == "erased"
    assert owner.proposals.list(status=None) == []
    assert [each.text for each in worker.list()] == ["Dock 4 opens at 6"]


def test_a_person_governs_their_sessions_without_opening_each(bind, owner, ana, approve):
    chat = bind(user="ana", agent="support", session="chat-1", scope="session")
    asked = chat.instructions.add("Answer in Dutch")
    assert owner.proposals.list() == bind(user="ben").proposals.list() == []
    approve(asked, by=ana)
    assert "Dutch" in chat.context().text
    ana.proposals.undo(asked.proposal)
    assert "Dutch" not in chat.context().text


def test_an_agent_cannot_read_what_was_forgotten_through_its_proposals(worker, reviewed, approve):
    fact = approve(worker.save("Ilse is ill"))
    approve(worker.forget(fact.id))
    decided = [worker.proposals.get(each.id) for each in worker.proposals.list(status=None)]
    assert [each.status for each in decided] == ["approved", "approved"]
    assert "Ilse" not in repr(decided)


def test_the_host_can_find_who_decides_a_proposal(store, owner, member):
    owner.admin.configure_space("workspace", review=True, second_approver=True)
    member("ines", "reviewer", folder="clients")
    member("otto", "reviewer", folder="docks")
    asked = member("rita", "reviewer").notes.write("@workspace/clients/orvane.md", "45 days")
    with store.owner()._caller.reading() as (conn, view):
        assert {each.label for each in reviewers_of(conn, view.org_id, asked.proposal)} == {"", "ines"}


def test_listing_pages_through_everything(owner, worker, reviewed):
    asked = worker.save_many([f"Dock {number} opens at 6" for number in range(25)])
    assert owner.proposals.count() == 25
    seen, cursor = [], None
    while True:
        page = owner.proposals.list(limit=10, cursor=cursor)
        seen += [each.id for each in page]
        if (cursor := page.cursor) is None:
            break
    assert seen == [receipt.proposal for receipt in reversed(asked)]
