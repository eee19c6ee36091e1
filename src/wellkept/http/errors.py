"""Every failure leaves the server in one shape, or as a page for a person in a browser."""

import json
import math

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from wellkept.remote.wire import ERRORS
from wellkept.types.errors import Error, Invalid, LimitExceeded, NotFound
from wellkept.web.app import error_page


class RateLimited(LimitExceeded):
    code = "rate_limited"

    def __init__(self, per_minute: int, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        super().__init__(f"The rate limit is {per_minute:,} requests a minute. Try again in {self.seconds} s.")


def error_response(error: Error, status: int | None = None, headers: dict[str, str] | None = None) -> Response:
    code = error.code if error.code in ERRORS else "error"
    own = {"WWW-Authenticate": "Bearer"} if code == "unauthenticated" else {}
    if isinstance(error, RateLimited):
        own["Retry-After"] = str(error.seconds)
    body = json.dumps({"error": {"code": code, "message": str(error)}})
    return Response(body, status or ERRORS[code][0], own | (headers or {}), "application/json")


async def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, Error):
        problem = error
    elif not isinstance(error, HTTPException):
        # The server logs the exception. Its message may hold anyone's text, so the caller doesn't get it.
        problem = Error("The server met an unexpected fault. Its log has the details.")
    elif error.status_code == 404:
        problem = NotFound("There is nothing at this address. Check it; the API's routes are in /openapi.json.")
    else:
        return error_response(Invalid(f"{error.detail}."), error.status_code, dict(error.headers or {}))
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return error_page(request, problem)
    return error_response(problem)
