"""An encoder behind an OpenAI-compatible embeddings endpoint. It gives no token vectors."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from wellkept.search.encoder import EncoderFailure, Encoding, quantized
from wellkept.storage.database import chunks
from wellkept.types.settings import Settings

if TYPE_CHECKING:
    import httpx2

_OPENAI = "https://api.openai.com/v1"
_BATCH = 64
_QUERY_SECONDS, _BATCH_SECONDS = 10, 60
# After a timeout, calls fail at once for this long, so that not every search waits for its own.
_REST_SECONDS = 15


class EndpointModel:
    def __init__(self, model: str, settings: Settings) -> None:
        self.url = settings.get("encoder_url", _OPENAI).rstrip("/")
        self._model = model
        # OpenAI's key goes to nobody else.
        self._key = settings.get("encoder_api_key", os.environ.get("OPENAI_API_KEY", "") if self.url == _OPENAI else "")
        self._resting_until = 0.0
        self._size: int | None = None

    def encode(self, texts: Sequence[str], query: bool) -> list[Encoding]:
        seconds = _QUERY_SECONDS if len(texts) == 1 else _BATCH_SECONDS
        return [encoding for some in chunks(texts, _BATCH) for encoding in self._ask(some, seconds)]

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2

        return httpx2.Client(headers={"Authorization": f"Bearer {self._key.strip()}"} if self._key else {})

    def _ask(self, texts: Sequence[str], seconds: float) -> list[Encoding]:
        import httpx2

        if time.monotonic() < self._resting_until:
            raise EncoderFailure("the endpoint timed out")
        body = {"model": self._model, "input": [text if text.strip() else "." for text in texts]}
        try:
            response = self._client.post(f"{self.url}/embeddings", json=body, timeout=seconds)
        except httpx2.TimeoutException:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise EncoderFailure("the endpoint timed out") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise EncoderFailure(f"the endpoint can't be reached: {type(error).__name__}") from None
        if not response.is_success:
            raise EncoderFailure(f"the endpoint answered {response.status_code} {response.reason_phrase}")
        try:
            items = sorted(response.json()["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
            count, size = vectors.shape
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EncoderFailure("the endpoint's reply is not a list of embeddings") from None
        if count != len(texts) or not size or size != (self._size or size) or not np.isfinite(vectors).all():
            raise EncoderFailure("the endpoint's embeddings are of the wrong number or size")
        self._size = size
        return [Encoding(quantized(vector)) for vector in vectors]
