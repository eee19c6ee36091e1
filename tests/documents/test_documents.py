"""Adding, replacing, citing and listing documents."""

import pytest

import wellkept
from tests.documents.folders import documents_of, fill
from tests.documents.samples import raw_pdf, words
from tests.support.commands import run, run_json
from tests.support.traces import traces_of
from wellkept.sources import uploads

HANDBOOK = "".join(f"# Part {n}\n\n{f'Sentence {n} of the 📦 handbook. ' * 20}\n\n" for n in range(40))


@pytest.mark.remote
def test_a_citation_opens_the_exact_place_even_after_a_new_version(ana):
    ana.documents.add(f"{HANDBOOK}# Refunds\n\nZorblat signs them.".encode(), name="hr/book.md", title="Handbook")
    (hit,) = ana.search("zorblat")
    cited = hit.citation
    assert (hit.path, cited.title, cited.heading) == ("hr/book.md", "Handbook", "Refunds")
    ana.documents.add(b"All new", name="HR/book.md")
    opened = ana.documents.read(hit.id, version=cited.revision, start=cited.start, end=cited.end)
    assert opened.text == hit.text
    assert ana.search("zorblat") == []
    assert ana.documents.read("hr/book.md").title == "Handbook"


@pytest.mark.remote
def test_a_path_is_read_where_the_caller_is(ana, folder):
    fill(folder, {"terms.pdf": raw_pdf([words("One"), words("Two")])})
    receipt = ana.documents.add(folder / "terms.pdf", tags=["legal"])
    assert ana.documents.add(path=str(folder / "terms.pdf")).outcome == "unchanged"
    (listed,) = ana.documents.list()
    assert (listed.id, listed.path, listed.pages, listed.tags) == (receipt.id, "terms.pdf", 2, ["legal"])
    assert ana.documents.read("terms.pdf", page=2).text.strip() == "Two"
    with pytest.raises(wellkept.NotFound, match="from 1 to 2"):
        ana.documents.read("terms.pdf", page=3)
    with pytest.raises(wellkept.NotFound, match="no file at"):
        ana.documents.add(folder / "term.pdf")


@pytest.mark.remote
def test_listing_pages_through_a_folder(ana):
    for name in ("b/2.txt", "b/1.txt", "b/3.txt", "bb/4.txt"):
        ana.documents.add(name.encode(), name=name)
    first = ana.documents.list("b", limit=2)
    rest = ana.documents.list("b", cursor=first.cursor)
    assert ([each.path for each in first + rest], rest.cursor) == (["b/1.txt", "b/2.txt", "b/3.txt"], None)


@pytest.mark.remote
def test_another_users_document_is_not_found(ana, bind):
    receipt, pavo = ana.documents.add(b"Private", name="a.txt"), bind(user="pavo")
    assert pavo.documents.list() == []
    for look in (pavo.documents.read, pavo.documents.progress):
        with pytest.raises(wellkept.NotFound):
            look(receipt.id)
    with pytest.raises(wellkept.Forbidden):
        pavo.documents.add(b"Mine", name="a.txt", space="workspace")


def test_an_agent_cannot_read_an_archived_document(ana, agent):
    receipt = ana.documents.add(data=b"Old terms", name="a.txt")
    ana.archive(receipt.id)
    assert ana.documents.read(receipt.id).text == "Old terms"
    with pytest.raises(wellkept.NotFound):
        agent.documents.read(receipt.id)


def test_a_stale_version_replaces_nothing(ana):
    ana.documents.add(b"One", name="a.txt")
    ana.documents.add(b"Two", name="a.txt", version=1)
    with pytest.raises(wellkept.Conflict):
        ana.documents.add(b"Three", name="a.txt", version=1)


def test_secrets_are_masked_everywhere_and_the_receipt_says_so(store, ana):
    page = b"<title>DB_PASSWORD=tulip-harbor-91</title><p>Use DB_PASSWORD=tulip-harbor-91 to connect"
    receipt = ana.documents.add(page, name="setup.html", title="DB_PASSWORD=tulip-harbor-91")
    assert "Masked before storing: a password." in receipt.notices
    assert "tulip" not in str(receipt) and traces_of(store, "tulip-harbor") == []


@pytest.mark.parametrize(
    "table", [b"host,password\ndb1,tulip-harbor\n", b"setting,value\nDB_PASSWORD,tulip-harbor-91\n"]
)
def test_secrets_in_a_table_are_masked(store, ana, table):
    assert ana.documents.add(table, name="hosts.csv").notices == ["Masked before storing: a password."]
    assert traces_of(store, "tulip-harbor") == []


def test_a_file_past_the_limit_is_refused_without_being_read(me, folder):
    with (folder / "huge.pdf").open("wb") as sparse:
        sparse.truncate(1 << 40)
    with pytest.raises(wellkept.LimitExceeded, match="52,428,800 bytes"):
        me.documents.add(folder / "huge.pdf")


@pytest.mark.parametrize("meanwhile", ["replaced", "erased"])
def test_a_slow_upload_never_lands_over_what_happened_while_it_was_read(me, monkeypatch, meanwhile):
    first = me.documents.add(b"First", name="a.txt")

    def overtaken(*arguments):
        monkeypatch.undo()
        me.documents.add(b"Newest", name="a.txt") if meanwhile == "replaced" else me.erase(first.id)
        return uploads.extract(*arguments)

    monkeypatch.setattr(uploads, "extract", overtaken)
    with pytest.raises(wellkept.Conflict):
        me.documents.add(b"Slow", name="a.txt")
    assert documents_of(me) == ({"a.txt": "Newest"} if meanwhile == "replaced" else {})


def test_a_large_document_is_encoded_in_the_background_and_a_late_job_revives_nothing(location):
    with wellkept.open(location, worker=False) as store:
        me = store.owner()
        parts = "".join(f"# Part {n}\n\nThe zorblat rule number {n} applies.\n\n" for n in range(40))
        me.documents.add(parts.encode(), name="rules.md")
        waiting = me.documents.progress("rules.md")
        assert (waiting.passages, waiting.encoded, waiting.done) == (40, 0, False)
        assert me.search("zorblat")
        me.documents.add(parts.replace("zorblat", "quillon").encode(), name="rules.md")
        store.wait()
        assert me.documents.progress("rules.md").done
        assert {"quillon" in hit.text for hit in me.search("zorblat rule", limit=100)} == {True}


def test_the_command_adds_what_it_can_and_names_what_it_cannot(location, folder):
    fill(folder, {"a/x.txt": "One", "b/x.txt": "Two", "bad.pdf": "Not a PDF", "photo.png": "ignored"})
    quick = {"env": {"WELLKEPT_ENCODER": "none"}}
    assert b"bad.pdf" in run(location, "add", folder, code=2, **quick).stderr
    assert b"replace" in run(location, "add", folder / "a/x.txt", folder / "b/x.txt", code=2, **quick).stderr
    assert run_json(location, "add", "-", "--name", "piped.txt", stdin=b"Three", **quick)["path"] == "piped.txt"
    with wellkept.open(location, worker=False, encoder="none") as store:
        assert documents_of(store.owner()) == {"vault/a/x.txt": "One", "vault/b/x.txt": "Two", "piped.txt": "Three"}
