"""`wellkept serve`"""

import signal
import sys
from typing import Annotated

import typer

from wellkept.cli.session import Session
from wellkept.types.tokens import DEFAULT_PORT


def serve(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = DEFAULT_PORT,
    url: Annotated[
        str | None, typer.Option(help="The address that people use, if a proxy stands before it. Or WELLKEPT_URL.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="On a terminal, open the page, signed in.")] = True,
    worker: Annotated[bool, typer.Option(help="Do background work in this process.")] = True,
) -> None:
    """Serve the page, the REST API and MCP over HTTP."""
    from wellkept.http import serving

    session = Session.of(ctx)
    # The server finishes its requests and passes the signal on. Exiting then lets the store close.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if worker:
        session.store.worker.start()
    serving.serve(session.store, host, port, url=url, person=session.memory(), open_browser=browser)
