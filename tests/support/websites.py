"""A company's website on loopback, behind a mock resolver. Whatever address is asked for, only this server is reached.

with Site(monkeypatch) as site:
    site.pages["/about"] = page("We were founded in 1998.")
    store.owner().website.learn("orvane.example", autonomy="full")
"""

from contextlib import suppress
from dataclasses import dataclass, field

import httpx2

import wellkept
from tests.support.loopback import Loopback, QuietHandler
from wellkept.sources.public_web import PublicOnly

PUBLIC = "93.184.216.34"


@dataclass
class Answer:
    body: bytes | str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def page(*paragraphs, links=(), title="Orvane", extra=""):
    menu = "".join(f'<a href="{link}">more</a>' for link in links)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<!doctype html><title>{title}</title><nav>{menu}</nav><main>{text}{extra}</main>"


def redirect(location):
    return Answer(status=302, headers={"Location": location})


class Site(Loopback):
    def __init__(self, monkeypatch):
        super().__init__(_Handler)
        self.pages = {}
        """Path, or host and path -> HTML, an Answer, or a function of the handler that gives one or answers itself."""
        self.dns = {"orvane.example": [PUBLIC]}
        self.requested = []
        self.connected = []
        """The addresses that the product would have connected to."""
        monkeypatch.setattr(
            "wellkept.learning.website.fetching.PublicOnly",
            lambda: PublicOnly(_ToLoopback(self, self.server_port), self._resolve),
        )

    def _resolve(self, host):
        if host not in self.dns:
            raise wellkept.Unavailable(f"The name {host} can't be found.")
        return self.dns[host]() if callable(self.dns[host]) else self.dns[host]


class _ToLoopback(httpx2.HTTPTransport):
    def __init__(self, site, port):
        super().__init__(verify=False, limits=httpx2.Limits(max_keepalive_connections=0))
        self._site, self._port = site, port

    def handle_request(self, request):
        self._site.connected.append(request.url.host)
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self._port)
        return super().handle_request(request)


class _Handler(QuietHandler):
    def do_GET(self):
        site = self.server
        site.requested.append(self.path)
        answer = site.pages.get(self.headers["Host"] + self.path, site.pages.get(self.path, Answer(status=404)))
        with suppress(OSError):  # The client hangs up on what is too large or too slow.
            if (answer := answer(self) if callable(answer) else answer) is not None:
                self._send(answer if isinstance(answer, Answer) else Answer(answer))

    def _send(self, answer):
        self.send_response(answer.status)
        for name, value in {"Content-Type": "text/html", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body.encode() if isinstance(answer.body, str) else answer.body)
