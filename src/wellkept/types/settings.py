"""How one process opens a store. What an organization decides for itself is kept in the database."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from wellkept.types.errors import Invalid

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Settings:
    """Each setting is an argument of `wellkept.open`, or else the environment variable WELLKEPT_<NAME>."""

    given: Mapping[str, str] = field(default_factory=dict)

    def get(self, name: str, default: str = "") -> str:
        return self.given.get(name) or os.environ.get(f"WELLKEPT_{name.upper()}") or default

    def number(self, name: str, default: int) -> int:
        given = self.get(name, str(default))
        if not given.isdecimal() or int(given) < 1:
            raise Invalid(
                f"The setting {name} (WELLKEPT_{name.upper()}) must be a positive whole number, not {given!r}."
            )
        return int(given)
