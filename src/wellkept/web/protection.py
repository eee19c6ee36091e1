"""Keeps other sites from posting to the page, and stored text from running or loading anything."""

import hmac
import secrets
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from wellkept.types.errors import Forbidden

FIELD = "csrf"

_COOKIE = "wellkept_csrf"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FORGED = "This form did not come from the Memory page, so nothing was changed. Reload the page and try again."


def token(request: Request) -> str:
    """What this browser's forms must repeat."""
    if not hasattr(request.state, "csrf"):
        request.state.csrf = request.cookies.get(_COOKIE) or secrets.token_urlsafe(24)
    return str(request.state.csrf)


def check_origin(request: Request) -> None:
    """The token alone is not enough, since a site on another port of this host can set our cookies."""
    if site := request.headers.get("sec-fetch-site"):
        foreign = site != "same-origin"
    else:
        origin = request.headers.get("origin")
        foreign = origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    if foreign:
        raise Forbidden(_FORGED)


def check_token(request: Request, given: object) -> None:
    if not isinstance(given, str) or not hmac.compare_digest(given.encode(), token(request).encode()):
        raise Forbidden(_FORGED)


def protect(request: Request, response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.method == "GET" and not request.cookies.get(_COOKIE):
        set_cookie(request, response, _COOKIE, token(request))
    return response


def set_cookie(request: Request, response: Response, name: str, value: str, max_age: int | None = None) -> None:
    response.set_cookie(name, value, max_age, httponly=True, secure=request.url.scheme == "https", samesite="lax")


def is_local(address: str) -> bool:
    """Whether a browser would stay on this site. It reads a backslash as a slash, and skips tabs and line breaks."""
    return address.startswith("/") and not address.startswith("//") and address.isprintable() and "\\" not in address
