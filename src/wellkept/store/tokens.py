"""memory.tokens"""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from wellkept.access.auth import backends, federation, signin
from wellkept.access.auth.credentials import Credential
from wellkept.access.auth.tokens import Minter
from wellkept.entries.caller import Caller
from wellkept.store.operations import Namespace, operation
from wellkept.types.errors import Forbidden
from wellkept.types.inputs import PageSize
from wellkept.types.results import Page
from wellkept.types.tokens import DEFAULT_PORT, GroupMapping, NewToken, SignInLink, Token
from wellkept.types.vocabulary import AgentAccess, Role, Scope

List = builtins.list  # The class has a method of this name.
Days = Annotated[float, Field(gt=0, le=366)]


@dataclass(frozen=True)
class Bearer(Caller):
    """A caller who came with a token, which bounds the tokens that it mints."""

    credential: Credential = field(kw_only=True)


class Tokens(Namespace):
    """Credentials for the server."""

    prefix = "tokens."

    @operation(writes=True)
    def create(
        self,
        *,
        name: str | None = None,
        agent: str | None = None,
        scope: Scope | None = None,
        session: str | None = None,
        space: str | None = None,
        agent_access: AgentAccess | None = None,
        read_only: bool = False,
        days: Days = 90,
    ) -> NewToken:
        """Mint a token that acts as you, or as your agent. It is shown once."""
        labels = {"agent": agent, "scope": scope, "session": session, "space": space, "agent_access": agent_access}
        with self._minter(self._caller) as minter:
            return minter.token(name, {**labels, "read_only": read_only or None}, timedelta(days=days))

    @operation(writes=True)
    def create_for_agent(
        self, agent: str, *, space: str | None = None, read_only: bool = False, days: Days = 90
    ) -> NewToken:
        """Mint a token for an agent that works for nobody in particular, on its own grants. For administrators."""
        with self._minter(self._caller) as minter:
            return minter.agent_token(agent, space, read_only, timedelta(days=days))

    @operation(writes=True)
    def create_for_backend(self, name: str, *, read_only: bool = False, days: Days = 90) -> NewToken:
        """Mint a token for a product's back end, which may act for the guests it introduces. For administrators."""
        with self._minter(self._caller) as minter:
            return minter.backend_token(name, read_only, timedelta(days=days))

    @operation(writes=True)
    def create_for_guest(
        self,
        user: str,
        *,
        agent: str | None = None,
        scope: Scope | None = None,
        session: str | None = None,
        read_only: bool = False,
        minutes: Annotated[float, Field(gt=0, le=1_440)] = 15,
    ) -> NewToken:
        """Mint a short-lived token for one of this back end's guests."""
        caller = self._caller
        if not isinstance(caller, Bearer) or caller.credential.kind != "backend" or caller.actor.read_only:
            raise Forbidden("Only a back end that may write can mint a token for a guest.")
        guest = backends.Backends(caller.core.database, caller.core.views).actor_for(caller.credential, {"user": user})
        labels = {"agent": agent, "scope": scope, "session": session, "read_only": read_only or None}
        with self._minter(replace(caller, actor=guest)) as minter:
            return minter.token(None, labels, timedelta(minutes=minutes))

    @operation(writes=True, local=True)
    def hand_over(self, backend: str, *, user: str | None = None, agent: str | None = None) -> None:
        """Let a back end act for a guest or an agent that this host introduced."""
        with self._minter(self._caller) as minter:
            if not (minter.is_host and minter.view.actor.owner and minter.view.is_person):
                raise Forbidden("Only the local owner can hand a guest over to a back end.")
            backends.hand_over(minter.conn, minter.view, backend, user, agent)

    @operation()
    def list(self, *, everyone: bool = False, cursor: str | None = None, limit: PageSize = 100) -> Page[Token]:
        """List your tokens, signed-in browsers and connected apps. An administrator may ask for everyone's."""
        with self._minter(self._caller, write=False) as minter:
            return minter.listing(everyone, cursor, limit)

    @operation(writes=True)
    def revoke(self, id: str) -> None:
        """Revoke a token, with every token that it minted. It holds from the next call, on every node."""
        with self._minter(self._caller) as minter:
            minter.revoke(id)

    @operation(writes=True, local=True)
    def signin_link(self, *, url: str | None = None) -> SignInLink:
        """Make a link that signs you in to the page once, within an hour. `url` is the server's address."""
        with self._minter(self._caller) as minter:
            return self._link(url, *minter.signin_link())

    @operation(writes=True)
    def first_link(self, user: str, *, url: str | None = None) -> SignInLink:
        """Make the first sign-in link of a member who has never been in. For administrators."""
        with self._caller.writing() as (conn, view):
            return self._link(url, *signin.first_link(conn, view, user))

    @operation(writes=True)
    def map_group(self, group: str, space: str, role: Role) -> None:
        """Give an OpenID Connect group a role in a space. It follows each person's groups when they sign in."""
        with self._caller.writing() as (conn, view):
            federation.map_group(conn, view, group, space, role)

    @operation(writes=True)
    def unmap_group(self, group: str, space: str) -> None:
        """Stop giving a group a role in a space, from each person's next sign-in."""
        with self._caller.writing() as (conn, view):
            federation.map_group(conn, view, group, space, None)

    @operation()
    def groups(self) -> List[GroupMapping]:
        """List the roles that OpenID Connect groups give."""
        with self._caller.reading() as (conn, view):
            return federation.mappings(conn, view)

    @staticmethod
    @contextmanager
    def _minter(caller: Caller, *, write: bool = True) -> Iterator[Minter]:
        with caller.writing() if write else caller.reading() as (conn, view):
            yield Minter(conn, view, caller.credential if isinstance(caller, Bearer) else None)

    def _link(self, url: str | None, link: Credential, code: str) -> SignInLink:
        settings = self._caller.core.settings
        base = url or settings.get("served_at") or settings.get("url", f"http://127.0.0.1:{DEFAULT_PORT}")
        return SignInLink(link.id, f"{base.rstrip('/')}/signin?code={code}", link.expires_at)
