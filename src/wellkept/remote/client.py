"""`wellkept.connect`: a Memory whose operations run on a server."""

import time
from dataclasses import dataclass, replace
from typing import Any, Self

import httpx2
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_json

from wellkept.remote import wire
from wellkept.store.memory import Memory
from wellkept.store.operations import Operation
from wellkept.types.errors import Error, Invalid, Unavailable
from wellkept.types.vocabulary import AgentAccess, Scope

_ATTEMPTS = 3
_LONGEST_WAIT = 5.0


def connect(
    url: str,
    token: str,
    *,
    user: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    scope: Scope | None = None,
    space: str | None = None,
    agent_access: AgentAccess | None = None,
    read_only: bool = False,
    timeout: float = 300,
) -> "RemoteMemory":
    """A Memory on a server, with the same methods and errors as a local one.

    The token binds the actor, and the labels can only narrow it. A back end's token may name one of its own guests.
    """
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise Invalid("The server's address must be a URL that starts with http:// or https://.")
    token = token.strip() if isinstance(token, str) else ""
    if not (token and token.isascii() and token.isprintable()):
        raise Invalid("The token must be the text, starting with wk_, that `wellkept token create` printed.")
    client = httpx2.Client(
        base_url=address,
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
        # A proxy from the environment can't reach this machine's loopback, and must not see its tokens.
        trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
    )
    labels: dict[str, Any] = {"user": user, "agent": agent, "session": session, "scope": scope, "space": space}
    return RemoteMemory(HttpTransport(client, {}).acting(**labels, agent_access=agent_access, read_only=read_only))


@dataclass(frozen=True)
class HttpTransport:
    client: httpx2.Client
    headers: dict[str, str]

    def acting(self, **labels: Any) -> "HttpTransport":
        return replace(self, headers=self.headers | wire.to_headers(labels))

    def call(self, name: str, operation: Operation, arguments: dict[str, Any]) -> Any:
        if self.client.is_closed:
            raise Unavailable("This connection is closed. Open another with wellkept.connect().")
        repeatable = not operation.writes or arguments.get("idempotency_key") is not None
        try:
            body = to_json(arguments, bytes_mode="base64")
        except PydanticSerializationError:
            raise Invalid(
                "An argument holds a value that JSON can't carry. Pass plain text, lists and dicts."
            ) from None
        response = self._post(wire.path_of(name), body, repeatable)
        if response.status_code != 200:
            raise self._error(response)
        try:
            return wire.result_of(operation).validate_json(response.content)
        except ValidationError:
            raise self._stranger(response) from None

    def _post(self, path: str, body: bytes, repeatable: bool) -> httpx2.Response:
        attempt = 0
        while True:
            attempt += 1
            try:
                response = self.client.post(path, content=body, headers=self.headers)
            except httpx2.RequestError as error:
                unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                if attempt == _ATTEMPTS or isinstance(error, httpx2.TimeoutException) or not (unsent or repeatable):
                    advice = "Check it" if unsent or repeatable else "The write may have happened. Check"
                    cause = str(error) or type(error).__name__
                    raise Unavailable(f"{self._server} did not answer: {cause}. {advice} and try again.") from error
                time.sleep(0.1 * attempt)
                continue
            # A call that was refused for its rate never ran, so any can be sent again.
            wait = response.headers.get("Retry-After", "") if response.status_code == 429 else ""
            if attempt == _ATTEMPTS or not wait.isdecimal() or int(wait) > _LONGEST_WAIT:
                return response
            time.sleep(int(wait))

    def _error(self, response: httpx2.Response) -> Error:
        try:
            error = response.json()["error"]
            return wire.ERRORS.get(error["code"], wire.ERRORS["error"])[1](error["message"])
        except (ValueError, KeyError, TypeError):
            return self._stranger(response)

    def _stranger(self, response: httpx2.Response) -> Unavailable:
        return Unavailable(
            f"{self._server} gave an answer (status {response.status_code}) that is not from this version of "
            "Wellkept. Check the address, and any proxy before it."
        )

    @property
    def _server(self) -> str:
        return f"The server at {self.client.base_url.netloc.decode()}"


class RemoteMemory(Memory):
    """Threads may share one. It keeps its connections open until it is closed."""

    _binding: HttpTransport

    def acting(self, **labels: Any) -> Self:
        """Another handle on the same connections, with any of the labels of `connect`, such as a back end's guest."""
        if unknown := labels.keys() - wire.HEADERS.keys():
            raise Invalid(f"{min(unknown)!r} is not a label. Use: {', '.join(wire.HEADERS)}.")
        return type(self)(self._binding.acting(**labels))

    def close(self) -> None:
        self._binding.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
