"""Prints results, for people or as JSON."""

import json
import re
import sys
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import singledispatch
from typing import Any

from pydantic_core import to_jsonable_python

from wellkept.types.documents import Document, Excerpt
from wellkept.types.records import Context, Entry, Hit, Listed, Note, Receipt, Revision
from wellkept.types.sources import Linked, SyncCounts
from wellkept.types.text import one_line
from wellkept.types.transfers import Transfer

# Stored text must not be able to drive a terminal.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def show(result: Any, *, as_json: bool) -> None:
    """Data goes to standard output, and remarks on it to standard error."""
    if as_json:
        print(json.dumps(to_jsonable_python(result, bytes_mode="base64"), indent=2))
    elif isinstance(result, bytes):
        sys.stdout.buffer.write(result)
    elif isinstance(result, Note) and not sys.stdout.isatty():
        sys.stdout.write(result.text)
    elif isinstance(result, list) and not result:
        print("Nothing found.", file=sys.stderr)
    else:
        print(_CONTROL.sub("\ufffd", describe(result)))
    if degraded := getattr(result, "degraded", None):
        print(degraded, file=sys.stderr)
    if cursor := getattr(result, "cursor", None):
        print(f"There are more. Go on with --cursor {cursor}", file=sys.stderr)


@singledispatch
def describe(result: Any) -> str:
    if result is None:
        return "Done."
    if isinstance(result, datetime):
        return f"{result:%Y-%m-%d %H:%M}"
    if isinstance(result, list):
        parts = [describe(item) for item in result]
        return ("\n\n" if any("\n" in part for part in parts) else "\n").join(parts)
    if is_dataclass(result):
        result = {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, dict):
        return "\n".join(_field(str(name), value) for name, value in result.items() if value not in (None, [], {}))
    return str(result)


@describe.register
def _(result: Note | Context) -> str:
    return result.text


@describe.register
def _(hit: Hit) -> str:
    page = hit.citation and hit.citation.page and f"page {hit.citation.page}"
    about = _joined(hit.path or f"{hit.kind} in @{hit.space}", page, hit.speaker, f"{hit.at:%Y-%m-%d}", hit.id)
    why = hit.explanation and ", ".join(f"{name} {part:+.2f}" for name, part in hit.explanation.items() if part)
    return f"{one_line(hit.text, 400)}\n  {about}" + (f"\n  {why}" if why else "")


@describe.register
def _(receipt: Receipt) -> str:
    subject = receipt.path if receipt.path and receipt.kind != "fact" else one_line(receipt.statement, 200)
    lines = [f"{receipt.outcome.capitalize()} in @{receipt.space}: {subject}"]
    lines += [
        f"  {_joined(receipt.id, f'version {receipt.version}', receipt.proposal and f'proposal {receipt.proposal}')}"
    ]
    lines += [f"  {notice}" for notice in receipt.notices]
    return "\n".join([*lines, *(f"  Similar: {one_line(hit.text, 200)} ({hit.id})" for hit in receipt.similar)])


@describe.register
def _(entry: Entry) -> str:
    status = entry.status != "active" and entry.status
    about = _joined(entry.path or f"{entry.kind} in @{entry.space}", status, f"version {entry.version}", entry.id)
    return f"{entry.description or one_line(entry.text, 4_000)}\n  {about}"


@describe.register
def _(revision: Revision) -> str:
    about = _joined(
        f"Version {revision.version}", revision.action, revision.agent or revision.author, describe(revision.created_at)
    )
    return f"{about}\n  {one_line(revision.text, 400)}"


@describe.register
def _(item: Listed) -> str:
    return _joined(item.path, item.notes and f"{item.notes:,} note{'s' * (item.notes > 1)}", item.description)


@describe.register
def _(report: Transfer) -> str:
    lines = [f"Renamed {old} to {new}" for old, new in report.renamed.items()]
    lines += [f"Skipped {each.path}: {each.reason}" for each in report.skipped]
    counts = f"{report.created:,} created, {report.updated:,} updated, {report.unchanged:,} unchanged"
    proposed = f", {report.proposed:,} waiting for review" if report.proposed else ""
    return "\n".join([*lines, f"{counts}{proposed}, {len(report.skipped):,} skipped."])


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


def _field(name: str, value: Any) -> str:
    text, label = describe(value), name.replace("_", " ")
    nested = "\n" in text or isinstance(value, dict)
    return f"{label}:\n  " + text.replace("\n", "\n  ") if nested else f"{label}: {text}"


def _joined(*parts: Any) -> str:
    return " · ".join(part for part in parts if part)
