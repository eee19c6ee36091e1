"""Requests to addresses that users chose. They reach the public internet only, whatever DNS or a redirect says."""

import ipaddress
import socket
from collections.abc import Callable, Sequence

import httpx2

from wellkept.types.errors import Forbidden, Unavailable

Resolver = Callable[[str], Sequence[str]]

# These IPv6 ranges carry an IPv4 address inside, which a gateway would go on to.
_WRAPPERS = [ipaddress.ip_network(network) for network in ("64:ff9b::/96", "2002::/16", "::/96")]


def resolve(host: str) -> Sequence[str]:
    try:
        return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        raise Unavailable(f"The name {host} can't be found. Check its spelling.") from None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    local = ip.is_multicast or getattr(ip, "is_site_local", False)
    return ip.is_global and not local and not any(ip in network for network in _WRAPPERS)


class PublicOnly(httpx2.BaseTransport):
    """Connects to the very address that it checked, so that a second DNS answer can't differ from the first."""

    def __init__(self, inner: httpx2.BaseTransport | None = None, resolver: Resolver = resolve) -> None:
        # Connections are not kept: two names at one address must not share a certificate check.
        self._inner = inner or httpx2.HTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))
        self._resolve = resolver

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        try:
            addresses: Sequence[str] = [str(ipaddress.ip_address(host))]
        except ValueError:
            addresses = self._resolve(host)
        if not addresses or not all(map(is_public, addresses)):
            raise Forbidden(f"{host} is not a public address, so it was not contacted.")
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=min(addresses, key=lambda address: ":" in address)),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return self._inner.handle_request(pinned)

    def close(self) -> None:
        self._inner.close()
