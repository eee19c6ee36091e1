"""Runs the server."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from wellkept.http.app import create_app
from wellkept.http.options import Options
from wellkept.store.memory import Memory
from wellkept.store.store import Store
from wellkept.types.errors import Unavailable
from wellkept.types.tokens import DEFAULT_PORT


class Server:
    """Listens from the moment that it is made, and answers once it runs. Port 0 takes any that is free."""

    def __init__(self, store: Store, host: str = "127.0.0.1", port: int = DEFAULT_PORT, url: str | None = None) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except (OSError, OverflowError) as error:
            cause = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else error
            raise Unavailable(f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port.") from None
        # Connections inherit this. Without it, each answer's body waits for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        try:
            self.options = Options.of(store.core.settings, host, self.port, url)
            self.app = create_app(store, self.options)
        except BaseException:
            self._socket.close()
            raise
        # No access log: addresses hold sign-in codes and the names of notes.
        config = uvicorn.Config(
            self.app,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=20,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def serve(
    store: Store,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    *,
    url: str | None = None,
    person: Memory | None = None,
    open_browser: bool = True,
) -> None:
    """Serve until interrupted. It prints a one-time sign-in link for `person`, who is the owner unless given."""
    store.core.searcher.encoder.start()
    server = Server(store, host, port, url)
    options = server.options
    lines = [f"Serving {store.location} at {options.url}", f"  MCP: {options.url}/mcp"]
    lines.append(f"  REST: {options.url}/openapi.json")
    terminal = sys.stdout.isatty()
    if terminal or not (options.exposed or options.published):
        link = (person or store.owner()).tokens.signin_link().url
        lines.append(f"Sign in once, within an hour: {link}")
        if terminal and open_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    else:
        # Whoever reads a team server's log must not become its owner.
        lines.append(f"To sign in, run: wellkept token signin-link --url {options.url}")
    if options.exposed and not options.secure:
        lines.append("This is plain HTTP on a network. Put TLS before it, and give that address as --url.")
    print("\n".join(lines), flush=True)
    with suppress(KeyboardInterrupt):
        server.run()


def _has_screen() -> bool:
    # Otherwise a text browser would take over the terminal, and spend the link.
    return sys.platform != "linux" or any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
