"""A report as a PDF."""

import json
import re
from itertools import groupby
from pathlib import Path
from typing import Any

from wellkept.learning.models import EXTRACTIVE
from wellkept.types.company import Finding, Report
from wellkept.types.errors import Conflict, Unavailable

_TEMPLATE = Path(__file__).with_name("report.typ")
_NO_GLYPH = re.compile(r'the text [`"]+(.+?)["`]+ could not be displayed')
_MOST_SPELLED_OUT = 8
_OUTCOMES = {"proposed": "Proposed for review.", "corrected": "Since corrected in memory; the correction stands."}


def render(report: Report) -> bytes:
    try:
        import typst
    except ImportError:
        raise Unavailable("PDF reports need the pdf extra. Run: pip install 'wellkept[pdf]'") from None
    data = json.dumps(_content(report), ensure_ascii=False)
    for _ in range(_MOST_SPELLED_OUT + 1):
        try:
            # PDF/A refuses a character that no font has, where plain PDF would draw a box.
            return typst.compile(_TEMPLATE, sys_inputs={"report": data}, pdf_standards=["a-2b"])
        except typst.TypstError as error:
            found = _NO_GLYPH.search(str(error))
            if not found or found[1].isascii() or found[1] not in data:
                raise Unavailable(f"The PDF could not be made: {error}. Read the report as text.") from None
            # A stray symbol is spelled out. A whole script needs its font.
            missing = "".join(f"[U+{ord(character):04X}]" for character in found[1])
            data = data.replace(found[1], missing)
    raise Unavailable(
        f"No installed font has some of this report's characters, such as {missing}. "
        "Install one that does, such as Noto, where Wellkept runs."
    )


def _content(report: Report) -> dict[str, Any]:
    run = report.run
    if (done := run.completed_at) is None:
        raise Conflict(f"This run is {run.state}, so it has no report to download.")
    method = (
        "extractive (the sources' own sentences, with no language model)" if run.method == EXTRACTIVE else run.method
    )
    lines = [run.website, f"Completed {done:%Y-%m-%d %H:%M} UTC", f"Method: {method}"]
    sections = {
        topic: [_finding(each) for each in findings]
        for topic, findings in groupby(report.findings, lambda each: each.topic)
    } or {"Findings": [_item("No lasting statement was found.")]}
    sections["Open questions"] = [_item(question) for question in report.open_questions or ["None."]]
    sections["Sources"] = [
        _item(each.title, each.url if each.url != each.title else None, each.problem, each.notice)
        for each in report.sources
    ]
    return {
        "title": _printable(f"Company research: {run.name}"),
        "date": {"year": done.year, "month": done.month, "day": done.day},
        "lines": [_printable(line) for line in lines + [f"Focus: {report.focus}"] * bool(report.focus)],
        "sections": [{"title": title, "items": items} for title, items in sections.items()],
    }


def _finding(found: Finding) -> dict[str, Any]:
    quote = None if found.quote in found.text else f"“{found.quote}”"
    return _item(found.text, quote, found.source, _OUTCOMES.get(found.outcome))


def _item(text: str, *asides: str | None) -> dict[str, Any]:
    return {"text": _printable(text), "asides": [_printable(aside) for aside in asides if aside]}


def _printable(text: str) -> str:
    """PDF/A also refuses control characters and icon fonts' private ones. Joiners shape some scripts, so they stay."""
    return "".join(each for each in " ".join(text.split()) if each.isprintable() or each in "\u200c\u200d")
