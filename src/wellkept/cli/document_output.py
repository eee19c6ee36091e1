"""How documents, sources and linked folders are printed for people."""

from wellkept.cli.output import describe
from wellkept.types.documents import Document, Excerpt
from wellkept.types.sources import Linked, SyncCounts


@describe.register
def _(excerpt: Excerpt) -> str:
    return excerpt.text


@describe.register
def _(document: Document) -> str:
    size = f"{document.pages:,} pages" if document.pages else f"{document.length:,} characters"
    return f"{document.path} · {size} · version {document.version} · {document.id}"


@describe.register
def _(counts: SyncCounts) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in vars(counts).items() if count) or "no changes"


@describe.register
def _(report: Linked) -> str:
    lines = [f"Both sides edited {file}. The store's text is in {copy}" for file, copy in report.conflicts.items()]
    lines += [f"Skipped {each.path}: {each.reason}" for each in report.skipped]
    return "\n".join([*lines, f"Notes: {describe(report.notes)}. Files: {describe(report.files)}."])
