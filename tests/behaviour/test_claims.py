import pytest

from wellkept import Conflict, Invalid, NotFound

CLAIM = "Orvane's payment term is 45 days"


@pytest.fixture
def source(worker):
    return worker.notes.write("contract.md", "Orvane shall pay\nwithin 45 days. Signed in Lyon.")


@pytest.fixture
def asked(worker, source):
    return worker.claims.propose(CLAIM, evidence=[{"id": source.id, "quote": "shall pay within 45 days"}])


def test_anyone_proposes_a_claim_and_a_reviewer_activates_it(ana, approve):
    asked = ana.claims.propose(CLAIM, space="workspace")
    assert ana.search("Orvane") == []
    approve(asked)
    assert [(hit.text, hit.reviewed) for hit in ana.search("Orvane")] == [(CLAIM, True)]


def test_even_a_reviewers_archiving_is_a_proposal(owner, asked, approve):
    claim = approve(asked)
    archiving = owner.archive(claim.id, space="workspace")
    assert len(owner.claims.list()) == 1
    approve(archiving)
    assert owner.claims.list() == []
    owner.proposals.undo(archiving.proposal)
    assert [each.state for each in owner.claims.get(claim.id).evidence] == ["current"]


def test_evidence_must_be_readable_and_really_quoted(ana, worker, source):
    with pytest.raises(Invalid, match="not in that note"):
        worker.claims.propose(CLAIM, evidence=[{"id": source.id, "quote": "within 30 days"}])
    with pytest.raises(NotFound):
        worker.claims.propose(CLAIM, evidence=[{"id": ana.save("Private").id}])


def test_a_quote_from_a_private_entry_reaches_no_reviewer(owner, ana, agent):
    evidence = [{"id": ana.save("Pavo told me it is 45 days").id, "quote": "Pavo told me"}]
    shown = owner.proposals.get(agent.claims.propose(CLAIM, evidence=evidence, space="workspace").proposal)
    assert [each.state for each in shown.evidence] == ["private"]
    assert "Pavo" not in repr(shown)


def test_a_claim_is_flagged_when_its_evidence_changes_until_it_is_reviewed_again(owner, worker, asked, approve):
    claim = approve(asked)
    worker.notes.move("contract.md", "orvane.md")
    assert owner.claims.list(flagged=True) == []
    worker.notes.edit("orvane.md", "Lyon", "Paris")
    assert [each.id for each in owner.claims.list(flagged=True)] == [claim.id]
    assert "[claim in doubt" in worker.context("Orvane's payment term").text

    again = worker.claims.reaffirm(claim.id)
    assert owner.claims.get(claim.id).flagged
    approve(again)
    assert [(each.state, each.version) for each in owner.claims.get(claim.id).evidence] == [("current", 3)]


def test_a_corrected_claim_still_rests_on_its_evidence(owner, worker, source, asked, approve):
    claim = approve(asked)
    approve(worker.correct(claim.id, "Orvane pays within 45 days"))
    worker.archive(source.id)
    assert owner.claims.get(claim.id).flagged
    assert "shall pay" not in repr(worker.claims.get(claim.id))


def test_erasing_evidence_takes_the_quote_and_flags_the_claim(owner, source, asked, approve):
    claim = approve(asked)
    owner.erase(source.id, space="workspace")
    found = owner.claims.get(claim.id)
    assert found.flagged
    assert [(each.state, each.quote) for each in found.evidence] == [("removed", "")]


def test_approving_a_proposal_that_changed_after_it_was_read_fails(owner, source, asked):
    read = owner.proposals.get(asked.proposal)
    owner.erase(source.id, space="workspace")
    with pytest.raises(Conflict, match="digest"):
        owner.proposals.approve(read.id, read.digest)
