"""What a store says about itself and its background work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StoreStatus:
    store: str
    format: str
    encoder: str
    encoder_problem: str | None
    entries: int
    jobs: dict[str, int]
    """How many are queued, running, scheduled for later and failed."""
