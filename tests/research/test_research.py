import sys
from datetime import timedelta

import pypdfium2
import pytest
from typer.testing import CliRunner

import wellkept
from tests.documents.samples import typeset
from tests.research.steps import BELIEVES, BUILDS, FOUNDED, found, quotes, ready, research, shared_facts, start
from tests.support.models import Refusal
from tests.support.traces import traces_of
from tests.support.websites import Answer, page
from wellkept.cli.main import app
from wellkept.governance import retention_rules
from wellkept.types.company import Attachment
from wellkept.types.ids import now

LEADS = "Ilse Maes is the chief executive of Orvane."
FILE = Attachment("people.md", f"# People\n{LEADS}\n\nZebrafinch.\n".encode())
PRIVATE = "We are quietly negotiating to buy Brennick."


@pytest.fixture
def store(keyword_store):
    ready(keyword_store)
    return keyword_store


def member(store, user="ana", role="writer"):
    store.admin.invite(user, role=role)
    return store.memory(user=user)


def pdf_text(data):
    return " ".join(" ".join(each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(data)).split())


@pytest.mark.remote
def test_a_run_yields_a_report_and_ordinary_facts(store, owner):
    run = start(owner, focus="export licences", files=[FILE])
    assert (run.state, run.method, run.completed_at) == ("queued", "extractive", None)
    store.wait()
    report = owner.research.report(run.id)
    assert (report.run.state, report.run.active, report.run.started_by) == ("done", True, "owner")
    assert report.run.completed_at >= run.started_at and quotes(report) == {BUILDS, FOUNDED, BELIEVES, LEADS}
    assert {finding.source for finding in report.findings} == {each.url or each.title for each in report.sources}
    assert "export licences" in report.open_questions[0] and "Who are the customers of Orvane?" in report.open_questions
    assert {fact.id for fact in shared_facts(store).values()} == {finding.fact for finding in report.findings}
    assert LEADS in pdf_text(owner.research.pdf(run.id))


def test_only_writers_acting_directly_do_research_and_only_in_their_workspace(store):
    run = research(store, member(store)).run
    for memory in (store.memory(user="guest"), store.memory(user="ana", agent="support")):
        with pytest.raises(wellkept.Forbidden, match="writer"):
            memory.research.prepare("Orvane", "orvane.example")
        with pytest.raises(wellkept.NotFound):
            memory.research.report(run.id)
    with pytest.raises(wellkept.Forbidden):
        store.memory(user="ana", read_only=True).research.prepare("Orvane", "orvane.example")
    store.admin.create_workspace("sales")
    with pytest.raises(wellkept.NotFound):
        store.owner(workspace="sales").research.report(run.id)


@pytest.mark.parametrize(("answer", "runs"), [("y\n", 1), ("\n", 0)])
def test_the_command_shows_the_disclosure_and_asks(store, location, tmp_path, answer, runs):
    (tmp_path / FILE.name).write_bytes(FILE.data)
    arguments = ["--store", location, "research", "run", "Orvane", "orvane.example", "--file", tmp_path / FILE.name]
    done = CliRunner().invoke(app, list(map(str, arguments)), input=answer, env={"WELLKEPT_ENCODER": "none"})
    assert "The file people.md is read" in done.stderr and (LEADS in " ".join(done.stdout.split())) == bool(runs)
    assert len(store.owner().research.history()) == runs


def test_the_provider_needs_its_own_approval(model_store, server):
    owner = model_store.owner()
    owner.learning.activate_worker()
    settings = owner.research.settings()
    assert not settings.approved and "not approved" in settings.obstacle
    with pytest.raises(wellkept.Forbidden, match="not approved"):
        owner.research.prepare("Orvane", "orvane.example")
    with pytest.raises(wellkept.Forbidden, match="administrator"):
        member(model_store, role="manager").research.approve_provider(settings.provider)
    with pytest.raises(wellkept.Conflict):
        owner.research.approve_provider("openai:scripted at elsewhere.example")
    owner.research.approve_provider(settings.provider)
    assert owner.research.settings().obstacle is None


def test_the_disclosure_names_the_provider_and_what_it_gets_before_anything_is_sent(model_store, server, site):
    disclosure = ready(model_store).research.prepare("Orvane", "orvane.example", context=PRIVATE, files=[FILE])
    model_store.wait()
    receives = next(each for each in disclosure.statements if "receives" in each)
    assert server.url.removeprefix("http://") in receives and "private context" in receives and "files" in receives
    assert any("people.md" in each for each in disclosure.statements) and server.requests == site.requested == []


def test_a_confirmation_fits_one_person_one_request_and_what_was_shown(store):
    owner, ana = ready(store, "ask"), member(store)
    replaced = owner.research.prepare("Orvane", "orvane.example", files=[FILE])
    shown = owner.research.prepare("Orvane", "orvane.example")
    with pytest.raises(wellkept.Conflict):
        owner.research.start(shown.id, replaced.confirmation)
    for memory, disclosure in ((ana, shown), (owner, replaced)):
        with pytest.raises(wellkept.NotFound):
            memory.research.start(disclosure.id, disclosure.confirmation)
    ready(store, "full")
    with pytest.raises(wellkept.Conflict, match="read it"):
        owner.research.start(shown.id, shown.confirmation)
    assert owner.research.history() == []


def test_a_worker_with_another_provider_sends_nothing(model_store, server, location):
    run = start(ready(model_store), context=PRIVATE)
    with wellkept.open(location, worker=False, encoder="none", **server.settings("anthropic")) as other:
        other.wait()
    assert "confirmed" in model_store.owner().research.status(run.id).problem and server.requests == []


def test_what_was_confirmed_as_extractive_never_reaches_a_model(store, model_store, server):
    run = start(store.owner())
    model_store.wait()
    assert store.owner().research.status(run.id).state == "done" and server.requests == []


def test_withdrawing_the_approval_stops_a_run(model_store, server):
    owner = ready(model_store)
    server.script(lambda _: owner.research.revoke_provider() or {"facts": [found(BUILDS)]}, when='"facts"')
    assert "no longer approved" in research(model_store).run.problem
    assert len(server.requests) == 1 and shared_facts(model_store) == {}


def test_an_unconfirmed_request_expires_with_its_files(store, monkeypatch):
    store.owner().research.prepare("Orvane", "orvane.example", files=[FILE])
    assert traces_of(store, "Zebrafinch")
    monkeypatch.setattr("wellkept.storage.jobs.now", lambda: now() + timedelta(hours=25))
    store.wait()
    assert traces_of(store, "Zebrafinch") == []


@pytest.mark.parametrize(
    ("files", "error", "cause"),
    [
        ([FILE] * 6, wellkept.LimitExceeded, "up to 5 files"),
        ([Attachment("big.txt", b"a" * (10 * 2**20 + 1))], wellkept.LimitExceeded, "big.txt has 10,485,761 bytes"),
        ([Attachment("deck.pptx", b"PK")], wellkept.Invalid, "deck.pptx is not a PDF"),
        ([FILE, Attachment("broken.pdf", b"no")], wellkept.Invalid, "broken.pdf: The file is damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_nothing_is_kept(store, files, error, cause):
    with pytest.raises(error, match=cause):
        store.owner().research.prepare("Orvane", "orvane.example", files=files)
    assert traces_of(store, "Zebrafinch") == []


def test_pdfs_and_text_files_are_read_however_they_were_wrapped_and_saved(store):
    long = "Orvane supplies refrigerated tanks and spare parts to farming cooperatives in Flanders and Wallonia."
    wrapped = "Our head office is\r\nlocated in Liège, by the river.\r\n".encode("utf-16")
    files = [Attachment("a.pdf", typeset(f"#set page(width: 10cm)\n{long}")), Attachment("C:\\b.TXT", wrapped)]
    cited = {finding.source: finding.quote for finding in research(store, files=files).findings}
    assert (cited["a.pdf"], cited["b.TXT"]) == (long, "Our head office is located in Liège, by the river.")


def test_a_long_file_is_read_for_what_bears_on_the_company_and_says_so(store):
    text = "".join(f"Row {number} of the appendix is blank.\n" for number in range(8_000)) + LEADS
    report = research(store, files=[Attachment("long.txt", text.encode())])
    assert LEADS in quotes(report) and "It is long" in report.sources[-1].notice


def test_earlier_files_are_reused_only_on_request_and_only_by_their_owner(store):
    research(store, files=[FILE])
    assert LEADS not in quotes(research(store))
    assert LEADS not in quotes(research(store, member(store), reuse_files=True))
    assert LEADS in quotes(research(store, reuse_files=True))
    newer = Attachment("people.md", b"Pavo Lind is the finance director of Orvane.")
    assert LEADS not in quotes(research(store, files=[newer], reuse_files=True))


def test_the_private_context_reaches_the_model_and_is_never_published(model_store, server):
    ready(model_store)
    leaks = [found(PRIVATE), found(BUILDS, "Orvane builds cold stores for Brennick dairies.", topic="Brennick")]
    server.script({"facts": leaks}, when='"facts"')
    server.script(lambda request: {"questions": ["Who audits it?", request.text[-200:]]}, when='"questions"')
    report = research(model_store, context=f"{PRIVATE} DB_PASSWORD=tulip-harbor-91")
    assert server.asked(PRIVATE) and not server.asked("tulip") and traces_of(model_store, "tulip") == []
    assert list(shared_facts(model_store)) == [BUILDS] and "Who audits it?" in report.open_questions
    assert [place for place in traces_of(model_store, "Brennick") if "." not in place] == ["study_inputs"]


def test_a_run_shows_that_it_is_running_and_a_cancelled_one_publishes_nothing(model_store, server):
    owner, states = ready(model_store), []
    run = start(owner)

    def cancel(_):
        states.extend([owner.research.status(run.id).state, owner.research.cancel(run.id).state])
        return {"questions": []}

    server.script({"facts": [found(BUILDS)]}, when='"facts"')
    server.script(cancel, when='"questions"')
    model_store.wait()
    assert states == ["running", "cancelled"] and shared_facts(model_store) == {}
    with pytest.raises(wellkept.Conflict, match="ended"):
        owner.research.cancel(run.id)
    with pytest.raises(wellkept.Conflict, match="cancelled"):
        owner.research.pdf(run.id)


def test_a_run_is_cancelled_by_its_starter_or_a_manager(store):
    run = start(member(store))
    with pytest.raises(wellkept.Forbidden, match="manager"):
        member(store, "ben").research.cancel(run.id)
    assert store.memory(user="ana").research.cancel(run.id).state == "cancelled"


def test_a_failed_run_leaves_the_earlier_knowledge_and_its_run_active(model_store, server):
    owner = ready(model_store)
    server.script({"facts": [found(BUILDS)]}, when='"facts"')
    research(model_store)
    research(model_store)
    before = shared_facts(model_store)
    server.script({"facts": [found(FOUNDED)]}, when='"facts"')
    server.script(Refusal(401), when='"questions"')
    research(model_store)
    history = [(run.state, run.active) for run in owner.research.history()]
    assert history == [("failed", False), ("done", True), ("done", False)] and shared_facts(model_store) == before
    assert len(owner.research.history(cursor=owner.research.history(limit=2).cursor)) == 1


def test_files_are_still_read_when_the_website_is_down(store, site):
    site.pages["/"] = Answer(status=500)
    report = research(store, files=[FILE])
    assert quotes(report) == {LEADS} and "500" in report.sources[0].problem
    assert research(store).run.state == "failed"


@pytest.mark.parametrize("agent", [None, "support"])
def test_a_correction_stands_when_research_finds_the_old_statement_again(store, agent):
    research(store)
    corrector = store.memory(user="ana", agent=agent, scope="workspace")
    fact = corrector.correct(shared_facts(store)[BUILDS].id, "Orvane builds cold stores for breweries.")
    (again,) = [finding for finding in research(store).findings if finding.quote == BUILDS]
    assert (again.outcome, again.fact) == ("corrected", fact.id) and BUILDS not in shared_facts(store)
    assert store.owner().proposals.count() == 0


def test_a_new_value_for_a_corrected_fact_is_only_proposed(store, site):
    site.pages["/"] = page("The Orvane plan costs 90 euros per month.")
    (first,) = research(store).findings
    store.owner().correct(first.fact, "The Orvane plan costs 80 euros per month.", space="workspace")
    site.pages["/"] = page("The Orvane plan costs 95 euros per month.")
    assert research(store).findings[0].outcome == "proposed" and "80" in store.owner().get(first.fact).text


def test_a_model_replaces_an_earlier_finding_and_a_later_correction_of_it_stands(model_store, server, site):
    owner, moved = ready(model_store), "Orvane builds cold stores for breweries only."
    server.script({"facts": [found(BUILDS)]}, when='"facts"')
    (first,) = research(model_store).findings
    site.pages["/"] = page(moved)
    server.script({"facts": [found(moved, replaces="k1")]}, {"facts": [found(moved)]}, when='"facts"')
    assert research(model_store).findings[0].fact == first.fact and owner.get(first.fact).text == moved
    owner.correct(first.fact, "Orvane builds saunas.", space="workspace")
    assert research(model_store).findings[0].outcome == "corrected"
    assert list(shared_facts(model_store)) == ["Orvane builds saunas."]


def test_a_report_cites_what_a_person_had_saved_already(store):
    saved = store.owner().save(BUILDS, space="workspace")
    assert ("known", saved.id) in [(finding.outcome, finding.fact) for finding in research(store).findings]


def test_erasing_a_fact_takes_it_out_of_the_reports(store):
    run = research(store).run
    store.owner().erase(shared_facts(store)[BUILDS].id, space="workspace")
    store.wait()
    assert traces_of(store, "dairies") == [] and quotes(store.owner().research.report(run.id)) == {FOUNDED, BELIEVES}


def test_a_manager_deletes_a_report_with_its_inputs_and_hears_what_remains(store):
    ana = member(store)
    run = research(store, ana, context=PRIVATE, files=[FILE]).run
    with pytest.raises(wellkept.Forbidden, match="manager"):
        ana.research.delete(run.id)
    deletion = member(store, "mia", "manager").research.delete(run.id)
    store.wait()
    assert deletion.status == "deleted" and "facts stay" in deletion.remains[0]
    assert set(deletion.facts) == {fact.id for fact in shared_facts(store).values()}
    assert traces_of(store, "Brennick") == traces_of(store, "Zebrafinch") == ana.research.history() == []


@pytest.mark.parametrize(
    ("keep", "reason"),
    [
        (lambda admin: admin.set_retention(space="workspace", keep_days=30), "retention rule"),
        (lambda admin: admin.hold("Audit", space="workspace"), "legal hold"),
        (lambda admin: admin.hold("Audit", user="ana"), "legal hold"),
    ],
)
def test_retention_and_holds_block_deletion(store, keep, reason):
    report = research(store, member(store))
    keep(store.admin)
    deletion = store.owner().research.delete(report.run.id)
    assert deletion.status == "blocked" and reason in deletion.blocked[0].reason
    assert store.owner().research.report(report.run.id) == report


def test_erasing_a_person_takes_their_files_and_context_and_ends_their_run(store):
    ana = member(store)
    research(store, ana, context=PRIVATE, files=[FILE])
    start(ana, reuse_files=True)
    store.admin.erase_person("ana", confirm=True)
    store.wait()
    assert traces_of(store, "Brennick") == traces_of(store, "Zebrafinch") == []
    history = store.owner().research.history()
    assert [(run.state, run.started_by) for run in history] == [("failed", None), ("done", None)]


def test_reports_and_files_survive_backup_and_restore(store, tmp_path):
    report = research(store, files=[FILE])
    store.backup(tmp_path / "backup")
    with wellkept.open(tmp_path / "restored.db", worker=False, encoder="none") as restored:
        restored.restore(tmp_path / "backup")
        assert restored.owner().research.report(report.run.id) == report
        assert LEADS in quotes(research(restored, reuse_files=True))


def test_text_stays_text_in_the_pdf(store):
    name = 'Orvane #read("x") $a$ *b* ] \\'
    report = research(store, name=name, focus="#panic()", context=PRIVATE)
    text = pdf_text(store.owner().research.pdf(report.run.id))
    assert all(part in text for part in (name, "#panic()", "extractive", "https://orvane.example/about", "Completed"))
    assert "Open questions" in text and "Brennick" not in text


def test_the_pdf_never_draws_a_box_for_a_missing_character(store, monkeypatch):
    import typst

    compile_with = typst.compile
    monkeypatch.setattr(typst, "compile", lambda *a, **k: compile_with(*a, **k, ignore_system_fonts=True))
    assert "Orvane [U+4ED3]" in pdf_text(store.owner().research.pdf(research(store, name="Orvane 仓").run.id))
    with pytest.raises(wellkept.Unavailable, match="font"):
        store.owner().research.pdf(research(store, name="仓 库 周 五 用 盘 点 冷 藏 设 备").run.id)


def test_without_the_extra_the_error_names_it(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(wellkept.Unavailable, match=r"wellkept\[pdf\]"):
        store.owner().research.pdf(research(store).run.id)


def test_a_rule_that_deletes_old_documents_deletes_old_reports(store, monkeypatch):
    research(store, context=PRIVATE)
    monkeypatch.setattr(retention_rules, "now", lambda: now() + timedelta(days=31))
    store.admin.set_retention(kind="conversation", delete_days=30)
    store.wait()
    assert store.owner().research.history()
    store.admin.set_retention(space="workspace", kind="document", delete_days=30)
    store.wait()
    assert store.owner().research.history() == traces_of(store, "Brennick") == []


def test_a_restore_over_the_store_brings_back_no_deleted_report(store, tmp_path):
    run = research(store, context=PRIVATE, files=[FILE]).run
    store.backup(tmp_path / "backup")
    store.owner().research.delete(run.id)
    store.restore(tmp_path / "backup", replace=True)
    store.wait()
    assert store.owner().research.history() == traces_of(store, "Brennick") == []
