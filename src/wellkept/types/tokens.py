"""Credentials, as their holders and administrators see them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wellkept.types.vocabulary import Role, Scope

DEFAULT_PORT = 8420

CredentialKind = Literal["token", "backend", "link", "browser", "connection", "code", "access", "refresh", "spent"]


@dataclass(frozen=True)
class Token:
    """A token, a back end's token, a sign-in link, a signed-in browser or an app connected by OAuth."""

    id: str
    kind: CredentialKind
    name: str | None
    workspace: str
    user: str | None
    agent: str | None
    scope: Scope
    space: str | None
    read_only: bool
    created_at: datetime
    expires: datetime


@dataclass(frozen=True)
class NewToken:
    id: str
    token: str = field(repr=False)
    """Shown only now. The store keeps a digest."""
    expires: datetime


@dataclass(frozen=True)
class SignInLink:
    id: str
    url: str = field(repr=False)
    expires: datetime


@dataclass(frozen=True)
class GroupMapping:
    group: str
    space: str
    role: Role
