"""The short message that follows a change. It crosses the redirect in a cookie, so any server can show it."""

import base64
from dataclasses import dataclass

from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response

from wellkept.types.text import one_line
from wellkept.web import protection

_COOKIE = "wellkept_toast"


@dataclass(frozen=True)
class Undo:
    """An archived entry, or the path of an archived folder. It can only ever restore."""

    id: str | None = None
    space: str | None = None
    folder: str | None = None


@dataclass(frozen=True)
class Toast:
    message: str
    undo: Undo | None = None


_WIRE = TypeAdapter(Toast)


def send(request: Request, response: Response, message: str, undo: Undo | None) -> None:
    packed = base64.urlsafe_b64encode(_WIRE.dump_json(Toast(one_line(message, 300), undo))).decode()
    protection.set_cookie(request, response, _COOKIE, packed, max_age=30)


def waiting(request: Request) -> Toast | None:
    try:
        return _WIRE.validate_json(base64.urlsafe_b64decode(request.cookies[_COOKIE]))
    except (KeyError, ValueError):
        return None


def shown(response: Response) -> None:
    response.delete_cookie(_COOKIE)
