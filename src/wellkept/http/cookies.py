"""The cookies of a browser: who is signed in, and what a sign-in that is under way must remember."""

from datetime import timedelta
from urllib.parse import quote, unquote, urlsplit

from starlette.requests import Request
from starlette.responses import Response

from wellkept.http.options import Options


class Cookie:
    def __init__(self, options: Options, purpose: str, lifetime: timedelta) -> None:
        # Browsers share cookies between ports, so each server on a machine needs a name of its own.
        # The prefix stops a neighbouring subdomain from planting one.
        port = urlsplit(options.url).port
        self._name = f"{'__Host-' if options.secure else ''}wellkept_{purpose}{f'_{port}' if port else ''}"
        self._secure = options.secure
        self._seconds = int(lifetime.total_seconds())

    def read(self, request: Request) -> str:
        return unquote(request.cookies.get(self._name, ""))

    def set(self, response: Response, value: str) -> None:
        value = quote(value, safe="")
        response.set_cookie(self._name, value, self._seconds, secure=self._secure, httponly=True, samesite="lax")

    def clear(self, response: Response) -> None:
        response.delete_cookie(self._name, secure=self._secure, httponly=True, samesite="lax")
