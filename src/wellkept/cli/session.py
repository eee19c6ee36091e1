"""What every command starts from: the store, the actor and the form of output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wellkept

if TYPE_CHECKING:
    from wellkept.store.memory import Memory
    from wellkept.store.store import Store

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass
class Session:
    location: str | None
    org: str
    workspace: str
    user: str | None
    session: str | None
    json: bool
    _store: "Store | None" = None

    @staticmethod
    def of(ctx: typer.Context) -> "Session":
        session: Session = ctx.obj
        return session

    @property
    def store(self) -> "Store":
        """With no worker thread: a command that writes calls `finish`."""
        if self._store is None:
            self._store = wellkept.open(self.location, worker=False)
        return self._store

    def memory(self, store: "Store | None" = None, **actor: Any) -> "Memory":
        store = store or self.store
        if self.session is not None:
            actor = {"session": self.session, "scope": "session"} | actor
        if self.user is None:
            return store.owner(org=self.org, workspace=self.workspace, **actor)
        return store.memory(org=self.org, workspace=self.workspace, user=self.user, **actor)

    def show(self, result: Any, as_json: bool = False) -> None:
        from wellkept.cli.output import show

        show(result, as_json=as_json or self.json)

    def finish(self) -> None:
        """Do the background work that this command caused."""
        with progress("Finishing"):
            self.store.wait()

    def close(self) -> None:
        if self._store is not None:
            self._store.close()


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and nothing in a pipe. Yields a function of (done, total)."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
