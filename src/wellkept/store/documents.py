"""memory.documents"""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wellkept.entries import documents
from wellkept.entries.caller import Caller
from wellkept.sources import files, uploads
from wellkept.store.operations import Namespace, operation
from wellkept.types.documents import Document, Excerpt, Indexing
from wellkept.types.errors import Invalid
from wellkept.types.inputs import Metadata, PageSize, Version
from wellkept.types.records import Receipt
from wellkept.types.results import Page

Tags = list[str]
Offset = Annotated[int, Field(ge=0)]


class Documents(Namespace):
    """Uploaded and synced files, returned with citations."""

    prefix = "documents."

    def add(
        self,
        data: bytes | str | os.PathLike[str] | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        name: str | None = None,
        space: str | None = None,
        title: str | None = None,
        tags: Tags | None = None,
        metadata: Metadata | None = None,
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Add a file by its path, which is read on this machine, or by its bytes and a name."""
        file = path if data is None else data
        if file is None or (data is not None and path is not None):
            raise Invalid("Give a file's path or its bytes, and not both.")
        if isinstance(file, str | os.PathLike):
            # A server checks its own limit, which a client doesn't know.
            limits = self._binding.view().limits if isinstance(self._binding, Caller) else None
            name = f"./{Path(file).name}" if name is None else name
            file = files.read_given(Path(file), limits)
        if name is None:
            raise Invalid("Bytes need a name, such as name='contracts/orvane.pdf'.")
        return self.upload(
            file, name, space=space, title=title, tags=tags, metadata=metadata, version=version,
            idempotency_key=idempotency_key,
        )  # fmt: skip

    @operation(writes=True)
    def upload(
        self,
        data: bytes,
        name: str,
        *,
        space: str | None = None,
        title: str | None = None,
        tags: Tags | None = None,
        metadata: Metadata | None = None,
        version: Version | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Add a file's bytes as the document at the path `name`. One that is there already gets a new version."""
        return uploads.upload(self._caller, data, name, space, title, tags, metadata, version)

    @operation()
    def list(self, folder: str = "", *, cursor: str | None = None, limit: PageSize = 1_000) -> Page[Document]:
        """List the documents under a folder, or those of every space, in order of path."""
        with self._caller.reading() as (conn, view):
            return documents.listing(conn, view, folder, cursor, limit)

    @operation()
    def read(
        self,
        document: str,
        *,
        version: Version | None = None,
        page: Annotated[int, Field(ge=1)] | None = None,
        start: Offset | None = None,
        end: Offset | None = None,
    ) -> Excerpt:
        """Read a document by its path or id: all of it, one page, or the character range of a citation."""
        with self._caller.reading() as (conn, view):
            return documents.excerpt(conn, view, documents.find(conn, view, document), version, page, start, end)

    @operation()
    def progress(self, document: str) -> Indexing:
        """Say how much of a document has been indexed."""
        with self._caller.reading() as (conn, view):
            return documents.indexing(
                conn, view, documents.find(conn, view, document), self._caller.core.searcher.encoder
            )
