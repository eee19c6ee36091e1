"""Discovery, registration, authorization, tokens and revocation."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response

from wellkept.access.actor import Actor
from wellkept.entries.caller import Core
from wellkept.http import mcp_endpoint
from wellkept.http.oauth.clients import SCOPES, Authenticator
from wellkept.http.oauth.consent import Consent
from wellkept.http.oauth.provider import CONSENT_PATH, Provider
from wellkept.http.options import Options

Handler = Callable[[Request], Awaitable[Response]]

_CLIENT_METHODS = ["client_secret_post", "client_secret_basic", "none"]


def oauth_routes(core: Core, options: Options, signed_in: Callable[[Request], Actor | None]) -> list[Route]:
    provider = Provider(core.database, options.url)
    authenticator = Authenticator(provider)
    registration = ClientRegistrationOptions(enabled=True, default_scopes=SCOPES)

    async def resource(request: Request) -> Response:
        return JSONResponse(_resource_metadata(options.origin_of(request)))

    async def server(request: Request) -> Response:
        return JSONResponse(_server_metadata(options.origin_of(request)))

    async def authorize(request: Request) -> Response:
        called = Provider(core.database, options.url, options.origin_of(request))
        return await AuthorizationHandler(called).handle(request)

    return [
        _open(mcp_endpoint.METADATA_PATH, "GET", resource),
        _open("/.well-known/oauth-protected-resource", "GET", resource),
        _open("/.well-known/oauth-authorization-server", "GET", server),
        _open("/oauth/register", "POST", RegistrationHandler(provider, registration).handle),
        _open("/oauth/token", "POST", TokenHandler(provider, authenticator).handle),
        _open("/oauth/revoke", "POST", RevocationHandler(provider, authenticator).handle),
        Route("/oauth/authorize", authorize),
        Route(CONSENT_PATH, Consent(core, signed_in).handle, methods=["GET", "POST"]),
    ]


def _open(path: str, method: str, handler: Handler) -> Route:
    """For clients that run in a browser, at any origin."""
    app = CORSMiddleware(request_response(handler), ["*"], allow_methods=[method], allow_headers=["*"])
    return Route(path, app, methods=[method, "OPTIONS"])


def _resource_metadata(url: str) -> dict[str, Any]:
    return {
        "resource": url + mcp_endpoint.PATH,
        "resource_name": "Wellkept",
        "authorization_servers": [url],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    }


def _server_metadata(url: str) -> dict[str, Any]:
    return {
        "issuer": url,
        "authorization_endpoint": f"{url}/oauth/authorize",
        "token_endpoint": f"{url}/oauth/token",
        "registration_endpoint": f"{url}/oauth/register",
        "revocation_endpoint": f"{url}/oauth/revoke",
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "revocation_endpoint_auth_methods_supported": _CLIENT_METHODS,
    }
