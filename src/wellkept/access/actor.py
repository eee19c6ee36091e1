"""Who is acting. Only the host or a credential makes an actor; no argument of a call can change it."""

from dataclasses import dataclass, replace
from typing import get_args

from wellkept.types.errors import Invalid
from wellkept.types.text import check_label
from wellkept.types.vocabulary import AgentAccess, Scope

DEFAULT = "default"


@dataclass(frozen=True)
class Actor:
    scope: Scope
    org: str = DEFAULT
    workspace: str = DEFAULT
    user: str | None = None
    owner: bool = False
    agent: str | None = None
    session: str | None = None
    space: str | None = None
    agent_access: AgentAccess = "session"
    read_only: bool = False
    hosted: bool = False
    """Bound by the trusted host, which may introduce new labels and let a guest write to the workspace."""
    saves_personal: bool = False
    """A session-scoped agent may also write to the personal space, by naming it."""
    run: str | None = None
    attempt: int | None = None
    provisional: bool = False
    """Bound by a credential that an administrator could hold. See `access.auth.vouching`."""

    def __post_init__(self) -> None:
        for name in ("org", "workspace", "user", "agent", "session", "space"):
            label = getattr(self, name)
            if label is None and name not in ("org", "workspace"):
                continue
            if not isinstance(label, str):
                raise Invalid(f"The {name} label must be text, not {type(label).__name__}.")
            check_label(label, name)
        for name, choices in (("scope", get_args(Scope)), ("agent_access", get_args(AgentAccess))):
            if getattr(self, name) not in choices:
                raise Invalid(f"{name} must be one of {', '.join(choices)}.")
        if self.read_only not in (True, False, None):
            raise Invalid("read_only must be True or False.")
        if self.scope == "user" and self.person is None:
            raise Invalid('The "user" scope needs a user label.')
        if self.scope == "session" and self.session is None:
            raise Invalid('The "session" scope needs a session label.')
        if self.space is not None and self.agent is not None and self.scope != "workspace":
            raise Invalid('An agent writes to a named space only with scope="workspace".')

    @property
    def person(self) -> str | None:
        """The person's label. The owner's is empty, which no user label can be."""
        return "" if self.owner else self.user

    def acting_directly(self) -> "Actor":
        """The same person, with no agent, in their own scope."""
        return replace(self, agent=None, scope="user", session=None, space=None, run=None, attempt=None)


def default_scope(user: str | None, session: str | None) -> Scope:
    if user is not None:
        return "user"
    if session is not None:
        return "session"
    raise Invalid('Give a user or a session label, or say scope="workspace" to use shared memory.')
