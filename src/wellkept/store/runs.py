"""memory.runs"""

from dataclasses import replace
from typing import Literal

from wellkept.context import compose, runs
from wellkept.entries.caller import Caller
from wellkept.entries.reviewing.traces import Writer
from wellkept.store.entries import Budget
from wellkept.store.memory import Memory
from wellkept.store.operations import Namespace, operation
from wellkept.types.errors import Invalid
from wellkept.types.inputs import Moment, PageSize, Version
from wellkept.types.records import Context
from wellkept.types.results import Page
from wellkept.types.runs import Prompt, Run, RunStatus, Undone, Written


class Runs(Namespace):
    """Pieces of agent work, each with a frozen view."""

    prefix = "runs."

    @operation(writes=True)
    def start(self, task: str | None = None, budget: Budget = 4_000, *, idempotency_key: str | None = None) -> Run:
        """Admit a run: freeze your rights, and references to what its prompt will hold. The task is not kept."""
        return runs.start(self._caller, task, budget)

    def attach(self, run: Run) -> Memory:
        """A handle for this attempt of a run. It is refused once the run is retried or has ended."""
        if not isinstance(run, Run):
            raise Invalid("attach takes the Run that start, retry or get returned, since it names one attempt.")
        binding = self._binding
        if isinstance(binding, Caller):
            return Memory(replace(binding, actor=replace(binding.actor, run=run.id, attempt=run.attempt)))
        return Memory(binding.acting(run=run.id, attempt=run.attempt))

    @operation()
    def prompt(self, id: str) -> Prompt:
        """Compile a run's prompt block from its references. It fails if a text doesn't match its digest."""
        return runs.prompt(self._caller, id)

    @operation(writes=True)
    def retry(self, id: str, *, attempt: Version | None = None) -> Run:
        """Start the next attempt, and refuse the last from now on. With `attempt`, only if that is still current."""
        return runs.retry(self._caller, id, attempt)

    @operation(writes=True)
    def end(
        self,
        id: str,
        status: Literal["succeeded", "failed", "cancelled"] = "succeeded",
        *,
        attempt: Version | None = None,
    ) -> Run:
        """End a run. Only a failed one can be retried afterwards."""
        return runs.end(self._caller, id, status, attempt)

    @operation()
    def get(self, id: str) -> Run:
        """Read a run, with its references."""
        with self._caller.reading() as (conn, view):
            return runs.get(conn, view, id)

    @operation()
    def list(
        self,
        *,
        agent: str | None = None,
        status: RunStatus | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[Run]:
        """List your runs, newest first. Administrators and the workspace's reviewers get everyone's."""
        with self._caller.reading() as (conn, view):
            return runs.listing(conn, view, agent, status, cursor, limit)

    @operation()
    def saw(self, id: str, *, cursor: str | None = None, limit: PageSize = 100) -> Page[Run]:
        """List the runs that were given this entry, in their prompt or later."""
        with self._caller.reading() as (conn, view):
            return runs.that_saw(conn, view, id, cursor, limit)

    @operation()
    def wrote(
        self,
        *,
        run: str | None = None,
        source: str | None = None,
        agent: str | None = None,
        since: Moment | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[Written]:
        """List what a run, a source or an agent wrote or proposed in the places that you read, newest first."""
        return runs.wrote(self._caller, Writer(run, source, agent, since), cursor, limit)

    @operation(writes=True)
    def undo(
        self,
        *,
        run: str | None = None,
        source: str | None = None,
        agent: str | None = None,
        since: Moment | None = None,
    ) -> Undone:
        """Take back all that a run, a source or an agent wrote. What has changed since is skipped, and reported."""
        return runs.undo(self._caller, Writer(run, source, agent, since))

    @operation()
    def preview(
        self, agent: str, task: str | None = None, budget: Budget = 4_000, *, scope: Literal["workspace"] | None = None
    ) -> Context:
        """See the prompt block that an agent would get when working for you, and why. Nothing is recorded."""
        return compose.preview(self._caller, agent, task, budget, scope)
