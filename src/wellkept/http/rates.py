"""Rate limits, counted by each node for itself."""

import threading
import time
from collections.abc import Hashable

from wellkept.http.errors import RateLimited
from wellkept.types.recent import Recent


class RateLimit:
    """A bucket for each caller, which holds one minute's requests and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets = Recent(100_000)
        self._lock = threading.Lock()

    def spend(self, caller: Hashable) -> None:
        per_second = self._per_minute / 60
        with self._lock:
            moment = time.monotonic()
            left, then = self._buckets.get(caller) or (self._per_minute, moment)
            left = min(self._per_minute, left + (moment - then) * per_second)
            if left < 1:
                raise RateLimited(self._per_minute, (1 - left) / per_second)
            self._buckets.put(caller, (left - 1, moment))
