"""/signin and /signout: one-time links, OpenID Connect, and the session cookie that both lead to."""

import re
from datetime import timedelta

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from wellkept.access.actor import Actor
from wellkept.access.auth import credentials, federation, signin
from wellkept.entries.caller import Core
from wellkept.http.cookies import Cookie
from wellkept.http.oidc import Handshake, IdentityProvider
from wellkept.http.options import Options
from wellkept.http.pages import page
from wellkept.remote.wire import ERRORS
from wellkept.types.errors import Error, Forbidden, NotFound

# One slash, then no second one in any spelling that a browser would read as the start of a host.
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]{0,1000}")
_SPENT = "This link has been used, or has expired. Get a new one."


class SignIn:
    def __init__(self, core: Core, options: Options) -> None:
        self._database = core.database
        self._url = options.url
        self._provider = IdentityProvider.of(core.settings, f"{options.url}/signin/oidc/callback")
        self._session = Cookie(options, "session", signin.BROWSER_LIFETIME)
        self._next = Cookie(options, "next", timedelta(minutes=30))
        self._handshake = Cookie(options, "oidc", timedelta(minutes=10))

    def routes(self) -> list[Route]:
        return [
            Route("/signin", self._show),
            Route("/signin", self._submit, methods=["POST"]),
            Route("/signin/oidc", self._leave_for_provider),
            Route("/signin/oidc/callback", self._return_from_provider),
            Route("/signout", self._sign_out, methods=["POST"]),
        ]

    def signed_in(self, request: Request) -> Actor | None:
        """The person whose browser this is, acting directly."""
        with self._database.read() as conn:
            browser = credentials.find(conn, self._session.read(request), ("browser",))
        return browser.actor if browser else None

    def _show(self, request: Request) -> Response:
        if (code := request.query_params.get("code")) is None:
            response = self._form()
            if _OWN_PATH.fullmatch(target := request.query_params.get("next", "")):
                self._next.set(response, target)
            return response
        with self._database.read() as conn:
            link = credentials.find(conn, code, ("link",))
        if link is None:
            return RedirectResponse("/", 303) if self.signed_in(request) else self._form(Forbidden(_SPENT))
        # Other people's links travel by mail and chat, whose previews would spend them, and a stranger could send
        # their own to collect what the reader then writes. So those ask first.
        if link.actor.owner and request.method == "GET":
            return self._redeem(request, code)
        return page("link", actor=link.actor, code=code)

    async def _submit(self, request: Request) -> Response:
        pasted = str((await request.form()).get("code", ""))
        return await to_thread.run_sync(self._redeem, request, pasted.rpartition("=")[2].strip())

    def _redeem(self, request: Request, code: str) -> Response:
        try:
            with self._database.write() as conn:
                secret = signin.redeem(conn, code)
        except Error as error:
            return self._form(error)
        return self._welcome(request, secret) if secret else self._form(Forbidden(_SPENT))

    def _leave_for_provider(self, request: Request) -> Response:
        handshake = Handshake.new()
        try:
            response = RedirectResponse(self._configured().authorization_url(handshake), 303)
        except Error as error:
            return self._form(error)
        self._handshake.set(response, handshake.seed)
        return response

    def _return_from_provider(self, request: Request) -> Response:
        try:
            provider = self._configured()
            who = provider.identify(Handshake(self._handshake.read(request)), request.query_params)
            response = self._welcome(request, federation.sign_in(self._database, provider.org, provider.workspace, who))
        except Error as error:
            response = self._form(error)
        self._handshake.clear(response)
        return response

    def _sign_out(self, request: Request) -> Response:
        with self._database.write() as conn:
            signin.end_browser(conn, self._session.read(request))
        response = RedirectResponse("/signin", 303)
        self._session.clear(response)
        return response

    def _configured(self) -> IdentityProvider:
        if self._provider is None:
            raise NotFound("Single sign-on is not set up on this server. Use a link.")
        return self._provider

    def _welcome(self, request: Request, secret: str) -> Response:
        target = self._next.read(request)
        response = RedirectResponse(target if _OWN_PATH.fullmatch(target) else "/", 303)
        self._session.set(response, secret)
        self._next.clear(response)
        return response

    def _form(self, problem: Error | None = None) -> Response:
        status = ERRORS[problem.code][0] if problem else 200
        return page("signin", status, problem=problem, single_sign_on=self._provider is not None, url=self._url)
