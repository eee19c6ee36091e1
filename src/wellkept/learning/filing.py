"""Files statements as keyed facts under topic notes, without repeating, or overwriting, what is there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.markdown import notes
from wellkept.entries.wording import content_terms, term_sequence, with_letters_tied
from wellkept.entries.writing import blocks
from wellkept.entries.writing.secrets import mask_secrets
from wellkept.entries.writing.write import Step, write
from wellkept.learning import cues
from wellkept.learning.keys import keys_for, names_another, without_asides
from wellkept.learning.statements import Folder, Statement
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.errors import Conflict
from wellkept.types.ids import now
from wellkept.types.records import Hit, Receipt
from wellkept.types.text import fold

_PURPOSES: dict[Folder, str] = {
    "preferences": "Preferences",
    "projects": "Project",
    "procedures": "How things are done",
    "lessons": "Lessons learned",
}
_NEIGHBOURS = 5


@dataclass
class Filed:
    receipts: list[Receipt] = field(default_factory=list)
    """Of the facts that were written, proposed or skipped."""
    repeats: list[tuple[Statement, Any]] = field(default_factory=list)
    """Each statement that was known already, with the row of the fact that says it."""


def file_statements(
    caller: Caller,
    statements: Sequence[Statement],
    method: str,
    *,
    propose: bool = False,
    share: bool = False,
    then: Step | None = None,
) -> Filed:
    """One write into the caller's home space. `then` runs in its transaction even if there is nothing to file.

    With `share`, each proposal waits for the caller's own person, and no note is made for it.
    """
    limit = caller.view().limits.fact
    usable = [
        each for each in statements if len(each.text) <= limit and not mask_secrets(f"{each.text}\n{each.quote}")[1]
    ]
    neighbours = [_similar_facts(caller, each.text) for each in usable]
    filing = _Filing(usable, neighbours, method, propose or share, share)
    written = write(caller, filing.plan_notes, filing.plan_facts, then=then)
    return Filed([receipt for receipt in written.receipts if receipt.kind == "fact"], filing.repeats)


def related_facts(caller: Caller, text: str, limit: int) -> list[Hit]:
    """Those in the home space, which are the ones that learning could update."""
    query = caller.core.searcher.analyse(text)
    with caller.reading() as (conn, view):
        selection = Selection(frozenset({"fact"}), view.home.id)
        return list(caller.core.searcher.search(conn, view, query, selection, limit))


def _similar_facts(caller: Caller, text: str) -> list[Hit]:
    query = caller.core.searcher.analyse(text)
    with caller.reading() as (conn, view):
        return list(caller.core.searcher.similar(conn, view, query, _NEIGHBOURS))


def already_proposed(conn: Connection, view: View, contents: Sequence[Content]) -> set[str]:
    """The digests among these that wait for review in the home space, or were turned down."""
    proposed = (
        select(revisions.c.digest)
        .join(entries, (entries.c.org_id == revisions.c.org_id) & (entries.c.id == revisions.c.entry_id))
        .where(revisions.c.org_id == view.org_id, revisions.c.state != "applied", revisions.c.base_version.is_not(None))
        .where(read.point_lookup(entries.c.space_id == view.home.id))
    )
    digests = [content.digest for content in contents]
    return {found for some in chunks(digests) for found in conn.scalars(proposed.where(revisions.c.digest.in_(some)))}


def slug_of(name: str) -> str:
    return re.sub(r"[\W_]+", "-", fold(name))[:48].strip("-")


@dataclass
class _Filing:
    statements: Sequence[Statement]
    neighbours: Sequence[Sequence[Hit]]
    method: str
    propose: bool
    share: bool
    repeats: list[tuple[Statement, Any]] = field(default_factory=list)

    def plan_notes(self, conn: Connection, view: View) -> list[Change]:
        if self.share:
            return []
        new = [change for change in self._facts(conn, view) if change.base is None]
        hashes = [blocks.hashes(view, "fact", change.content) for change in new]
        blocked = blocks.among(conn, view, view.home.id, {one for each in hashes for one in each})
        wanted = {
            change.content.path or "": change
            for change, each in zip(new, hashes, strict=True)
            if blocked.keys().isdisjoint(each)
        }
        held = _topic_notes(conn, view, list(wanted))
        contents = [_note(path) for path in wanted if path not in held and _is_free(conn, view, path)]
        proposed = already_proposed(conn, view, contents)
        return [
            Change("note", view.home, content, propose=self.propose, source=wanted[content.path or ""].source)
            for content in contents
            if content.digest not in proposed
        ]

    def plan_facts(self, conn: Connection, view: View) -> list[Change]:
        changes = self._facts(conn, view)
        held = _topic_notes(conn, view, [change.content.path or "" for change in changes if change.base is None])
        # A fact whose note was forgotten, or can't be made, is kept unfiled.
        return [
            change
            if change.base
            else replace(change, content=replace(change.content, **held.get(change.content.path or "", {"path": None})))
            for change in changes
        ]

    def _facts(self, conn: Connection, view: View) -> list[Change]:
        planned: dict[str, Change] = {}
        self.repeats = []
        for statement, near in zip(self.statements, self.neighbours, strict=True):
            key, holder = self._key_and_holder(conn, view, statement, planned)
            others = read.by_ids(
                conn, view, [hit.id for hit in near if _says_of_the_same(view, hit.text, statement.text)]
            )
            if holder is not None and _says(holder.text, statement.text):
                planned.pop(key, None)  # They changed their mind, and changed it back.
                self.repeats.append((statement, holder))
            elif others and holder is None:
                self.repeats.append((statement, others[0]))
            elif holder is None or not _is_newer(holder, statement):
                planned[key] = self._change(view, statement, key, holder)
        proposed = already_proposed(conn, view, [change.content for change in planned.values()])
        return [change for change in planned.values() if change.content.digest not in proposed]

    def _key_and_holder(
        self, conn: Connection, view: View, statement: Statement, planned: dict[str, Change]
    ) -> tuple[str, Any | None]:
        text, form = statement.text, statement.quote.lower()
        for row in read.by_ids(conn, view, [statement.replaces] if statement.replaces else []):
            related = content_terms(row.text) & content_terms(text) and not names_another(text, row.text)
            if row.space_id == view.home.id and row.kind == "fact" and related:
                return row.key or row.id, row
        subject, exact = (statement.key,) * 2 if statement.key else _keys(view, statement)
        holders = _by_key(conn, view, [subject, exact])
        earlier = planned[subject].content if subject in planned else holders.get(subject)
        if earlier is not None and not _says(earlier.text, text):
            # Two values in one breath are a list, unless the second is marked as a correction.
            listed = cues.ADDED.search(form) or (subject in planned and not cues.CHANGED.search(form))
            if listed or exact in holders or exact in planned:
                return exact, holders.get(exact)
        return subject, holders.get(subject)

    def _change(self, view: View, statement: Statement, key: str, holder: Any | None) -> Change:
        options: dict[str, Any] = {"evidence": statement.evidence, "source": statement.said.source, "share": self.share}
        # Evidence points to an entry. A page that isn't kept leaves only its quote.
        at, details = statement.said.at, {} if statement.evidence else {"quote": statement.quote}
        if holder is None:
            path = _path_of(statement)
            content = Content(statement.text, key, path, metadata={"method": self.method}, at=at, details=details)
            return Change("fact", view.home, content, propose=self.propose, **options)
        base = read.to_base(view, holder)
        metadata = {**base.content.metadata, "method": self.method}
        content = replace(base.content, text=statement.text, at=at, metadata=metadata, expires=None, details=details)
        # What a person wrote changes only if a person agrees.
        return Change.to(
            base, "save", content, propose=self.propose or holder.origin in ("person", "import"), **options
        )


def _path_of(statement: Statement) -> str:
    topic = slug_of(statement.topic)
    if topic in ("", "memory", "readme", statement.folder) or mask_secrets(statement.topic)[1]:
        topic = "general"
    return f"{statement.folder}/{topic}.md"


def _keys(view: View, statement: Statement) -> tuple[str, str]:
    said, prefix = statement.said, ""
    # "I" and "my" are someone else in each conversation that feeds a shared space.
    if said.third_party:
        prefix = slug_of(said.speaker) + "/"
    elif not view.home.private and said.entry and cues.MINE.search(statement.text.lower()):
        prefix = said.entry[0] + "/"
    subject, exact = keys_for(statement.text)
    return f"learned/{prefix}{exact if statement.stands_alone else subject}", f"learned/{prefix}{exact}"


def _says(known: str, new: str) -> bool:
    """Whether the known text has all of the new one, in the same order: "tea over coffee" is not "coffee over tea"."""
    held, stated = (cues.plain_form(with_letters_tied(text)) for text in (known, new))
    if bool(cues.NEGATED.search(held)) != bool(cues.NEGATED.search(stated)):
        return False
    remaining = iter(term_sequence(held))
    return all(term in remaining for term in term_sequence(without_asides(stated)))


def _says_of_the_same(view: View, known: str, new: str) -> bool:
    """When Ana says "I prefer tea", that is known if Ana prefers tea, and not if Bo does."""
    subjects = {*content_terms(new), *content_terms(f"{view.actor.user or ''} {view.person_name or ''}")}
    return _says(known, new) and subjects.issuperset(term_sequence(known)[:1])


def _is_newer(holder: Any, statement: Statement) -> bool:
    """An old conversation, learned from today, must not undo what has been said or written since."""
    since = holder.at if holder.origin == "learning" and holder.at else holder.updated_at
    return bool(since > (statement.said.at or now()))


def _by_key(conn: Connection, view: View, keys: Sequence[str]) -> dict[str, Any]:
    identities = [identity_of("fact", view.home.id, Content("", key)) or "" for key in keys]
    return {row.key: row for row in read.by_identity(conn, view, identities).values()}


def _topic_notes(conn: Connection, view: View, paths: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Path -> where a fact is filed. A note that still waits for review counts, so that its facts arrive with it."""
    waiting = (
        select(entries.c.id, entries.c.path)
        .join(revisions, read.CURRENT_REVISION)
        .where(entries.c.org_id == view.org_id, entries.c.space_id == view.home.id, entries.c.path_key.in_(set(paths)))
        .where(
            read.point_lookup(entries.c.kind == "note"),
            revisions.c.state == "pending",
            revisions.c.origin == "learning",
        )
    )
    rows = {row.path: row for row in conn.execute(waiting)} | notes.at_paths(conn, view, view.home, paths)
    return {path: {"path": row.path, "parent_id": row.id} for path, row in rows.items()}


def _is_free(conn: Connection, view: View, path: str) -> bool:
    try:
        notes.check_free(conn, view, view.home, [path])
    except Conflict:
        return False
    return True


def _note(path: str) -> Content:
    folder, _, name = path.removesuffix(".md").partition("/")
    title = name.replace("-", " ")
    purpose = next(words for each, words in _PURPOSES.items() if each == folder)
    return notes.content_of(path, f'---\ndescription: "{purpose}: {title}"\n---\n# {title.capitalize()}\n')
