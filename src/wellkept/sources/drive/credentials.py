"""Google's two kinds of credentials file, and the request that trades each for an access token."""

import json
import time
from typing import Any

from wellkept.types.errors import Invalid
from wellkept.types.settings import Settings

Credentials = dict[str, Any]

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
_NEEDED = {
    "service_account": ("client_email", "private_key"),
    "authorized_user": ("client_id", "client_secret", "refresh_token"),
}
_LONGEST = 16_384
_ASSERTION_SECONDS = 3_600


def token_url(settings: Settings) -> str:
    """Never the address in the credentials: whoever sends those must not choose where the server connects."""
    return settings.get("google_token_url", "https://oauth2.googleapis.com/token")


def parse_credentials(fields: Credentials) -> Credentials:
    """Only the fields that are needed. No message here may quote a value."""
    if "installed" in fields or "web" in fields:
        raise Invalid("This is an OAuth client's file, which grants no access yet. Give it to `wellkept drive-login`.")
    kind = "service_account" if "private_key" in fields else "authorized_user"
    kept = {name: fields.get(name) for name in (*_NEEDED[kind], *(["subject"] if fields.get("subject") else []))}
    if missing := [name for name, value in kept.items() if not isinstance(value, str) or not 0 < len(value) < _LONGEST]:
        raise Invalid(f"The credentials lack {', '.join(missing)}. Give a service account's key, or an OAuth token.")
    return kept | {"type": kind}


def parse_json(text: str) -> Credentials:
    try:
        fields = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Invalid("The credentials are not a JSON object. Give the content of the file that Google made.")
    return fields


def token_request(credentials: Credentials, audience: str) -> dict[str, str]:
    if credentials["type"] == "authorized_user":
        return {"grant_type": "refresh_token"} | {name: credentials[name] for name in _NEEDED["authorized_user"]}
    import jwt

    issued = int(time.time())
    claims = {"iss": credentials["client_email"], "scope": SCOPE, "aud": audience}
    claims |= {"iat": issued, "exp": issued + _ASSERTION_SECONDS}
    if "subject" in credentials:  # The user that a service account with domain-wide delegation acts for.
        claims["sub"] = credentials["subject"]
    try:
        assertion = jwt.encode(claims, jwt.Key.load(credentials["private_key"], "RS256"), "RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise Invalid("The service account's private_key is not an RSA key. Download the key file again.") from None
    return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
