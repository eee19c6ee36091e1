"""The files and the private context that a person supplies. Only their text is kept, with secrets masked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, and_, or_, select

from wellkept.access.view import View
from wellkept.entries.writing.secrets import mask_secrets, masked_notice, refuse_secrets
from wellkept.learning.company.finding import most_telling
from wellkept.sources.extraction import extract
from wellkept.storage.schema.company import studies, study_inputs
from wellkept.types.company import Attachment
from wellkept.types.errors import Invalid, LimitExceeded
from wellkept.types.limits import MIB, Limits
from wellkept.types.text import check_text, one_line

FILES = 5
FILE_BYTES = 10 * MIB
FILE_CHARACTERS = 100_000
REUSED = 10

_SUFFIXES = (".pdf", ".txt", ".text", ".md", ".markdown")
_OWN_LINE = re.compile(r"[-*•#>|]|\d{1,3}[.)] ")


@dataclass(frozen=True)
class Input:
    name: str | None
    """None for the private context."""
    text: str
    notice: str | None


def read_context(context: str) -> list[Input]:
    text, masked = mask_secrets(context.strip())
    return [Input(None, text, " ".join(masked_notice(masked)) or None)] if text else []


def read_files(files: Sequence[Attachment], about: str, limits: Limits) -> list[Input]:
    """Call this with no transaction open. Every size is checked before any file is parsed."""
    if len(files) > FILES:
        raise LimitExceeded(f"Research takes up to {FILES} files, and this is {len(files)}. Leave some out.")
    names = [_checked_name(file) for file in files]
    return [_read(name, file.data, about, limits) for name, file in zip(names, files, strict=True)]


def earlier_files(conn: Connection, view: View, new: Sequence[Input]) -> list[str]:
    """The ids of this person's latest files. Of two with the same name or text, the newer one counts."""
    confirmed = and_(studies.c.org_id == study_inputs.c.org_id, studies.c.id == study_inputs.c.study_id)
    theirs = (
        select(study_inputs)
        .filter_by(org_id=view.org_id, space_id=view.workspace.id, person_id=view.person_id)
        .join(studies, confirmed)
        .where(studies.c.state != "draft", study_inputs.c.name.is_not(None))
        .order_by(studies.c.started_at.desc(), study_inputs.c.id)
    )
    taken, found = {mark for each in new for mark in (each.name, each.text)}, []
    for row in conn.execute(theirs.limit(10 * REUSED)):
        if taken.isdisjoint((row.name, row.text)):
            found.append(row.id)
        taken |= {row.name, row.text}
    return found[:REUSED]


def of_study(conn: Connection, study: Any) -> Sequence[Any]:
    """Its own and those it reuses, as far as they still exist."""
    used = or_(study_inputs.c.study_id == study.id, study_inputs.c.id.in_(study.reused or []))
    found = select(study_inputs).where(study_inputs.c.org_id == study.org_id, used)
    return conn.execute(found.order_by(study_inputs.c.id)).all()


def _checked_name(file: Attachment) -> str:
    check_text(file.name, "file name")
    refuse_secrets(file.name, "file name")
    name = re.split(r"[/\\]", file.name)[-1].strip()
    shown = one_line(name, 200)
    if not name.lower().endswith(_SUFFIXES):
        raise Invalid(f"{shown or 'A file with no name'} is not a PDF, text or Markdown file. Save it as one of those.")
    if len(file.data) > FILE_BYTES:
        raise LimitExceeded(f"{shown} has {len(file.data):,} bytes, and the limit is {FILE_BYTES:,}. Split it.")
    return shown


def _read(name: str, data: bytes, about: str, limits: Limits) -> Input:
    try:
        found = extract(data, name, limits)
    except (Invalid, LimitExceeded) as error:
        raise type(error)(f"{name}: {error}") from None
    whole, masked = mask_secrets(found.text)
    whole = _unwrapped(whole)
    text = most_telling(whole, FILE_CHARACTERS, about)
    notices = [*found.notices, *masked_notice(masked)]
    if text != whole:
        notices.append(f"It is long, so {len(text):,} of its {len(whole):,} characters are read.")
    return Input(name, text, " ".join(notices) or None)


def _unwrapped(text: str) -> str:
    """PDFs and many text files break a sentence wherever the line is full."""
    lines = [line.strip() for line in text.strip().splitlines()]
    lengths = sorted(len(line) for line in lines if line)
    full = max(25, 0.7 * lengths[len(lengths) * 9 // 10])
    parts = []
    for line, following in pairwise([*lines, ""]):
        unfinished = line and following and line[0] not in "#|" and line[-1] not in ".!?:。"
        runs_on = unfinished and not _OWN_LINE.match(following) and (len(line) >= full or following[0].islower())
        parts += [line, " " if runs_on else "\n"]
    return "".join(parts[:-1])
