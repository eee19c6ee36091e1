"""memory.research"""

from typing import Annotated

from pydantic import Field

from wellkept.access.administration import configure_org
from wellkept.learning.company import studies
from wellkept.learning.research import pdf, reports, requests
from wellkept.store.operations import Namespace, operation
from wellkept.types.company import Attachment, Disclosure, Report, ReportDeletion, ResearchSettings, Study
from wellkept.types.inputs import PageSize
from wellkept.types.results import Page


class Research(Namespace):
    """Company research."""

    prefix = "research."

    @operation()
    def settings(self) -> ResearchSettings:
        """Show the provider, whether it is approved for research, and what stands in the way of a run."""
        with self._caller.reading() as (conn, view):
            return requests.settings(conn, self._caller.core, view)

    @operation(writes=True)
    def approve_provider(self, provider: str) -> None:
        """Let research send material to the provider, named as `settings` shows it. For administrators."""
        with self._caller.writing() as (conn, view):
            requests.approve(conn, self._caller.core, view, provider)

    @operation(writes=True)
    def revoke_provider(self) -> None:
        """Withdraw the approval. A run that is under way sends nothing more."""
        with self._caller.writing() as (conn, view):
            configure_org(conn, view, "research", {"provider": None})

    @operation(writes=True)
    def prepare(
        self,
        name: Annotated[str, Field(max_length=200)],
        website: str,
        *,
        focus: Annotated[str, Field(max_length=500)] = "",
        context: Annotated[str, Field(max_length=4_000)] = "",
        files: list[Attachment] | None = None,
        reuse_files: bool = False,
    ) -> Disclosure:
        """Check a request, and say who would receive what. Nothing is fetched or sent until you `start` it."""
        return requests.prepare(self._caller, name, website, focus, context, files or [], reuse_files)

    @operation(writes=True)
    def start(self, id: str, confirmation: str) -> Study:
        """Confirm the disclosure that you read, and start the run."""
        return requests.start(self._caller, id, confirmation)

    @operation()
    def status(self, id: str) -> Study:
        """Show how a run is going."""
        with self._caller.reading() as (conn, view):
            return studies.describe(conn, view, [reports.find(conn, view, id)])[0]

    @operation(writes=True)
    def cancel(self, id: str) -> Study:
        """Stop a run. It sends nothing more and publishes nothing."""
        with self._caller.writing() as (conn, view):
            reports.cancel(conn, view, id)
        return self.status(id)

    @operation()
    def history(self, *, cursor: str | None = None, limit: PageSize = 50) -> Page[Study]:
        """List the workspace's runs, newest first. The latest that completed is marked active."""
        with self._caller.reading() as (conn, view):
            return reports.history(conn, view, cursor, limit)

    @operation()
    def report(self, id: str) -> Report:
        """Read a run's findings, sources and open questions."""
        with self._caller.reading() as (conn, view):
            return studies.report_of(conn, view, reports.readable(conn, view, id))

    @operation()
    def pdf(self, id: str) -> bytes:
        """Get a completed run's report as a PDF. It needs the pdf extra."""
        return pdf.render(self.report(id))

    @operation(writes=True)
    def delete(self, id: str) -> ReportDeletion:
        """Delete a report with its files and private context, and say what remains. For managers."""
        return reports.delete(self._caller, id)
