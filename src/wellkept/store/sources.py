"""memory.sources"""

import builtins
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wellkept.sources import connections, local_folder
from wellkept.store.operations import Namespace, operation
from wellkept.types.inputs import Metadata
from wellkept.types.sources import AllowedFolder, Connected, SyncCounts

List = builtins.list  # The class has a method of this name.
Minutes = Annotated[int, Field(ge=0, le=366 * 24 * 60)]


class Sources(Namespace):
    """Folders and Google drives whose files are kept in a space as documents."""

    prefix = "sources."

    @operation(writes=True)
    def add_folder(
        self, path: str, *, space: str | None = None, into: str | None = None, minutes: Minutes = 15
    ) -> Connected:
        """Sync an allowed folder of the server's disk into a folder of a space. The result says who can read it."""
        return connections.connect_folder(self._caller, path, space, into, minutes)

    @operation(writes=True)
    def add_drive(
        self,
        folder: str,
        credentials: Metadata,
        *,
        space: str | None = None,
        into: str | None = None,
        minutes: Minutes = 15,
    ) -> Connected:
        """Sync a Google Drive folder or shared drive, given by its link or id. The result says who can read it."""
        return connections.connect_drive(self._caller, folder, credentials, space, into, minutes)

    @operation()
    def audience(self, *, space: str | None = None, into: str = "") -> str:
        """Say who would be able to read a source, before it is connected."""
        with self._caller.reading() as (conn, view):
            return connections.preview(conn, view, space, into)

    @operation()
    def list(self) -> List[Connected]:
        """List the sources that you connected, and those of the spaces that you manage."""
        with self._caller.reading() as (conn, view):
            return connections.listing(conn, view)

    @operation()
    def get(self, id: str) -> Connected:
        """Show a source, how its last sync went, and the files that were skipped."""
        return connections.status(self._caller, id)

    @operation(writes=True)
    def sync(self, id: str, *, full: bool = False, background: bool = False) -> Connected:
        """Sync now. With `full`, list every file and try the skipped ones again."""
        return connections.sync_now(self._caller, id, full=full, wait=not background)

    @operation(writes=True)
    def configure(self, id: str, *, minutes: Minutes | None = None, credentials: Metadata | None = None) -> Connected:
        """Change how often a source syncs (0 for only when asked), or give it new credentials."""
        return connections.configure(self._caller, id, minutes, credentials)

    @operation(writes=True)
    def remove(self, id: str, *, keep_documents: bool = False) -> SyncCounts:
        """Disconnect a source, delete its credentials and archive its documents."""
        return connections.remove(self._caller, id, keep_documents=keep_documents)

    @operation(writes=True, local=True)
    def allow_folder(self, folder: Path, *, space: str | None = None) -> AllowedFolder:
        """Let administrators connect this folder, or any under it. With `space`, its managers may too, only there."""
        return local_folder.allow(self._caller, folder, space)

    @operation(writes=True, local=True)
    def disallow_folder(self, folder: Path) -> None:
        """Take a folder off the allowed list. Sources under it stop syncing, and their documents stay."""
        local_folder.disallow(self._caller, folder)

    @operation()
    def allowed_folders(self) -> List[AllowedFolder]:
        """List the folders on the server that you may connect."""
        with self._caller.reading() as (conn, view):
            return local_folder.allowed(conn, view)
