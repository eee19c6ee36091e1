"""Puts the page on a web application, and does what every request needs: sign-in, forgery checks and errors."""

import pkgutil
from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from wellkept.access.actor import Actor
from wellkept.store.store import Store
from wellkept.types.errors import Error, Forbidden, Invalid
from wellkept.web import protection, screens
from wellkept.web.visit import Screen, Site, Visit, problem

SignedIn = Callable[[Request], Actor | None]

_LARGEST_FIELD = 16 * 2**20
_MOST_FILES = 10_000


def mount_page(app: Starlette, store: Store, signed_in: SignedIn) -> None:
    """`signed_in` says which person a request comes from. Strangers are sent to /signin."""
    modules = [import_module(f"{screens.__name__}.{each.name}") for each in pkgutil.iter_modules(screens.__path__)]
    listed = [route for module in modules for route in module.screens]
    # /notes/new must be tried before /notes/{id}.
    for method, path, screen in sorted(listed, key=lambda route: "{" in route[1]):
        endpoint = _endpoint(screen, store, signed_in)
        app.router.routes.append(Route(path, endpoint, methods=[method], include_in_schema=False))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def error_page(request: Request, error: Error) -> Response:
    return protection.protect(request, problem(request, error))


def _endpoint(screen: Screen, store: Store, signed_in: SignedIn) -> Callable[[Request], Awaitable[Response]]:
    site = Site(store.location, demo=bool(store.core.settings.get("demo")))

    async def answer(request: Request) -> Response:
        actor = await run_in_threadpool(signed_in, request)
        if actor is None:
            return _to_sign_in(request)
        form = await _form(request) if request.method == "POST" else FormData()
        try:
            return await run_in_threadpool(lambda: screen(Visit(request, form, store.bind(actor), actor, site)))
        finally:
            await form.close()

    async def endpoint(request: Request) -> Response:
        try:
            return protection.protect(request, await answer(request))
        except Error as error:
            return error_page(request, error)

    return endpoint


def _to_sign_in(request: Request) -> Response:
    if request.method == "POST":
        # A redirect would throw away what the person typed.
        raise Forbidden("You have been signed out. Sign in again in another tab, then try this again.")
    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    return RedirectResponse("/signin" if here == "/" else f"/signin?{urlencode({'next': here})}", 303)


async def _form(request: Request) -> FormData:
    protection.check_origin(request)
    try:
        form = await request.form(max_files=_MOST_FILES, max_part_size=_LARGEST_FIELD)
    except HTTPException as error:
        raise Invalid(f"The form could not be read. {error.detail}") from None
    try:
        protection.check_token(request, form.get(protection.FIELD))
    except Forbidden:
        await form.close()
        raise
    return form
