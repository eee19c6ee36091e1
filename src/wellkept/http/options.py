"""How a server is set up. Each option is a setting of the store: an argument of `wellkept.open`, or WELLKEPT_<NAME>."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from wellkept.types.errors import Invalid
from wellkept.types.limits import MIB
from wellkept.types.settings import Settings

LOOPBACK = frozenset({"127.0.0.1", "localhost", "::1"})


@dataclass(frozen=True)
class Options:
    url: str
    """The origin at which people and apps reach the server."""
    published: bool
    """Whether that was given, as it is behind a proxy, rather than made from the address that it listens on."""
    exposed: bool
    """Whether it listens on more than loopback."""
    hosts: frozenset[str]
    origins: tuple[str, ...]
    max_body: int
    rate_limit: int
    anonymous_rate_limit: int
    metrics_token: str

    @classmethod
    def of(cls, settings: Settings, host: str, port: int, url: str | None = None) -> "Options":
        shown = "127.0.0.1" if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = url or settings.get("url")
        public = _origin(url or f"http://{shown}:{port}")
        names = {urlsplit(public).hostname or "", host.lower(), *_listed(settings, "allowed_hosts")}
        return cls(
            url=public,
            published=bool(url),
            exposed=host not in LOOPBACK,
            hosts=LOOPBACK | (names - {""}),
            origins=tuple(_origin(origin) for origin in _listed(settings, "allowed_origins")),
            # Room for the largest document, as base64.
            max_body=settings.number("max_body", 72 * MIB),
            rate_limit=settings.number("rate_limit", 30_000),
            anonymous_rate_limit=settings.number("anonymous_rate_limit", 600),
            metrics_token=settings.get("metrics_token"),
        )

    def origin_of(self, request: Request) -> str:
        """OAuth clients insist on the name that they called, such as localhost. The guard has checked it."""
        return self.url if self.published else f"{request.scope['scheme']}://{request.headers['host'].lower()}"

    @property
    def secure(self) -> bool:
        return self.url.startswith("https:")


def _origin(url: str) -> str:
    problem = Invalid(f"{url!r} must be a scheme and a host with no path, such as https://memory.example.com.")
    try:
        parts = urlsplit(url.lower())
        port = parts.port
    except ValueError:
        raise problem from None
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.username:
        raise problem
    usual = port == {"http": 80, "https": 443}[parts.scheme]
    return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if usual else parts.netloc}"


def _listed(settings: Settings, name: str) -> list[str]:
    return settings.get(name).lower().replace(",", " ").split()
