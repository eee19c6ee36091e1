"""How one process opens a store. What an organization decides for itself is kept in the database."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from wellkept.types.errors import Invalid

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_NAMES = (
    *("encoder", "encoder_url", "encoder_api_key"),
    *("model", "model_url", "model_key", "model_timeout", "model_input_tokens", "model_output_tokens"),
    *("google_drive_url", "google_token_url", "google_consent_url"),
    *("url", "allowed_hosts", "allowed_origins", "max_body", "rate_limit", "anonymous_rate_limit", "metrics_token"),
    *("oidc_issuer", "oidc_client_id", "oidc_client_secret", "oidc_scopes", "oidc_user_claim", "oidc_groups_claim"),
    *("oidc_org", "oidc_workspace"),
    *("served_at", "demo"),  # These two are set by Wellkept itself.
)


@dataclass(frozen=True)
class Settings:
    """Each setting is an argument of `wellkept.open`, or else the environment variable WELLKEPT_<NAME>."""

    given: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name in self.given.keys() - _NAMES:
            raise Invalid(f"There is no setting named {name!r}. The settings are: {', '.join(_NAMES[:-2])}.")

    def get(self, name: str, default: str = "") -> str:
        return self.given.get(name) or os.environ.get(f"WELLKEPT_{name.upper()}") or default

    def number(self, name: str, default: int) -> int:
        given = self.get(name, str(default))
        if not given.isdecimal() or int(given) < 1:
            raise Invalid(
                f"The setting {name} (WELLKEPT_{name.upper()}) must be a positive whole number, not {given!r}."
            )
        return int(given)
