"""Signing in through an OpenID Connect provider, by the authorization code flow with PKCE."""

import base64
import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urlsplit

import httpx2
import jwt

from wellkept.access.actor import DEFAULT
from wellkept.access.auth.federation import Vouched
from wellkept.http.options import LOOPBACK
from wellkept.types.errors import Forbidden, Invalid, Unavailable
from wellkept.types.ids import digest
from wellkept.types.settings import Settings

# Public-key signatures only: never "none", nor a shared secret.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


@dataclass(frozen=True)
class Handshake:
    """One sign-in's secrets, derived from a seed in the browser's cookie, so that any node can finish it."""

    seed: str

    @classmethod
    def new(cls) -> "Handshake":
        return cls(secrets.token_hex(32))

    def secret(self, purpose: str) -> str:
        return hmac.digest(self.seed.encode(), purpose.encode(), "sha256").hex()


@dataclass(frozen=True)
class IdentityProvider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    redirect_uri: str
    scopes: str
    user_claim: str
    groups_claim: str
    org: str
    workspace: str

    @classmethod
    def of(cls, settings: Settings, redirect_uri: str) -> "IdentityProvider | None":
        if not (issuer := settings.get("oidc_issuer")):
            return None
        if not _protected(issuer) or not settings.get("oidc_client_id"):
            raise Invalid("Single sign-on needs an https URL in WELLKEPT_OIDC_ISSUER, and WELLKEPT_OIDC_CLIENT_ID.")
        return cls(
            issuer,
            settings.get("oidc_client_id"),
            settings.get("oidc_client_secret"),
            redirect_uri,
            settings.get("oidc_scopes", "openid email profile"),
            settings.get("oidc_user_claim", "email"),
            settings.get("oidc_groups_claim", "groups"),
            settings.get("oidc_org", DEFAULT),
            settings.get("oidc_workspace", DEFAULT),
        )

    def authorization_url(self, handshake: Handshake) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(handshake.secret("verifier").encode()).digest())
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "scope": self.scopes,
            "state": handshake.secret("state"),
            "nonce": handshake.secret("nonce"),
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return str(httpx2.URL(self._discover()["authorization_endpoint"]).copy_merge_params(query))

    def identify(self, handshake: Handshake, answer: Mapping[str, str]) -> Vouched:
        state = answer.get("state", "").encode()
        if not handshake.seed or not hmac.compare_digest(state, handshake.secret("state").encode()):
            raise Forbidden("This sign-in was not started in this browser, or took too long. Try again.")
        if "code" not in answer:
            raise Forbidden("The identity provider did not sign you in. Try again.")
        provider = self._discover()
        tokens = self._exchange(provider, answer["code"], handshake)
        claims = self._verified(tokens.get("id_token", ""), provider)
        if claims.get("nonce") != handshake.secret("nonce") or claims.get("azp", self.client_id) != self.client_id:
            raise Forbidden("The identity provider's answer is for another sign-in. Try again.")
        if not {self.user_claim, self.groups_claim} <= claims.keys() and "userinfo_endpoint" in provider:
            bearer = {"Authorization": f"Bearer {tokens.get('access_token')}"}
            more = _fetch("GET", provider["userinfo_endpoint"], headers=bearer)
            claims = more | claims if more.get("sub") == claims["sub"] else claims
        return self._vouched(claims)

    def _vouched(self, claims: Mapping[str, Any]) -> Vouched:
        user = claims.get(self.user_claim)
        if not isinstance(user, str):
            raise Forbidden(f"The identity provider sent no {self.user_claim!r} claim. Check WELLKEPT_OIDC_USER_CLAIM.")
        if self.user_claim == "email" and claims.get("email_verified") not in (True, "true"):
            raise Forbidden("The identity provider has not verified your email address. Verify it there first.")
        groups = claims.get(self.groups_claim)
        names = [group for group in (groups if isinstance(groups, list) else [groups]) if isinstance(group, str)]
        return Vouched(digest(json.dumps([claims["iss"], claims["sub"]])), user, names)

    def _discover(self) -> dict[str, Any]:
        provider = _fetch("GET", f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
        ours = str(provider.get("issuer")).rstrip("/") == self.issuer.rstrip("/")
        if not ours or not all(_protected(str(provider.get(name))) for name in _ENDPOINTS):
            raise Unavailable("The identity provider's configuration doesn't match WELLKEPT_OIDC_ISSUER. Check it.")
        return provider

    def _exchange(self, provider: Mapping[str, Any], code: str, handshake: Handshake) -> dict[str, Any]:
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": self.redirect_uri}
        form["code_verifier"] = handshake.secret("verifier")
        methods = provider.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if self.client_secret and "client_secret_basic" in methods:
            basic = (quote_plus(self.client_id), quote_plus(self.client_secret))
            return _fetch("POST", provider["token_endpoint"], data=form, auth=basic)
        form |= {"client_id": self.client_id} | ({"client_secret": self.client_secret} if self.client_secret else {})
        return _fetch("POST", provider["token_endpoint"], data=form)

    def _verified(self, id_token: str, provider: Mapping[str, Any]) -> dict[str, Any]:
        # The keys are fetched for each sign-in, so a rotated one is never missed.
        try:
            keys = jwt.PyJWKSet.from_dict(_fetch("GET", provider["jwks_uri"]))
            key_id = jwt.get_unverified_header(id_token).get("kid")
            return jwt.decode(
                id_token,
                keys[key_id] if key_id else keys.keys[0],
                _ALGORITHMS,
                audience=self.client_id,
                issuer=provider["issuer"],
                leeway=60,
                options={"require": ["exp", "iat", "sub"]},
            )
        except (jwt.PyJWTError, KeyError, TypeError) as error:
            raise Forbidden(f"The identity provider's token is not valid ({type(error).__name__}).") from None


def _protected(url: str) -> bool:
    return url.startswith("https://") or (url.startswith("http://") and urlsplit(url).hostname in LOOPBACK)


def _fetch(method: str, url: str, **request: Any) -> dict[str, Any]:
    try:
        response = httpx2.request(method, url, timeout=15, trust_env=urlsplit(url).hostname not in LOOPBACK, **request)
        if response.is_client_error and method == "POST":
            raise Forbidden("The identity provider refused this sign-in. Try again, then check the client's secret.")
        return dict(response.raise_for_status().json())
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError) as error:
        raise Unavailable(f"The identity provider gave no usable answer ({type(error).__name__}). Try again.") from None
