"""Requests to Drive: signing in, paging, and backing off."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from time import sleep
from typing import Any

from wellkept.sources.drive.credentials import Credentials, token_request, token_url
from wellkept.types.errors import Error, Forbidden, Invalid, LimitExceeded, NotFound, Unavailable
from wellkept.types.limits import MIB
from wellkept.types.settings import Settings

_TRIES = 7
_LONGEST_WAIT = 64
_TIMEOUT = 60
_LARGEST_JSON = 32 * MIB
_RATE_LIMITS = ("rateLimitExceeded", "userRateLimitExceeded")
_REASON = re.compile(r"[A-Za-z_]{1,40}")


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    retry_after: str = ""

    def json(self) -> dict[str, Any]:
        try:
            fields = json.loads(self.body)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise Unavailable("Google's reply is not what its API describes. Check any proxy, and try again.")
        return fields

    @property
    def reason(self) -> str:
        """Google's code for a refusal. Its message is left out, as it may quote the request."""
        try:
            error = self.json()["error"]
            reason = error if isinstance(error, str) else error["errors"][0]["reason"]
            return reason if _REASON.fullmatch(reason) else f"HTTP {self.status}"
        except (Unavailable, LookupError, TypeError):
            return f"HTTP {self.status}"


class Client:
    def __init__(self, settings: Settings) -> None:
        import httpx2

        self._http = httpx2.Client(timeout=_TIMEOUT)
        self._token_url = token_url(settings)

    def close(self) -> None:
        self._http.close()

    def trade(self, form: dict[str, str]) -> dict[str, Any]:
        """A request to the token endpoint."""
        reply = self.send("POST", self._token_url, _LARGEST_JSON, data=form)
        if reply.status != 200 or "access_token" not in reply.json():
            raise Forbidden(f"Google refused the credentials ({reply.reason}). Give the source new ones.")
        return reply.json()

    def send(self, method: str, url: str, most: int, **options: Any) -> _Reply:
        """Rate limits, server faults and broken connections are tried again, with longer and longer waits."""
        import httpx2

        for attempt in range(_TRIES):
            wait = 2**attempt + random.random()
            try:
                reply = self._once(method, url, most, options)
            except httpx2.HTTPError as error:
                cause = type(error).__name__
                if isinstance(error, httpx2.ConnectError | httpx2.TimeoutException) and attempt:
                    break  # With no network, nobody should wait for minutes.
            else:
                if (
                    reply.status < 500
                    and reply.status != 429
                    and not (reply.status == 403 and reply.reason in _RATE_LIMITS)
                ):
                    return reply
                cause = reply.reason
                wait = max(wait, int(reply.retry_after) if reply.retry_after.isdecimal() else 0)
            if attempt + 1 < _TRIES:
                sleep(min(wait, _LONGEST_WAIT))
        raise Unavailable(f"Google Drive can't be used now ({cause}). The next sync goes on from here.")

    def _once(self, method: str, url: str, most: int, options: dict[str, Any]) -> _Reply:
        with self._http.stream(method, url, **options) as response:
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > (most if response.is_success else _LARGEST_JSON):
                    raise LimitExceeded(f"The file is larger than the limit of {most:,} bytes. Split it.")
            return _Reply(response.status_code, bytes(body), response.headers.get("retry-after", "")[:6])


class DriveClient(Client):
    def __init__(self, credentials: Credentials, settings: Settings) -> None:
        super().__init__(settings)
        self._credentials = credentials
        self._base = settings.get("google_drive_url", "https://www.googleapis.com/drive/v3").rstrip("/")
        self._access_token: str | None = None

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._get(path, _LARGEST_JSON, query).json()

    def download(self, path: str, most: int, **query: Any) -> bytes:
        return self._get(path, most, query).body

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        while True:
            yield (page := self.get(path, pageSize=1_000, **query))
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def _get(self, path: str, most: int, query: dict[str, Any]) -> _Reply:
        for _ in range(2):  # An access token lasts an hour, and a sync may take longer.
            if self._access_token is None:
                self._access_token = self.trade(token_request(self._credentials, self._token_url))["access_token"]
            headers = {"Authorization": f"Bearer {self._access_token}"}
            reply = self.send("GET", f"{self._base}/{path}", most, params=query, headers=headers, follow_redirects=True)
            if reply.status == 200:
                return reply
            if reply.status != 401:
                break
            self._access_token = None
        raise _refusal(reply)


def _refusal(reply: _Reply) -> Error:
    if reply.reason == "exportSizeLimitExceeded":
        return LimitExceeded("Google exports at most 10 MB of a Doc, Sheet or Slides file. Split it.")
    if reply.status == 401 or reply.reason == "dailyLimitExceeded":
        return Unavailable(f"Google Drive refuses this account for now ({reply.reason}). Check it in Google's console.")
    if reply.status == 404:
        return NotFound("Google Drive has no such file or folder. Check that it is shared with the connected account.")
    return (Forbidden if reply.status == 403 else Invalid)(f"Google Drive refused the request ({reply.reason}).")
