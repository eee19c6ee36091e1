"""Every failure leaves the server in one shape."""

import json
import math

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from wellkept.remote.wire import ERRORS
from wellkept.types.errors import Error, Invalid, LimitExceeded, NotFound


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
        return error_response(error)
    if isinstance(error, HTTPException):
        problem = NotFound("There is no such route. See /openapi.json.") if error.status_code == 404 else None
        return error_response(problem or Invalid(f"{error.detail}."), error.status_code, dict(error.headers or {}))
    # The server logs the exception. Its message may hold anyone's text, so the caller doesn't get it.
    return error_response(Error("The server met an unexpected fault. Its log has the details."))
