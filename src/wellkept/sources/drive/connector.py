"""Lists the files under one Drive folder or shared drive, in full or from the changes feed."""

import re
import time
from collections import deque
from typing import Any

from wellkept.sources.connector import Listing, SourceFile
from wellkept.sources.drive.client import DriveClient
from wellkept.sources.drive.credentials import Credentials
from wellkept.sources.extraction import SUFFIXES
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.limits import Limits
from wellkept.types.settings import Settings

_FOLDER = "application/vnd.google-apps.folder"
_NATIVE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
_SUFFIX_OF = {
    "application/pdf": ".pdf",
    f"{_OFFICE}wordprocessingml.document": ".docx",
    f"{_OFFICE}spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}presentationml.presentation": ".pptx",
    "text/html": ".html",
    "text/csv": ".csv",
    "text/markdown": ".md",
    "text/plain": ".txt",
}
# These keep headings, every sheet and slide numbers, which an export as text would lose.
_EXPORTS = {
    f"{_NATIVE}document": f"{_OFFICE}wordprocessingml.document",
    f"{_NATIVE}spreadsheet": f"{_OFFICE}spreadsheetml.sheet",
    f"{_NATIVE}presentation": f"{_OFFICE}presentationml.presentation",
}
_FILE_FIELDS = "id,name,mimeType,parents,trashed,size,md5Checksum,modifiedTime"
_ID = re.compile(r"(?:https://drive\.google\.com/\S*?(?:folders/|[?&]id=))?([A-Za-z0-9_-]{1,200})/?(?:[?&#]\S*)?")
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f\x7f\x85\u2028\u2029]|^[.\s]*$")
# The feed doesn't report everything, such as access that is inherited from a folder above.
_FULL_LISTING_SECONDS = 24 * 3_600


def folder_id(given: str) -> str:
    if found := _ID.fullmatch(given.strip()):
        return found.group(1)
    raise Invalid("That is not a Drive folder. Give its link or its id, or 'root' for all of My Drive.")


class Drive:
    def __init__(self, folder: str, credentials: Credentials, settings: Settings, limits: Limits) -> None:
        self._folder, self._limits = folder, limits
        self._client = DriveClient(credentials, settings)
        self._in_drive: dict[str, str] = {}

    def root(self) -> tuple[str, str]:
        """The folder's id and name."""
        found = self._client.get(
            f"files/{self._folder}", fields="id,name,mimeType,trashed,driveId", supportsAllDrives=True
        )
        if found["mimeType"] != _FOLDER:
            raise Invalid("That is a file, not a folder. Connect the folder that holds it.")
        if found.get("trashed"):
            raise NotFound("The Drive folder is in the bin, so nothing was changed. Restore it, or remove the source.")
        self._in_drive = {"driveId": found["driveId"]} if "driveId" in found else {}
        return found["id"], _name(found)

    def list(self, cursor: dict[str, Any]) -> Listing:
        self.root()  # A folder that can't be reached would list as empty.
        recent = cursor and time.time() - cursor["listed_at"] < _FULL_LISTING_SECONDS
        if recent and cursor["drive"] == self._in_drive and (changes := self._changes(cursor)):
            return changes
        return self._everything()

    def fetch(self, file: SourceFile) -> bytes:
        if file.export_as:
            return self._client.download(f"files/{file.id}/export", self._limits.document, mimeType=file.export_as)
        return self._client.download(f"files/{file.id}", self._limits.document, alt="media", supportsAllDrives=True)

    def close(self) -> None:
        self._client.close()

    def _everything(self) -> Listing:
        # Taken first, so that what changes during the listing is in the feed.
        start = self._client.get("changes/startPageToken", supportsAllDrives=True, **self._in_drive)
        folders, waiting = {self._folder: ""}, deque([self._folder])
        files, incomplete = [], None
        while waiting:
            parent = waiting.popleft()
            for page in self._client.pages(
                "files",
                q=f"'{parent}' in parents and trashed = false",
                fields=f"nextPageToken,incompleteSearch,files({_FILE_FIELDS})",
                corpora="drive" if self._in_drive else "user",
                **self._every_drive(),
            ):
                if page.get("incompleteSearch") or "files" not in page:
                    incomplete = "Google Drive gave an incomplete listing."
                for found in page.get("files", []):
                    if found["mimeType"] == _FOLDER and found["id"] not in folders:
                        folders[found["id"]] = f"{folders[parent]}{_name(found)}/"
                        waiting.append(found["id"])
                    elif file := _readable(found, folders[parent]):
                        files.append(file)
        self.root()  # Access that ended during the listing would have made it short.
        cursor = {"token": start["startPageToken"], "folders": folders, "drive": self._in_drive}
        return Listing(files, incomplete=incomplete, cursor=cursor | {"listed_at": time.time()})

    def _changes(self, cursor: dict[str, Any]) -> Listing | None:
        """None if everything must be listed again: a folder has changed, or the feed has lost its place."""
        fields = f"nextPageToken,newStartPageToken,changes(fileId,removed,file({_FILE_FIELDS}))"
        try:
            pages = [*self._client.pages("changes", pageToken=cursor["token"], fields=fields, **self._every_drive())]
        except (Invalid, NotFound):
            return None
        folders = cursor["folders"]
        latest = {each["fileId"]: each for page in pages for each in page.get("changes", []) if "fileId" in each}
        files, removed = [], []
        for file_id, change in latest.items():
            found = change.get("file", {})
            present = not change.get("removed") and not found.get("trashed")
            inside = next((folders[each] for each in found.get("parents", []) if present and each in folders), None)
            if file_id in folders or found.get("mimeType") == _FOLDER:
                path = None if inside is None else f"{inside}{_name(found)}/"
                if file_id != self._folder and path != folders.get(file_id):
                    return None
            elif inside is not None and (file := _readable(found, inside)):
                files.append(file)
            else:
                removed.append(file_id)
        return Listing(files, removed, cursor=cursor | {"token": pages[-1].get("newStartPageToken", cursor["token"])})

    def _every_drive(self) -> dict[str, Any]:
        return {"supportsAllDrives": True, "includeItemsFromAllDrives": True, **self._in_drive}


def _readable(found: dict[str, Any], folder: str) -> SourceFile | None:
    """None for what has no text to read, such as a picture, a form or a shortcut."""
    name, kind = _name(found), found["mimeType"]
    if export_as := _EXPORTS.get(kind):
        return SourceFile(found["id"], folder + name + _SUFFIX_OF[export_as], found["modifiedTime"], 0, export_as)
    named = name.lower().endswith(SUFFIXES)
    if kind.startswith(_NATIVE) or not (named or kind in _SUFFIX_OF):
        return None
    path = folder + name + ("" if named else _SUFFIX_OF[kind])
    return SourceFile(found["id"], path, found.get("md5Checksum") or found["modifiedTime"], int(found.get("size", 0)))


def _name(found: dict[str, Any]) -> str:
    """Drive allows names that no path can hold, such as 'Q1/Q2' and '..'."""
    return _NOT_IN_A_NAME.sub("_", found["name"])
