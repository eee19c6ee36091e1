"""memory.admin, which is also store.admin for the local owner."""

from typing import Annotated, Literal

from pydantic import Field

from wellkept.access import administration
from wellkept.governance import (
    audit_log,
    explanation,
    job_board,
    people,
    person_erasure,
    person_export,
    retention_rules,
    structure,
    webhook,
)
from wellkept.store.operations import Namespace, operation
from wellkept.types.governance import (
    Agent,
    AuditEvent,
    Configuration,
    Explanation,
    Grant,
    Hold,
    JobInfo,
    Person,
    PersonErasure,
    PersonExport,
    RetainedKind,
    RetentionRule,
    SpaceInfo,
)
from wellkept.types.inputs import Moment, PageSize, Until
from wellkept.types.results import Page
from wellkept.types.transfers import Transfer
from wellkept.types.vocabulary import LearningMode, Preset, Role, Scope

Days = Annotated[int, Field(ge=1, le=36_500)]
Size = Annotated[int, Field(ge=0, lt=2**53)]


class Admin(Namespace):
    """Spaces, people, grants, retention and the audit log."""

    prefix = "admin."

    @operation(writes=True)
    def create_organization(self, org: str, *, admin: str | None = None) -> None:
        """Make an organization, with `admin` as its first administrator. Only the local owner can."""
        structure.create_organization(self._caller, org, admin)

    @operation()
    def organizations(self, *, cursor: str | None = None, limit: PageSize = 100) -> Page[str]:
        """List the store's organizations. Only the local owner can."""
        with self._caller.reading() as (conn, view):
            return structure.list_organizations(conn, view, cursor, limit)

    @operation(writes=True)
    def create_workspace(self, workspace: str, *, website: str | None = None) -> None:
        """Make a workspace, and learn from the company's website if one is given. Whoever makes it manages it."""
        from wellkept.learning.website import requests

        with self._caller.writing() as (conn, view):
            structure.create_workspace(conn, view, workspace)
            if website:
                requests.check_for_new_workspace(view, website)
        if website:
            requests.learn_for_new_workspace(self._caller, workspace, website)

    @operation()
    def workspaces(self) -> list[str]:
        """List the organization's workspaces."""
        with self._caller.reading() as (conn, view):
            return structure.list_workspaces(conn, view)

    @operation(writes=True)
    def create_space(
        self, name: str, kind: Literal["department", "project"] = "project", *, slug: str | None = None
    ) -> str:
        """Make a shared space, and return its slug. Whoever makes it manages it."""
        with self._caller.writing() as (conn, view):
            return administration.add_space(conn, view, name, kind, slug).slug

    @operation()
    def spaces(self) -> list[SpaceInfo]:
        """List the shared spaces that you manage."""
        with self._caller.reading() as (conn, view):
            return structure.list_spaces(conn, view)

    @operation(writes=True)
    def configure_space(
        self,
        space: str,
        *,
        review: bool | None = None,
        second_approver: bool | None = None,
        quota: Size | None = None,
        memory: bool | None = None,
        learning_mode: LearningMode | None = None,
        mandate: list[Literal["skill", "instruction"]] | None = None,
    ) -> None:
        """Put a space under review, or set its quota of entries (0 for none).

        The rest are the workspace's. `mandate` names what the autonomous learning mode may activate.
        """
        given = {"review": review, "second_approver": second_approver, "quota": quota}
        of_workspace = {"memory": memory, "learning_mode": learning_mode, "mandate": mandate}
        with self._caller.writing() as (conn, view):
            structure.configure_space(conn, view, space, {**given, **of_workspace})

    @operation()
    def configuration(self) -> Configuration:
        """The memory switch, the learning mode, the limits and the webhook."""
        return structure.configuration(self._caller.view())

    @operation(writes=True)
    def set_limits(self, limits: dict[str, Size]) -> None:
        """Change the organization's size limits."""
        with self._caller.writing() as (conn, view):
            administration.set_limits(conn, view, limits)

    @operation(writes=True)
    def set_webhook(self, url: str | None = None) -> str | None:
        """Be told when a proposal is waiting. Returns the signing secret, once. With no URL, it stops."""
        with self._caller.writing() as (conn, view):
            return webhook.set_webhook(conn, view, url)

    @operation(writes=True)
    def invite(
        self, user: str, *, name: str | None = None, role: Role | None = None, admin: bool | None = None
    ) -> Person:
        """Make someone a member of this workspace (a writer, by default), or change a member's name or standing."""
        with self._caller.writing() as (conn, view):
            people.invite(conn, view, user, name, role, admin)
            return people.to_person(people.existing(conn, view, user))

    @operation(writes=True)
    def invite_csv(self, data: bytes) -> Transfer:
        """Invite everyone in a CSV file with a column named user or email, and optionally name and role."""
        return people.invite_from_csv(self._caller, data)

    @operation()
    def people(
        self, *, search: str | None = None, guests: bool = True, cursor: str | None = None, limit: PageSize = 100
    ) -> Page[Person]:
        """List members and guests."""
        with self._caller.reading() as (conn, view):
            return people.list_people(conn, view, search, guests, cursor, limit)

    @operation()
    def agents(self, *, cursor: str | None = None, limit: PageSize = 100) -> Page[Agent]:
        """List the agents that have connected or been set up."""
        with self._caller.reading() as (conn, view):
            return people.list_agents(conn, view, cursor, limit)

    @operation(writes=True)
    def set_agent(self, agent: str, preset: Preset) -> None:
        """Say what kind of agent this is."""
        with self._caller.writing() as (conn, view):
            administration.set_preset(conn, view, agent, preset)

    @operation(writes=True)
    def disable(self, *, user: str | None = None, agent: str | None = None) -> None:
        """Refuse every call by a person or an agent. What they saved stays."""
        with self._caller.writing() as (conn, view):
            people.set_disabled(conn, view, user, agent, True)

    @operation(writes=True)
    def enable(self, *, user: str | None = None, agent: str | None = None) -> None:
        """Undo disable."""
        with self._caller.writing() as (conn, view):
            people.set_disabled(conn, view, user, agent, False)

    @operation(writes=True)
    def grant(
        self, space: str, role: Role, *, user: str | None = None, agent: str | None = None, folder: str | None = None
    ) -> None:
        """Give a person or an agent a role in a space, or only under one of its folders."""
        with self._caller.writing() as (conn, view):
            administration.grant(conn, view, space, role, user, agent, folder)

    @operation(writes=True)
    def revoke(
        self, space: str, *, user: str | None = None, agent: str | None = None, folder: str | None = None
    ) -> None:
        """Take away a grant. It holds from the next call, on every node."""
        with self._caller.writing() as (conn, view):
            administration.revoke(conn, view, space, user, agent, folder)

    @operation()
    def grants(
        self,
        *,
        space: str | None = None,
        user: str | None = None,
        agent: str | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[Grant]:
        """List grants. A manager can list those of their own space."""
        with self._caller.reading() as (conn, view):
            return structure.list_grants(conn, view, space, user, agent, cursor, limit)

    @operation()
    def explain(
        self,
        id: str,
        *,
        user: str | None = None,
        agent: str | None = None,
        scope: Scope = "user",
        session: str | None = None,
    ) -> Explanation:
        """Say whether and why a person, or their agent, can read an entry. With no user, the person is you."""
        with self._caller.reading() as (conn, view):
            return explanation.explain(conn, view, id, user, agent, scope, session)

    @operation()
    def audit(
        self,
        *,
        action: str | None = None,
        user: str | None = None,
        agent: str | None = None,
        space: str | None = None,
        target: str | None = None,
        run: str | None = None,
        since: Moment | None = None,
        until: Until | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[AuditEvent]:
        """Search the audit log, newest first. `action` is a name such as note.erase, or either half of one."""
        with self._caller.reading() as (conn, view):
            return audit_log.search(
                conn, view, action=action, user=user, agent=agent, space=space, target=target, run=run,
                since=since, until=until, cursor=cursor, limit=limit,
            )  # fmt: skip

    @operation(writes=True)
    def set_retention(
        self,
        *,
        space: str | None = None,
        kind: RetainedKind | None = None,
        keep_days: Days | None = None,
        delete_days: Days | None = None,
    ) -> RetentionRule:
        """Keep entries at least so long, or erase them so long after their last change. With no space, in all."""
        with self._caller.writing() as (conn, view):
            return retention_rules.set_rule(conn, view, space, kind, keep_days, delete_days)

    @operation()
    def retention(self) -> list[RetentionRule]:
        """List the retention rules."""
        with self._caller.reading() as (conn, view):
            return retention_rules.list_rules(conn, view)

    @operation(writes=True)
    def remove_retention(self, id: str) -> None:
        """Remove a retention rule."""
        with self._caller.writing() as (conn, view):
            retention_rules.remove_rule(conn, view, id)

    @operation(writes=True)
    def hold(self, reason: str, *, space: str | None = None, user: str | None = None, entry: str | None = None) -> Hold:
        """Place a legal hold, which blocks erasure: of a space, a person, an entry, or with none of those, of all."""
        with self._caller.writing() as (conn, view):
            return retention_rules.place_hold(conn, view, reason, space, user, entry)

    @operation()
    def holds(self) -> list[Hold]:
        """List the legal holds."""
        with self._caller.reading() as (conn, view):
            return retention_rules.list_holds(conn, view)

    @operation(writes=True)
    def release_hold(self, id: str) -> None:
        """Release a legal hold."""
        with self._caller.writing() as (conn, view):
            retention_rules.release_hold(conn, view, id)

    @operation()
    def export_person(self, *, user: str | None = None) -> PersonExport:
        """All that is held of you. An administrator who names someone else gets it without their private spaces."""
        with self._caller.reading() as (conn, view):
            return person_export.export_person(conn, view, user)

    @operation(writes=True)
    def erase_person(self, user: str, *, confirm: bool = False) -> PersonErasure:
        """Show what erasing a person would do. With `confirm`, do it, and say what remains."""
        return person_erasure.erase_person(self._caller, user, confirm)

    @operation()
    def jobs(
        self,
        *,
        state: Literal["queued", "running", "failed"] | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[JobInfo]:
        """List background work that is waiting, running or failed."""
        with self._caller.reading() as (conn, view):
            return job_board.list_jobs(conn, view, state, cursor, limit)

    @operation(writes=True)
    def retry_job(self, id: str) -> None:
        """Queue a failed job again."""
        with self._caller.writing() as (conn, view):
            job_board.retry(conn, view, id)
        self._caller.core.wake_worker()
