"""An open store, from which the host makes handles for its actors."""

import os
from typing import TYPE_CHECKING, Any, Self

from wellkept.access.actor import DEFAULT, Actor, default_scope
from wellkept.access.views import Views
from wellkept.entries.caller import Caller, Core
from wellkept.search.encoder import Encoder
from wellkept.search.reencoding import adopt_encoder
from wellkept.search.searcher import Searcher
from wellkept.storage.location import open_database
from wellkept.storage.worker import Worker
from wellkept.store.handlers import handlers
from wellkept.store.memory import Memory
from wellkept.types.maintenance import Backup, Checkup, Restored
from wellkept.types.settings import Settings
from wellkept.types.status import StoreStatus
from wellkept.types.vocabulary import AgentAccess, Scope

if TYPE_CHECKING:
    from wellkept.store.admin import Admin


def open(location: str | os.PathLike[str] | None = None, *, worker: bool = True, **settings: Any) -> "Store":
    """Open a store, and make it if it is new.

    `location` is a file path or a postgresql:// URL. It defaults to WELLKEPT_STORE, then to the user's data folder.
    With `worker=False`, background work waits for `Store.wait` or for another process.
    """
    return Store(
        location, worker, Settings({name: str(value) for name, value in settings.items() if value is not None})
    )


class Store:
    def __init__(self, location: str | os.PathLike[str] | None, worker: bool, settings: Settings) -> None:
        encoder = Encoder.from_settings(settings)
        database = open_database(location)
        self.core = Core(database, Views(database), Searcher(database, encoder), settings)
        """For Wellkept's own interfaces. It is not part of the public API."""
        self.worker = Worker(database, handlers(self.core))
        self.core.wake_worker = self.worker.wake
        adopt_encoder(database, encoder)
        if worker:
            self.worker.start()

    @property
    def location(self) -> str:
        """The path, or the URL with no password."""
        return self.core.database.location

    @property
    def admin(self) -> "Admin":
        return self.owner().admin

    def memory(
        self,
        *,
        org: str = DEFAULT,
        workspace: str = DEFAULT,
        user: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        scope: Scope | None = None,
        space: str | None = None,
        agent_access: AgentAccess = "session",
        read_only: bool = False,
    ) -> Memory:
        """A handle for one actor. The caller is trusted to say who that is; labels are compared exactly."""
        scope = default_scope(user, session) if scope is None else scope
        return self.bind(
            Actor(scope, org, workspace, user, False, agent, session, space, agent_access, read_only, True)
        )

    def owner(
        self,
        *,
        org: str = DEFAULT,
        workspace: str = DEFAULT,
        agent: str | None = None,
        session: str | None = None,
        scope: Scope = "user",
        space: str | None = None,
        agent_access: AgentAccess = "session",
        read_only: bool = False,
    ) -> Memory:
        """A handle for the local owner, who administers every organization, or for one of the owner's agents."""
        return self.bind(Actor(scope, org, workspace, None, True, agent, session, space, agent_access, read_only, True))

    def bind(self, actor: Actor) -> Memory:
        return Memory(Caller(self.core, actor))

    def status(self) -> StoreStatus:
        from wellkept.store.status import status_of

        return status_of(self.core)

    def backup(self, path: str | os.PathLike[str]) -> Backup:
        """Write the whole store to an archive, while it is in use."""
        from wellkept.maintenance.backup import back_up

        return back_up(self.core.database, path)

    def restore(self, path: str | os.PathLike[str], *, replace: bool = False, large: bool = False) -> Restored:
        """Fill this store from an archive. One that holds anything needs `replace`, and keeps its erasures."""
        from wellkept.maintenance.restore import restore_backup

        restored = restore_backup(self.core.database, path, replace=replace, large=large)
        self.worker.wake()
        return restored

    def doctor(self, *, repair: bool = True, rebuild: bool = False) -> Checkup:
        """Check the store, and mend what is derived. With `rebuild`, derive all of that again."""
        from wellkept.maintenance.doctor import examine

        return examine(self.core, repair=repair, rebuild=rebuild)

    def wait(self, timeout: float | None = None) -> None:
        """Block until queued work, such as indexing and learning, is done. This thread helps."""
        self.worker.drain(timeout)

    def close(self) -> None:
        self.worker.stop()
        self.core.database.close()
        self.core.searcher.source.clear()
        self.core.derived.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
