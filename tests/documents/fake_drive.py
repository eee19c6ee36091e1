"""Google Drive and its token endpoint, on loopback.

It takes only the methods, parameters and fields that Drive v3's discovery document (revision 20261123) lists, with
that document's defaults, and it answers with only the fields that were asked for.
"""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import jwt

FOLDER = "application/vnd.google-apps.folder"
OAUTH = {"client_id": "app", "client_secret": "quillon-secret", "refresh_token": "quillon-refresh"}
PAGE = 2

_LISTING = {"driveId", "includeItemsFromAllDrives", "pageSize", "pageToken", "spaces", "supportsAllDrives"}
PARAMETERS = {
    "files.list": _LISTING | {"corpora", "orderBy", "q"},
    "files.get": {"acknowledgeAbuse", "supportsAllDrives"},
    "files.export": {"mimeType"},
    "changes.list": _LISTING | {"includeCorpusRemovals", "includeRemoved", "restrictToMyDrive"},
    "changes.getStartPageToken": {"driveId", "supportsAllDrives"},
}
_FILE = dict.fromkeys(
    ["id", "name", "mimeType", "parents", "trashed", "size", "md5Checksum", "modifiedTime", "driveId"]
)
_CHANGE = {"changeType": None, "fileId": None, "removed": None, "driveId": None, "file": _FILE}
FIELDS = {
    "files.list": {"nextPageToken": None, "incompleteSearch": None, "files": _FILE},
    "files.get": _FILE,
    "changes.list": {"nextPageToken": None, "newStartPageToken": None, "changes": _CHANGE},
    "changes.getStartPageToken": {"startPageToken": None},
}
_PATHS = {"files": "files.list", "changes": "changes.list", "changes/startPageToken": "changes.getStartPageToken"}
_EXPORT_TYPES = {"document": "wordprocessingml", "spreadsheet": "spreadsheetml", "presentation": "presentationml"}


class Refusal(Exception):
    def __init__(self, status, reason, **headers):
        self.status, self.reason, self.headers = status, reason, headers


class FakeDrive:
    def __init__(self):
        self.files, self.contents, self.feed, self.calls = {}, {}, [], []
        self.tokens, self.faults, self.public_key, self.challenge = set(), {}, None, None
        self.incomplete = False
        self._numbers = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, parent=None, content=None, kind="text/plain", *, shared_drive=False):
        """With no content, a folder."""
        file_id = f"id{next(self._numbers)}"
        drive = file_id if shared_drive else self.files.get(parent, {}).get("driveId")
        self.files[file_id] = {"id": file_id, "mimeType": FOLDER if content is None else kind, "trashed": False}
        self.change(file_id, content, name=name, parents=parent and [parent], driveId=drive)
        return file_id

    def change(self, file_id, content=None, **fields):
        file = self.files[file_id]
        file |= {name: value for name, value in fields.items() if value is not None}
        file["modifiedTime"] = f"2026-01-01T00:00:00.{next(self._numbers):03}Z"
        if content is not None:
            self.contents[file_id] = content
            if "google-apps" not in file["mimeType"]:
                file |= {"size": str(len(content)), "md5Checksum": hashlib.md5(content).hexdigest()}
        self.feed.append((file_id, file.get("driveId")))

    def delete(self, file_id):
        self.feed.append((file_id, self.files.pop(file_id).get("driveId")))

    def sign_in(self, form):
        tokens = {"access_token": f"quillon-access-{next(self._numbers)}", "token_type": "Bearer", "expires_in": 3599}
        if form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            claims = jwt.decode(
                form["assertion"], jwt.Key.load(self.public_key, "RS256"), ["RS256"], audience=f"{self.url}/token"
            )
            valid = claims["scope"] == "https://www.googleapis.com/auth/drive.readonly"
        elif form["grant_type"] == "authorization_code":
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            valid = (form["code"], proof.decode().rstrip("=")) == ("granted", self.challenge)
            tokens["refresh_token"] = OAUTH["refresh_token"]
        else:
            valid = form == OAUTH | {"grant_type": "refresh_token"}
        if not valid:
            return 400, {"error": "invalid_grant", "error_description": f"Bad request: {form}"}
        self.tokens.add(f"Bearer {tokens['access_token']}")
        return 200, tokens

    def answer(self, path, query, authorization):
        method = _PATHS.get(path) or ("files.export" if path.endswith("/export") else "files.get")
        self.calls.append(call := "download" if query.get("alt") == "media" else method)
        if authorization not in self.tokens:
            raise Refusal(401, "authError")
        if fault := next(self.faults.get(call, iter([])), None):
            raise fault
        if query.keys() - PARAMETERS[method] - {"alt", "fields"} or int(query.get("pageSize", 1)) > 1_000:
            raise Refusal(400, "invalidParameter")
        reply = getattr(self, "_" + method.replace(".", "_").lower())(path, query)
        if isinstance(reply, bytes) or "fields" not in query:
            return reply
        return _select(reply, _parse_fields(iter(re.findall(r"\w+|[()]", query["fields"]))), FIELDS[method])

    def _files_get(self, path, query):
        file = self.files.get(path.split("/")[1])
        if file is None or ("driveId" in file and query.get("supportsAllDrives") != "true"):
            raise Refusal(404, "notFound")
        if query.get("alt") == "media" and "google-apps" in file["mimeType"]:
            raise Refusal(403, "fileNotDownloadable")
        return self.contents[file["id"]] if query.get("alt") == "media" else file

    def _files_export(self, path, query):
        file = self.files[path.split("/")[1]]
        if _EXPORT_TYPES.get(file["mimeType"].rpartition(".")[2], "none") not in query["mimeType"]:
            raise Refusal(403, "fileNotExportable")
        return self.contents[file["id"]]

    def _files_list(self, path, query):
        if (query.get("corpora") == "drive") != ("driveId" in query):
            raise Refusal(403, "teamDriveIdRequiresTeamDriveCorpora")
        parent, untrashed = re.fullmatch(r"'(\w+)' in parents( and trashed = false)?", query["q"]).groups()
        found = [
            file
            for file in self.files.values()
            if parent in file.get("parents", []) and not (untrashed and file["trashed"])
            if _in_corpus(file.get("driveId"), query)
        ]
        start = int(query.get("pageToken", 0))
        more = {"nextPageToken": str(start + PAGE)} if start + PAGE < len(found) else {}
        return {"files": found[start : start + PAGE], "incompleteSearch": self.incomplete} | more

    def _changes_getstartpagetoken(self, path, query):
        return {"startPageToken": str(len(self.feed))}

    def _changes_list(self, path, query):
        start = int(query["pageToken"])
        changes = [
            {"changeType": "file", "fileId": file_id, "removed": file_id not in self.files}
            | ({"file": self.files[file_id]} if file_id in self.files else {})
            for file_id, drive in self.feed[start : start + PAGE]
            if _in_corpus(drive, query)
        ]
        changes += [{"changeType": "drive", "driveId": query["driveId"]}] if "driveId" in query else []
        if start + PAGE < len(self.feed):
            return {"changes": changes, "nextPageToken": str(start + PAGE)}
        return {"changes": changes, "newStartPageToken": str(len(self.feed))}


def _in_corpus(drive, query):
    every = query.get("supportsAllDrives") == query.get("includeItemsFromAllDrives") == "true"
    return drive == query.get("driveId") and (every or drive is None)


def _parse_fields(tokens):
    wanted = {}
    for token in tokens:
        if token == ")":
            break
        if token == "(":
            wanted[next(reversed(wanted))] = _parse_fields(tokens)
        else:
            wanted[token] = None
    return wanted


def _select(value, wanted, known):
    if wanted is None:
        return value
    if wanted.keys() - known.keys():
        raise Refusal(400, "invalidParameter")
    if isinstance(value, list):
        return [_select(each, wanted, known) for each in value]
    return {name: _select(value[name], inner, known[name]) for name, inner in wanted.items() if name in value}


def _handler(drive):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self._send(*drive.sign_in(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))))

        def do_GET(self):
            url, authorization = urlsplit(self.path), self.headers["Authorization"]
            try:
                path = url.path.removeprefix("/drive/v3/")
                self._send(200, drive.answer(path, dict(parse_qsl(url.query)), authorization))
            except Refusal as refusal:
                error = {"code": refusal.status, "message": authorization, "errors": [{"reason": refusal.reason}]}
                self._send(refusal.status, {"error": error}, **refusal.headers)

        def _send(self, status, body, **headers):
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(data)}).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    return Handler
