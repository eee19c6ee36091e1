"""The jobs that close an idle segment, and that summarize a closed one and learn from it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access.actor import Actor
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller, Core
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.history import segments
from wellkept.entries.history.conversations import SOURCE, recorder_of
from wellkept.entries.writing.write import write
from wellkept.learning import cues, extractive, methods, modelled, models, summaries
from wellkept.learning.destinations import Destination, Destinations, destinations
from wellkept.learning.filing import file_statements, related_facts
from wellkept.learning.statements import Said, Statement
from wellkept.learning.transcript import read_segment
from wellkept.storage.jobs import Job, Later
from wellkept.types.errors import Error, Forbidden, NotFound, Unavailable
from wellkept.types.ids import now
from wellkept.types.records import Receipt, Source

_TASK = (
    "List the lasting facts that people state in this conversation: preferences, facts about themselves, decisions, "
    "how things are done, and lessons. Leave out greetings, questions, one-off requests, moods, guesses, general "
    "knowledge, figures that change daily, and all that the assistant says. Most sentences are not lasting: of "
    "'Hi, the printer is jammed. I take my tea black. Can you resend the file? Looks good.', only the tea is. "
)
_USUAL, _ATTENTIVE = "When in doubt, leave it out.", "Pay extra attention: keep whatever could be of use again."
_KNOWN_FACTS = 20
_SEARCHES = 40


def idle_job(core: Core, job: Job) -> None:
    with core.database.write() as conn:
        conversation = segments.lock(conn, job.org_id, job.subject)
        segment = conversation and segments.latest(conn, conversation)
        if segment is not None and segment.state == "open" and not segment.imported:
            wait = (segments.idle_until(conn, segment) - now()).total_seconds()
            if wait > 0:
                raise Later("Waiting for the conversation to go quiet.", wait)
            segments.update(conn, conversation, segment.number, state="waiting")
            segments.advance(conn, conversation)
        job.finish(conn)


def segment_job(core: Core, job: Job) -> None:
    with core.database.read() as conn:
        conversation = segments.conversation_row(conn, job.org_id, job.subject)
        segment = conversation and segments.numbered(conn, conversation, job.payload["segment"])
    if segment is None:
        return
    work = _Work(core, job, conversation, segment)
    try:
        work.finish(work.run())
    except (Forbidden, NotFound) as refusal:
        work.finish(str(refusal))
    except Error as error:
        # One segment that the model can't manage must not hold up the rest. An outage would fail them all.
        if not isinstance(error, Unavailable):
            with core.database.write() as conn:
                if segments.lock(conn, job.org_id, job.subject):
                    segments.advance(conn, conversation, failing=job.id)
        raise


class _Work:
    """Each write can be repeated with no further effect, and first checks that nothing it relied on has changed."""

    def __init__(self, core: Core, job: Job, conversation: Any, segment: Any) -> None:
        self._core, self._job, self._conversation, self._segment = core, job, conversation, segment
        self._recorder = self._acting(recorder_of(conversation))
        self._summarized = False

    def run(self) -> str | None:
        """Returns what was left unlearned, and why."""
        if self._conversation.scope == "off" or not self._recorder.view().memory_on:
            raise Forbidden("Memory is off in this conversation, so it is neither summarized nor learned from.")
        model = models.configured(self._core)
        if self._segment.needs_summary:
            self._summarize(model)
        return self._learn(model) if self._segment.needs_learning else self._segment.detail

    def finish(self, detail: str | None) -> None:
        with self._core.database.write() as conn:
            conversation = segments.lock(conn, self._job.org_id, self._job.subject)
            self._job.finish(conn)
            if conversation is None:
                return
            number = self._segment.number
            current = segments.numbered(conn, self._conversation, number)
            # Something in its summary may have been forgotten meanwhile.
            again = (
                current is not None and current.needs_summary and (self._summarized or not self._segment.needs_summary)
            )
            values = {"state": "waiting" if again else "done", "needs_summary": again, "needs_learning": False}
            segments.update(conn, self._conversation, number, detail=detail, **values)
            segments.advance(conn, self._conversation)

    def _summarize(self, model: models.Model | None) -> None:
        def reread(conn: Connection) -> list[Said]:
            return read_segment(conn, self._recorder_view(conn), self._segment)

        def check() -> None:
            with self._core.database.read() as conn:
                _expect(reread(conn), material)

        with self._recorder.reading() as (conn, _):
            material = reread(conn)
        text = summaries.by_model(model, self._job.org_id, material, check) if model else summaries.extractive(material)
        metadata = {"method": models.method(self._core.settings)}
        content = Content(text, f"segment-{self._segment.number}", metadata=metadata, at=self._segment.last_at)

        def plan(conn: Connection, view: View) -> list[Change]:
            identity = identity_of("summary", view.history.id, content, self._conversation.id) or ""
            held = read.by_identity(conn, view, [identity]).get(identity)
            base = held and read.to_base(view, held)
            if not text:
                return [Change.to(base, "archive")] if base else []
            return [Change("summary", view.history, content, base, conversation_id=self._conversation.id)]

        def note(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            self._hold(conn)
            _expect(reread(conn), material)
            summary_id = receipts[0].id if receipts else None
            segments.update(conn, self._conversation, self._segment.number, needs_summary=False, summary_id=summary_id)

        write(self._recorder, plan, then=note)
        self._summarized = True

    def _learn(self, model: models.Model | None) -> str | None:
        with self._recorder.reading() as (conn, _):
            first = places, material = self._permitted(conn)

        def known(part: Sequence[Said]) -> Mapping[str, str]:
            with self._core.database.read() as conn:
                _expect(self._permitted(conn), first)
            return self._known(places, part)

        def confirm(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            self._hold(conn)
            _expect(self._permitted(conn), first)

        attentive = self._conversation.attentive
        if model is None:
            found = extractive.extract(self._core, material, attentive=attentive)
        else:
            task = _TASK + (_ATTENTIVE if attentive else _USUAL)
            found = modelled.extract(model, self._job.org_id, "learning", task, material, known)
        method = models.method(self._core.settings)
        for place, statements in _sorted_into(places, found).items():
            caller = self._acting(place.actor)
            filed = file_statements(caller, statements, method, propose=place.propose, then=confirm)
            if place.skills:
                methods.propose_recurring(caller, filed.repeats, method, propose=place.propose, then=confirm)
        ours = [each for each in found if each.folder != "preferences" and cues.OURS.search(each.quote.lower())]
        if places.wider is not None and ours:
            file_statements(self._acting(places.wider), ours, method, share=True, then=confirm)
        return places.remark

    def _permitted(self, conn: Connection) -> tuple[Destinations, list[Said]]:
        conversation, view = (
            segments.conversation_row(conn, self._job.org_id, self._job.subject),
            self._recorder_view(conn),
        )
        if conversation is None:
            raise NotFound("The conversation was erased.")
        places = destinations(conn, self._core, view, conversation, self._segment)
        return places, read_segment(conn, view, self._segment, places.since)

    def _known(self, places: Destinations, part: Sequence[Said]) -> dict[str, str]:
        texts = [said.text for said in part if said.quotable and said.text.strip()][-_SEARCHES:]
        callers = [self._acting(place.actor) for place in {places.private, places.rest} if place]
        hits = [hit for caller in callers for text in texts for hit in related_facts(caller, text, 3)]
        return {hit.id: hit.text for hit in sorted(hits, key=lambda hit: -hit.score)[:_KNOWN_FACTS]}

    def _hold(self, conn: Connection) -> None:
        """Refuses the write unless this job is still ours, and keeps the conversation as it is until the commit."""
        segments.lock(conn, self._job.org_id, self._job.subject)
        self._job.renew(conn)

    def _recorder_view(self, conn: Connection) -> View:
        return self._core.views.current(conn, self._recorder.actor)

    def _acting(self, actor: Actor) -> Caller:
        return Caller(self._core, actor, "learning", Source(SOURCE, self._conversation.id))


def _sorted_into(places: Destinations, found: Sequence[Statement]) -> dict[Destination, list[Statement]]:
    piles: dict[Destination, list[Statement]] = {}
    for statement in found:
        said, personal = statement.said, statement.folder == "preferences"
        place = places.private if personal else places.rest
        if place is None or (personal and said.third_party):
            continue
        if said.third_party and said.speaker not in statement.text:
            statement = replace(statement, text=f"{said.speaker}: {statement.text}")
        piles.setdefault(place, []).append(statement)
    return piles


def _expect(current: object, earlier: object) -> None:
    if current != earlier:
        raise Later("Starting again, because the conversation or the rights to it changed.", 0)
