"""Identifiers, digests and the clock."""

import hashlib
import secrets
import threading
import time
from datetime import UTC, datetime

_lock = threading.Lock()
_last = 0


def new_id() -> str:
    """An id that sorts by creation time, which keeps inserts at the end of each index."""
    global _last
    with _lock:
        # The random step keeps ids that were made in one millisecond in order, even in forked processes.
        _last = max(time.time_ns() // 1_000_000 << 36, _last) + secrets.randbits(28) + 1
        return f"{_last:020x}"


def short_id() -> str:
    """An id for organizations, spaces and principals, which every row and index repeats."""
    return secrets.token_hex(7)


def digest(text: str | bytes) -> str:
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


def aware(moment: datetime) -> datetime:
    """A time with no zone is taken as UTC, so that it means the same on every machine."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
