"""Commands for whoever runs a store."""

import signal
import sys

import typer

from wellkept.cli.session import Json, Session


def status(ctx: typer.Context, as_json: Json = False) -> None:
    """Show where the store is, its encoder and its background work."""
    session = Session.of(ctx)
    session.show(session.store.status(), as_json)


def worker(ctx: typer.Context) -> None:
    """Do background work until stopped. Start as many as you need."""
    store = Session.of(ctx).store
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print(f"Working on {store.location}", file=sys.stderr, flush=True)
    store.worker.serve()
