"""OAuth for a person at a browser: Google's loopback flow, with PKCE."""

import base64
import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from wellkept.sources.drive.client import Client
from wellkept.sources.drive.credentials import SCOPE, Credentials, parse_credentials, parse_json
from wellkept.types.errors import Forbidden, Invalid, Unavailable
from wellkept.types.settings import Settings

_PATIENCE_SECONDS = 300


def ask_consent(client_file: str, settings: Settings, show: Callable[[str], None]) -> Credentials:
    """`show` is given the address that the person must open."""
    client = parse_json(client_file).get("installed")
    if not isinstance(client, dict) or not client.keys() >= {"client_id", "client_secret"}:
        raise Invalid("This is not the file of an OAuth client of the 'Desktop app' type. Download one from Google.")
    state, verifier = secrets.token_urlsafe(), secrets.token_urlsafe(48)
    answer: dict[str, str] = {}
    with HTTPServer(("127.0.0.1", 0), _receiver(state, answer)) as server:
        shared = {"client_id": client["client_id"], "redirect_uri": f"http://127.0.0.1:{server.server_port}"}
        query = shared | {
            "response_type": "code",
            "scope": SCOPE,
            "state": state,
            "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("="),
            "code_challenge_method": "S256",
            # Together, these make Google give a refresh token every time.
            "access_type": "offline",
            "prompt": "consent",
        }
        show(f"{settings.get('google_consent_url', 'https://accounts.google.com/o/oauth2/v2/auth')}?{urlencode(query)}")
        server.timeout, deadline = 1, time.monotonic() + _PATIENCE_SECONDS
        while not answer:
            if time.monotonic() > deadline:
                raise Unavailable("Nobody signed in for five minutes. Run the command again.")
            server.handle_request()
    if "code" not in answer:
        raise Forbidden("Access to Google Drive was declined. Run the command again, and allow it.")
    form = {"grant_type": "authorization_code", "code": answer["code"], "code_verifier": verifier}
    with closing(Client(settings)) as google:
        tokens = google.trade(shared | form | {"client_secret": client["client_secret"]})
    return parse_credentials(client | tokens)


def _receiver(state: str, answer: dict[str, str]) -> type[BaseHTTPRequestHandler]:
    class Receiver(BaseHTTPRequestHandler):
        timeout = 2  # Browsers open connections that they never use.

        def do_GET(self) -> None:
            given = dict(parse_qsl(urlsplit(self.path).query))
            if not secrets.compare_digest(given.get("state", "").encode(), state.encode()):
                self.send_error(404)
                return
            answer.update(given)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this page and go back to the terminal.")

        def log_message(self, format: str, *args: Any) -> None:
            """The request holds the code, which must not be logged."""

    return Receiver
