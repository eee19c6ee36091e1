"""One request from a signed-in person: what they sent, and the ways to answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any, TypeVar, get_args
from urllib.parse import quote

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from wellkept.access.actor import Actor
from wellkept.store.memory import Memory
from wellkept.types.errors import Error, Invalid, NotFound
from wellkept.types.governance import PersonErasure
from wellkept.types.records import Entry, Erasure, Identity, Receipt, SpaceAccess
from wellkept.types.results import Page
from wellkept.types.vocabulary import PRIVATE_SPACES, Kind, Role
from wellkept.web import protection, toasts, wording
from wellkept.web.rendering import link, render
from wellkept.web.toasts import Undo

Choice = TypeVar("Choice", bound=str)
Item = TypeVar("Item")

PAGE_SIZE = 25

_RANKS = get_args(Role)
_STATUSES = {"not_found": 404, "forbidden": 403, "conflict": 409, "limit_exceeded": 413, "unavailable": 503}


@dataclass(frozen=True)
class Site:
    store: str
    demo: bool


@dataclass
class Visit:
    request: Request
    form: FormData
    memory: Memory
    actor: Actor
    site: Site

    @cached_property
    def me(self) -> Identity:
        return self.memory.whoami()

    @cached_property
    def spaces(self) -> dict[str, SpaceAccess]:
        return {space.slug: space for space in self.me.spaces}

    @property
    def writable(self) -> list[SpaceAccess]:
        """For offering choices only. The store decides what is allowed."""
        return [space for space in self.me.spaces if space.role != "reader"]

    @property
    def managed(self) -> list[SpaceAccess]:
        return [space for space in self.me.spaces if space.role == "manager" and space.kind not in PRIVATE_SPACES]

    @property
    def workspace(self) -> str | None:
        return next((space.slug for space in self.me.spaces if space.kind == "workspace"), None)

    @property
    def my_name(self) -> str:
        return self.me.name or self.me.user or ""

    @property
    def waiting(self) -> int:
        return self.memory.proposals.count()

    def holds(self, role: Role) -> bool:
        """In the workspace: this role, or a higher one."""
        held = self.spaces.get(self.workspace or "")
        return self.me.admin or (
            held is not None and not held.folders and _RANKS.index(held.role) >= _RANKS.index(role)
        )

    def named(self, entry: Entry) -> str | None:
        """The space to name in order to change an entry for everyone, if this person writes there."""
        return entry.space if entry.space in self.spaces and self.spaces[entry.space].role != "reader" else None

    def share_targets(self, entry: Entry) -> list[SpaceAccess]:
        return [space for space in self.me.spaces if space.kind not in PRIVATE_SPACES and space.slug != entry.space]

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    def entry(self, kind: Kind) -> Entry:
        """The one that the address names, even if it is put away."""
        entry = self.memory.get(self.id, archived=True)
        if entry.kind != kind:
            raise NotFound(f"There is no {kind} at this address.")
        return entry

    @property
    def here(self) -> str:
        url = self.request.url
        return quote(url.path) + (f"?{url.query}" if url.query else "")

    @property
    def server(self) -> str:
        """The address at which this browser reaches the server."""
        return str(self.request.base_url).removesuffix("/")

    def here_with(self, **changes: object) -> str:
        return link(quote(self.request.url.path), **{**self.request.query_params, **changes})

    def text(self, name: str) -> str:
        """A field of the form or the address. Browsers send each line break of a form as CRLF."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def optional(self, name: str) -> str | None:
        return self.text(name).strip() or None

    def number(self, name: str) -> int | None:
        if (value := self.optional(name)) is None:
            return None
        if not value.isdecimal() or len(value) > 15:
            raise Invalid(f"The {name.replace('_', ' ')} must be a whole number.")
        return int(value)

    def day(self, name: str) -> datetime | None:
        """The end of the chosen day, in UTC."""
        try:
            return datetime.combine(date.fromisoformat(value), time.max, UTC) if (value := self.text(name)) else None
        except ValueError:
            raise Invalid("Write the date as year-month-day, such as 2027-03-31.") from None

    def checked(self, name: str) -> bool:
        return bool(self.text(name))

    def choice(self, name: str, choices: Sequence[Choice]) -> Choice:
        for choice in choices:
            if choice == self.text(name):
                return choice
        raise Invalid(f"Choose the {name.replace('_', ' ')} from: {', '.join(choices)}.")

    def files(self, name: str) -> dict[str, bytes]:
        uploads = [each for each in self.form.getlist(name) if isinstance(each, UploadFile)]
        return {upload.filename: upload.file.read() for upload in uploads if upload.filename}

    def page(self, template: str, /, **values: Any) -> Response:
        toast = toasts.waiting(self.request)
        response = HTMLResponse(self._render(template, toast=toast, **values))
        if toast:
            toasts.shown(response)
        return response

    def outcome(self, template: str, /, status: int = 200, **values: Any) -> Response:
        """An answer that is shown inside the form that asked, which keeps what was typed."""
        return _outcome(self.request, self._render(template, **values), status)

    def done(self, message: str, to: str | None = None, undo: Undo | None = None) -> Response:
        """Go to `to`, or else back to where the form was, and say what happened."""
        back = self.text("back")
        to = to or (back if protection.is_local(back) else "/")
        response = Response(None, 204, {"Location": to}) if _scripted(self.request) else RedirectResponse(to, 303)
        toasts.send(self.request, response, message, undo)
        return response

    def saved(self, receipt: Receipt, message: str, to: str | None = None, undo: Undo | None = None) -> Response:
        """As `done`, unless the write did something other than what was asked, which the person is then told."""
        if receipt.outcome == "proposed":
            return self.done("Sent for review. Nothing changes until it is approved.", "/review")
        return self.done(wording.OUTCOMES.get(receipt.outcome, message), to, undo)

    def erased(self, erasure: Erasure | PersonErasure, message: str, to: str | None = None) -> Response:
        """As `done`, unless retention or a hold was in the way."""
        return self.outcome("entries/erasure.html", 409, erasure=erasure) if erasure.blocked else self.done(message, to)

    def slice(self, items: Sequence[Item], size: int = PAGE_SIZE) -> Page[Item]:
        """One page of a list that the store gives whole."""
        start = self.number("cursor") or 0
        return Page(items[start : start + size], str(start + size) if len(items) > start + size else None)

    def _render(self, template: str, **values: Any) -> str:
        return render(template, visit=self, csrf=protection.token(self.request), **values)


Screen = Callable[[Visit], Response]


class Screens(list[tuple[str, str, Screen]]):
    """The addresses of one part of the page."""

    def get(self, path: str) -> Callable[[Screen], Screen]:
        return self._adding("GET", path)

    def post(self, path: str) -> Callable[[Screen], Screen]:
        return self._adding("POST", path)

    def _adding(self, method: str, path: str) -> Callable[[Screen], Screen]:
        def add(screen: Screen) -> Screen:
            self.append((method, path, screen))
            return screen

        return add


def download(data: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    return Response(data, media_type=media_type, headers={"Content-Disposition": disposition})


def problem(request: Request, error: Error) -> Response:
    html = render("problem.html", error=error, posted=request.method == "POST")
    return _outcome(request, html, _STATUSES.get(error.code, 400))


def _outcome(request: Request, html: str, status: int) -> Response:
    return HTMLResponse(html if _scripted(request) else render("solo.html", html=html, request=request), status)


def _scripted(request: Request) -> bool:
    return request.headers.get("x-requested-with") == "page"
