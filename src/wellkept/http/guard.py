"""What every request passes first: its Host and Origin, and the size of its body."""

import re
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept.http.errors import error_response
from wellkept.http.options import Options
from wellkept.http.rates import RateLimit
from wellkept.remote.wire import PREFIX
from wellkept.types.errors import Error, Forbidden, LimitExceeded

# Apps call these from any origin. They read no cookie.
_OPEN = ("/.well-known/", "/oauth/register", "/oauth/token", "/oauth/revoke")
# Anyone may call these, so they take small bodies, and are rate limited by address.
_ANONYMOUS = ("/oauth/", "/signin", "/signout")
_ANONYMOUS_BODY = 16 * 1024
_BEARER = (PREFIX, "/mcp")
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


class Guard:
    def __init__(self, app: ASGIApp, options: Options, strangers: RateLimit) -> None:
        self._app = app
        self._options = options
        self._strangers = strangers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, anonymous = Headers(scope=scope), scope["path"].startswith(_ANONYMOUS)
        limit = _ANONYMOUS_BODY if anonymous else self._options.max_body
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = dict(message.get("headers", ()))
                message["headers"] = [*message.get("headers", ()), *(h for h in _HEADERS if h[0] not in present)]
            await send(message)

        try:
            self._check_host(headers.get("host", "").lower())
            if not scope["path"].startswith(_OPEN):
                self._check_origin(scope, headers)
            if (length := headers.get("content-length", "")).isdecimal():
                _check_size(int(length), limit)
            if anonymous:
                self._strangers.spend(address_of(scope))
        except Error as error:
            return await error_response(error)(scope, receive, with_headers)
        return await self._app(scope, counted, with_headers)

    def _check_host(self, host: str) -> None:
        """A web page can point a name of its own at this machine. It can't do that with an address."""
        name = parsed[1].strip("[]") if (parsed := _HOST.fullmatch(host)) else ""
        with suppress(ValueError):
            if name in self._options.hosts or (self._options.exposed and ip_address(name)):
                return
        raise Forbidden("This server does not answer to that Host. Set its address with --url or WELLKEPT_URL.")

    def _check_origin(self, scope: Scope, headers: Headers) -> None:
        origin = headers.get("origin")
        if origin is None:
            if scope["method"] in ("GET", "HEAD") or headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
                return
        elif origin.lower() in (self._options.url, f"{scope['scheme']}://{headers['host'].lower()}"):
            return
        elif origin == "null" and headers.get("sec-fetch-site") == "same-origin":
            return  # A form on one of our own pages that sends no referrer.
        elif origin.lower() in self._options.origins and scope["path"].startswith(_BEARER):
            return
        raise Forbidden("Requests from other websites are refused. To allow one, set WELLKEPT_ALLOWED_ORIGINS.")


def address_of(scope: Scope) -> str:
    return str(scope["client"][0]) if scope.get("client") else ""


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitExceeded(f"The request body limit is {limit:,} bytes, and this is at least {size:,}. Send less.")
