"""Polite and bounded requests to a public website."""

import socket
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

import httpx2
from protego import Protego

from wellkept.learning.website.addresses import site_of, web_url
from wellkept.sources.public_web import PublicOnly
from wellkept.types.errors import Forbidden, Invalid, LimitExceeded, Unavailable
from wellkept.types.limits import MIB

AGENT = "Wellkept"
PAGE_BYTES = 2 * MIB
PAGE_SECONDS = 15.0
SITE_SECONDS = 120.0

_ROBOTS_BYTES = 512 * 1024
_REDIRECTS = 5
_HEADERS = {"user-agent": AGENT, "accept": "text/html, */*;q=0.5", "accept-encoding": "gzip"}


class OutOfTime(LimitExceeded):
    """The time for the whole site is spent."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: httpx2.Headers
    body: bytes
    whole: bool


class Fetcher:
    """Raises one of our errors, with the reason, for whatever it can't or may not fetch."""

    def __init__(self) -> None:
        self._client = httpx2.Client(transport=PublicOnly(), headers=_HEADERS, trust_env=False)
        self._deadline = time.monotonic() + SITE_SECONDS
        self._rules: dict[str, Protego] = {}
        self._last_page = -SITE_SECONDS

    def close(self) -> None:
        self._client.close()

    def get(self, url: str, *, may_leave: bool = False) -> Reply:
        """`may_leave` lets it redirect to another site, as a company's old domain does."""

        def permit(step: str) -> None:
            if not may_leave and site_of(step) != site_of(url):
                raise Forbidden("It redirects to another site, which was not contacted.")
            rules = self.rules(step)
            if not rules.can_fetch(step, AGENT):
                raise Forbidden("The site's robots.txt does not allow reading it.")
            self._pause(rules.crawl_delay(AGENT) or 0)

        reply = self._follow(url, PAGE_BYTES, permit)
        if not reply.whole:
            raise LimitExceeded(f"It is larger than the limit of {PAGE_BYTES:,} bytes.")
        return reply

    def rules(self, url: str) -> Protego:
        """By RFC 9309: a missing robots.txt allows everything, and one that can't be reached allows nothing."""
        address = urljoin(url, "/robots.txt")
        if address not in self._rules:
            reply = self._follow(address, _ROBOTS_BYTES, lambda _: None)
            if reply.status >= 500 or reply.status == 429:
                raise Unavailable(f"The site's robots.txt answered {reply.status}, so nothing may be read for now.")
            body = reply.body if reply.whole else reply.body.rpartition(b"\n")[0]
            self._rules[address] = Protego.parse(body.decode("utf-8-sig", "replace") if reply.status < 300 else "")
        return self._rules[address]

    def _pause(self, delay: float) -> None:
        due = self._last_page + delay
        if due > self._deadline:
            raise OutOfTime(f"The site asks for {delay:g} s between pages, and a run has {SITE_SECONDS:g} s.")
        time.sleep(max(0, due - time.monotonic()))
        self._last_page = time.monotonic()

    def _follow(self, url: str, most: int, permit: Callable[[str], None]) -> Reply:
        for _ in range(_REDIRECTS + 1):
            permit(url)
            reply = self._request(url, most)
            if not (300 <= reply.status < 400 and "location" in reply.headers):
                return reply
            if (target := web_url(reply.headers["location"], url)) is None:
                raise Forbidden("It redirects to something that is not a public web address, which was not contacted.")
            url = target
        raise Invalid(f"It redirects more than {_REDIRECTS} times.")

    def _request(self, url: str, most: int) -> Reply:
        if (seconds := min(PAGE_SECONDS, self._deadline - time.monotonic())) <= 0:
            raise OutOfTime(f"The {SITE_SECONDS:g} s for reading the site ran out.")
        try:
            with (
                _cut_off(seconds) as trace,
                self._client.stream("GET", url, timeout=seconds, extensions={"trace": trace}) as response,
            ):
                body = b"" if response.has_redirect_location else _body(response, most + 1)
                return Reply(url, response.status_code, response.headers, body[:most], len(body) <= most)
        except (httpx2.HTTPError, httpx2.InvalidURL, zlib.error, UnicodeError) as error:
            raise Unavailable(f"It could not be fetched ({type(error).__name__}).") from None


def _body(response: httpx2.Response, most: int) -> bytes:
    """Unpacked here, since the client would unpack a whole chunk before anyone could count it."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", ""):
        raise Invalid("It is compressed in a way that was not asked for.")
    body, received, unpacker = bytearray(), 0, zlib.decompressobj(zlib.MAX_WBITS | 16)
    for chunk in response.iter_raw():
        received += len(chunk)
        body += unpacker.decompress(chunk, most - len(body)) if encoding == "gzip" else chunk
        if len(body) >= most or unpacker.eof:
            break
        if received >= most:
            raise LimitExceeded(f"It is larger than the limit of {most - 1:,} bytes.")
    return bytes(body)


@contextmanager
def _cut_off(seconds: float) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Ends the connection when time is up. A timeout on each read would let a server drip bytes for ever."""
    held: list[socket.socket] = []
    late = threading.Event()

    def trace(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            held.append(info["return_value"].get_extra_info("socket").dup())  # TLS takes the original over.
            if late.is_set():
                cut()

    def cut() -> None:
        late.set()
        for each in held:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield trace
    except httpx2.HTTPError as error:
        if not late.is_set() and not isinstance(error, httpx2.TimeoutException):
            raise
        late.set()
    finally:
        timer.cancel()
        for each in held:
            each.close()
    if late.is_set():
        raise Unavailable(f"It took longer than the limit of {PAGE_SECONDS:g} s.")
