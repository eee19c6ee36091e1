"""The page on which a person connects an app, and chooses its scope."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from anyio import to_thread
from mcp.server.auth.provider import construct_redirect_uri
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from wellkept.access.actor import Actor
from wellkept.access.auth import connections
from wellkept.access.auth.narrowing import narrow
from wellkept.entries.caller import Caller, Core
from wellkept.http.oauth.clients import WRITE, Client
from wellkept.http.oauth.provider import CONSENT_PATH
from wellkept.http.pages import page
from wellkept.remote.wire import ERRORS
from wellkept.store.memory import Memory
from wellkept.types.errors import Error, Invalid
from wellkept.types.vocabulary import PRIVATE_SPACES

_OVER = "This request has been answered, or has expired. Start again from the app."


class Consent:
    def __init__(self, core: Core, signed_in: Callable[[Request], Actor | None]) -> None:
        self._core = core
        self._signed_in = signed_in

    async def handle(self, request: Request) -> Response:
        given = await request.form() if request.method == "POST" else request.query_params
        try:
            return await to_thread.run_sync(self._handle, request, {name: str(given[name]) for name in given})
        except Error as error:
            return page("problem", ERRORS[error.code][0], problem=error)

    def _handle(self, request: Request, given: Mapping[str, str]) -> Response:
        key = given.get("request", "")
        with self._core.database.read() as conn:
            asked = connections.kept(conn, "request", key)
            record = connections.kept(conn, "client", asked["client_id"]) if asked else None
        if asked is None or record is None:
            raise Invalid(_OVER)
        if (person := self._signed_in(request)) is None:
            return RedirectResponse("/signin?" + urlencode({"next": f"{CONSENT_PATH}?request={key}"}), 303)
        caller, client = Caller(self._core, person), Client.model_validate(record)
        if request.method == "POST":
            return _decide(caller, client, asked, given)
        identity = Memory(caller).whoami()
        destination = urlsplit(asked["redirect_uri"])
        return page(
            "consent",
            request=key,
            agent=client.agent,
            identity=identity,
            destination=destination.netloc if destination.scheme in ("http", "https") else f"{destination.scheme}:",
            shared=[space for space in identity.spaces if space.kind not in PRIVATE_SPACES],
            may_write=WRITE in asked["scopes"],
        )


def _decide(caller: Caller, client: Client, asked: Mapping[str, Any], given: Mapping[str, str]) -> Response:
    with caller.writing() as (conn, view):
        if not connections.take(conn, "request", given["request"]):
            raise Invalid(_OVER)
        answer = {"error": "access_denied"}
        if given.get("decision") == "allow":
            labels: dict[str, Any] = {"agent": client.agent, "scope": given.get("memory", "user")}
            if labels["scope"] not in ("user", "off"):
                space = view.space(labels["scope"])
                if space.private:
                    raise Invalid("Choose one of the kinds of memory that are offered.")
                labels |= {"scope": "workspace", "space": None if space == view.workspace else space.slug}
            labels["read_only"] = given.get("access") == "read" or WRITE not in asked["scopes"]
            answer = {"code": connections.consent(conn, view, narrow(caller.actor, labels), client.client_id, asked)}
    return RedirectResponse(construct_redirect_uri(asked["redirect_uri"], state=asked["state"], **answer), 303)
