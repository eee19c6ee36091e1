"""memory.admin, which is also store.admin for the local owner."""

from typing import Literal

from wellkept.access import administration
from wellkept.store.operations import Namespace, operation
from wellkept.types.vocabulary import LearningMode, Preset, Role


class Admin(Namespace):
    """Spaces, people, grants, retention and the audit log."""

    prefix = "admin."

    @operation(writes=True)
    def create_space(
        self, name: str, kind: Literal["department", "project"] = "project", *, slug: str | None = None
    ) -> str:
        """Make a shared space, and return its slug. Whoever makes it manages it."""
        with self._caller.writing() as (conn, view):
            return administration.add_space(conn, view, name, kind, slug).slug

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

    @operation(writes=True)
    def set_agent(self, agent: str, preset: Preset) -> None:
        """Say what kind of agent this is."""
        with self._caller.writing() as (conn, view):
            administration.set_preset(conn, view, agent, preset)

    @operation(writes=True)
    def configure_space(
        self,
        space: str,
        *,
        review: bool | None = None,
        second_approver: bool | None = None,
        quota: int | None = None,
        memory: bool | None = None,
        learning_mode: LearningMode | None = None,
    ) -> None:
        """Put a space under review, or set its quota of entries. `memory` and `learning_mode` are the workspace's."""
        given = {"review": review, "second_approver": second_approver, "quota": quota}
        given |= {"memory": memory, "learning_mode": learning_mode}  # type: ignore[dict-item]
        with self._caller.writing() as (conn, view):
            managed = administration.managed_space(conn, view, space)
            administration.configure_space(conn, view, managed, {k: v for k, v in given.items() if v is not None})

    @operation(writes=True)
    def set_limits(self, limits: dict[str, int]) -> None:
        """Change the organization's size limits."""
        with self._caller.writing() as (conn, view):
            administration.set_limits(conn, view, limits)
