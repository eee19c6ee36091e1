"""Wellkept's storage behind the MCP SDK's OAuth endpoints, which check the requests and PKCE."""

import re
import secrets
from collections.abc import Callable
from typing import TypeVar

from anyio import to_thread
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from sqlalchemy import Connection

from wellkept.access.auth import connections, credentials
from wellkept.access.auth.credentials import Credential
from wellkept.http import mcp_endpoint
from wellkept.http.oauth.clients import READ, SCOPES, WRITE, Client, record_of
from wellkept.storage.database import Database

Value = TypeVar("Value")

CONSENT_PATH = "/oauth/consent"
_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, database: Database, url: str, called_as: str | None = None) -> None:
        self._database = database
        self._url = url
        self._called_as = called_as or url

    async def get_client(self, client_id: str) -> Client | None:
        record = await self._in_database(lambda conn: connections.kept(conn, "client", client_id), write=False)
        return Client.model_validate(record) if record else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        record = record_of(client_info)
        await self._in_database(lambda conn: connections.keep(conn, "client", client_info.client_id, record))

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        resource = self._called_as + mcp_endpoint.PATH
        if params.resource is not None and params.resource.lower().rstrip("/") not in (resource, self._called_as):
            raise AuthorizeError("invalid_target", f"This server issues tokens only for {resource}.")
        if not _CHALLENGE.fullmatch(params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge must be a SHA-256 digest in base64url.")
        key, request = secrets.token_hex(24), params.model_dump(mode="json") | {"client_id": client.client_id}
        await self._in_database(lambda conn: connections.keep(conn, "request", key, request))
        # Sign-in links lead to the server's own address, so that is where the browser's cookie is.
        return f"{self._url}{CONSENT_PATH}?request={key}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        code = await self._in_database(lambda c: connections.present(c, authorization_code, "code", client.client_id))
        if code is None:
            return None
        fields = {"code": authorization_code, "scopes": _scopes(code), "expires_at": code.expires_at.timestamp()}
        return AuthorizationCode.model_validate({**code.details, **fields})

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code, authorization_code.scopes)

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        found = await self._in_database(lambda c: connections.present(c, refresh_token, "refresh", client.client_id))
        # A client may repeat the scopes that it first asked for. It gets no more than the person allowed.
        return RefreshToken(token=refresh_token, client_id=client.client_id, scopes=SCOPES) if found else None

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = await self._in_database(lambda conn: credentials.find(conn, token, ("access",)), write=False)
        return AccessToken(token=token, client_id=found.details["client_id"], scopes=_scopes(found)) if found else None

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        def revoke(conn: Connection) -> None:
            if found := credentials.find(conn, token.token, ("access", "refresh")):
                connections.disconnect(conn, found)

        await self._in_database(revoke)

    async def _exchange(self, secret: str, scopes: list[str]) -> OAuthToken:
        pair = await self._in_database(lambda conn: connections.exchange(conn, secret, read_only=WRITE not in scopes))
        if pair is None:
            raise TokenError("invalid_grant", "This grant has been used or revoked. Connect again.")
        return OAuthToken(
            access_token=pair.access,
            refresh_token=pair.refresh,
            expires_in=int(connections.ACCESS_LIFETIME.total_seconds()),
            scope=READ if pair.read_only else " ".join(SCOPES),
        )

    async def _in_database(self, work: Callable[[Connection], Value], *, write: bool = True) -> Value:
        def run() -> Value:
            with self._database.write() if write else self._database.read() as conn:
                return work(conn)

        return await to_thread.run_sync(run)


def _scopes(credential: Credential) -> list[str]:
    return [READ] if credential.actor.read_only else SCOPES
