"""Documents: uploading them, and reading the passage that a search cited."""

from starlette.responses import Response

from wellkept.types import paths
from wellkept.types.errors import Error, Invalid
from wellkept.types.transfers import Transfer
from wellkept.web.provenance import provenance
from wellkept.web.screens.knowledge import with_entries
from wellkept.web.visit import PAGE_SIZE, Screens, Visit
from wellkept.web.wording import count_of

screens = Screens()

_SHOWN = 12_000
_LEAD_IN = 1_500
"""Characters shown before a cited passage."""


@screens.get("/documents")
def listing(visit: Visit) -> Response:
    memory, query = visit.memory, visit.text("q").strip()
    if query:
        found = with_entries(visit, memory.search(query, PAGE_SIZE, kinds=["document"]))
        return visit.page("documents/list.html", query=query, found=found)
    documents = memory.documents.list(cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    progress = {document.id: memory.documents.progress(document.id) for document in documents}
    return visit.page("documents/list.html", query="", documents=documents, progress=progress)


@screens.post("/documents")
def upload(visit: Visit) -> Response:
    if not (files := visit.files("files")):
        raise Invalid("Choose a file to upload.")
    report, notices = Transfer(), []
    for name, data in files.items():
        try:
            receipt = visit.memory.documents.upload(data, f"./{paths.name(name)}", space=visit.optional("space"))
        except Error as error:
            report.skip(name, str(error))
        else:
            report.count(name, receipt.outcome)
            notices += [f"{name}: {notice}" for notice in receipt.notices]
    if report.skipped or notices:
        return visit.outcome("transfer.html", report=report, notices=notices, to="/documents")
    return visit.done(f"{count_of(len(files), 'document')} uploaded.", "/documents")


@screens.get("/documents/{id}")
def show(visit: Visit) -> Response:
    entry, excerpt, parts = visit.entry("document"), None, None
    if entry.status == "active":
        start, end = visit.number("start") or 0, visit.number("end")
        first = max(start - _LEAD_IN, 0) if end else start
        last = max(first + _SHOWN, end or 0)
        excerpt = visit.memory.documents.read(entry.id, version=visit.number("version"), start=first, end=last)
        if end:
            parts = (
                excerpt.text[: start - first],
                excerpt.text[start - first : end - first],
                excerpt.text[end - first :],
            )
    return visit.page(
        "documents/document.html",
        entry=entry,
        excerpt=excerpt,
        cited=parts,
        step=_SHOWN,
        origin=provenance(visit, entry),
    )
