"""Registered clients, and how they prove who they are."""

import base64
import hmac
from typing import Any
from urllib.parse import unquote

from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl
from starlette.requests import Request

from wellkept.types.ids import digest
from wellkept.types.text import one_line

READ, WRITE = SCOPES = ["memory:read", "memory:write"]

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_UNSAFE_SCHEMES = ("javascript", "data", "vbscript", "file", "blob", "about", "filesystem", "ftp", "ws", "wss")


class Client(OAuthClientInformationFull):
    secret_digest: str | None = None

    @property
    def agent(self) -> str:
        """The label of the agent that this client becomes."""
        return one_line("".join(filter(str.isprintable, self.client_name or "")), 100) or "mcp-client"

    def validate_scope(self, requested_scope: str | None) -> list[str]:
        # Connectors ask for scopes of their own. The person decides on the consent page anyway.
        asked = (requested_scope or "").split()
        return [READ] if READ in asked and WRITE not in asked else SCOPES

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        # A native app listens on whichever port is free (RFC 8252, section 7.3).
        native = [_without_port(uri) for uri in self.redirect_uris or [] if uri.scheme == "http"]
        if redirect_uri is not None and _without_port(redirect_uri) in native:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def record_of(client: OAuthClientInformationFull) -> dict[str, Any]:
    """What is kept of a registration."""
    for uri in client.redirect_uris or []:
        exposed = uri.scheme == "http" and uri.host not in _LOOPBACK
        if exposed or uri.scheme in _UNSAFE_SCHEMES or uri.fragment is not None or uri.username:
            advice = "A redirect URI must be https, http on loopback, or an app's own scheme, with no fragment."
            raise RegistrationError("invalid_redirect_uri", advice)
    record = client.model_dump(mode="json", include={"client_id", "client_name", "redirect_uris", "grant_types"})
    return record | {"secret_digest": digest(client.client_secret) if client.client_secret else None}


class Authenticator(ClientAuthenticator):
    """The SDK's own needs secrets to be stored as they are."""

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        form = await request.form()
        client_id, secret = str(form.get("client_id", "")), str(form.get("client_secret", ""))
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                client_id, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
            except ValueError:
                raise AuthenticationError("The Basic credentials can't be read.") from None
        client = await self.provider.get_client(client_id)
        if not isinstance(client, Client) or (
            client.secret_digest and not hmac.compare_digest(client.secret_digest, digest(secret))
        ):
            raise AuthenticationError("The client is unknown, or its secret is wrong. Register again.")
        return client


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.host, uri.path, uri.query, uri.fragment
