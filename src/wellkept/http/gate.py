"""Turns a request's bearer token into a caller."""

from starlette.requests import Request

from wellkept.access.auth import credentials
from wellkept.access.auth.backends import Backends
from wellkept.access.auth.credentials import Credential, Unauthenticated
from wellkept.access.auth.narrowing import narrow
from wellkept.entries.caller import Core
from wellkept.http.guard import address_of
from wellkept.http.options import Options
from wellkept.http.rates import RateLimit
from wellkept.remote import wire
from wellkept.store.tokens import Bearer
from wellkept.types.tokens import CredentialKind


class Gate:
    """Its methods read the database, so they belong on a worker thread."""

    def __init__(self, core: Core, options: Options, strangers: RateLimit) -> None:
        self._core = core
        self._backends = Backends(core.database, core.views)
        self._callers = RateLimit(options.rate_limit)
        self._strangers = strangers

    def caller(self, request: Request) -> Bearer:
        credential = self.credential(request, ("token", "backend"))
        return self._bind(credential, wire.from_headers(request.headers))

    def agent(self, request: Request) -> Bearer:
        """For MCP, where a model never passes for its person. Tokens from OAuth are good only here."""
        credential = self.credential(request, ("token", "backend", "access"))
        agent = credential.actor.agent or credential.name or "mcp-client"
        return self._bind(credential, {"agent": agent} | wire.from_headers(request.headers))

    def credential(self, request: Request, kinds: tuple[CredentialKind, ...]) -> Credential:
        with self._core.database.read() as conn:
            found = credentials.find(conn, secret_of(request), kinds)
        if found is None:
            self._strangers.spend(address_of(request.scope))
            raise Unauthenticated
        # Counted for each holder, so that minting more tokens buys nothing.
        self._callers.spend((found.org_id, found.person_id or found.service_id or found.actor.agent))
        return found

    def _bind(self, credential: Credential, labels: dict[str, object]) -> Bearer:
        if credential.kind == "backend":
            return Bearer(self._core, self._backends.actor_for(credential, labels), credential=credential)
        return Bearer(self._core, narrow(credential.actor, labels), credential=credential)


def secret_of(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
