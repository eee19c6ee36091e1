"""Puts the server together: REST, MCP, OAuth, sign-in, monitoring and the page."""

from dataclasses import replace

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wellkept.http import errors, mcp_endpoint, openapi
from wellkept.http.gate import Gate
from wellkept.http.guard import Guard
from wellkept.http.monitoring import Monitoring, Timed
from wellkept.http.oauth.routes import oauth_routes
from wellkept.http.options import Options
from wellkept.http.rates import RateLimit
from wellkept.http.rest import RestApi
from wellkept.http.signin import SignIn
from wellkept.remote.wire import PREFIX
from wellkept.store.store import Store
from wellkept.types.errors import Error
from wellkept.web.app import mount_page


def create_app(store: Store, options: Options) -> FastAPI:
    core = store.core
    # Links that the store makes, such as those for signing in, lead to this server.
    core.settings = replace(core.settings, given={**core.settings.given, "served_at": options.url})
    strangers = RateLimit(options.anonymous_rate_limit)
    gate = Gate(core, options, strangers)
    mcp = mcp_endpoint.McpEndpoint(gate, options)
    sign_in = SignIn(core, options)
    monitoring = Monitoring(core, options, gate)

    app = FastAPI(openapi_url=None, lifespan=lambda _: mcp.manager.run())
    app.router.routes += [
        Route(PREFIX + "{operation:path}", RestApi(gate)),
        Route(mcp_endpoint.PATH, mcp),
        Route("/openapi.json", _describe),
        *monitoring.routes(),
        *sign_in.routes(),
        *oauth_routes(core, options, sign_in.signed_in),
    ]
    for failure in (Error, HTTPException, Exception):
        app.add_exception_handler(failure, errors.handle)
    mount_page(app, store, sign_in.signed_in)

    # The last one added is the first that a request meets.
    if options.origins:
        exposed = ["WWW-Authenticate", "Retry-After"]
        app.add_middleware(
            CORSMiddleware, options.origins, allow_methods=["POST"], allow_headers=["*"], expose_headers=exposed
        )
    app.add_middleware(Guard, options, strangers)
    app.add_middleware(Timed, monitoring.requests)
    return app


def _describe(request: Request) -> Response:
    return Response(openapi.description(), media_type="application/json")
