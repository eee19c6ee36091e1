"""Turns text into vectors, and never makes a caller depend on that."""

import logging
import os
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numkong
import numpy as np
from numpy.typing import NDArray

from wellkept.types.settings import DEFAULT_ENCODER, Settings

_log = logging.getLogger("wellkept")

# Counted from the start of loading, so that a slow download delays one call at most.
_PATIENCE_SECONDS = 8.0
RETRY_SECONDS = 60.0
TOKEN_BYTES = 24
_ENDPOINT = "openai:"
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_UNRELATED = (
    "The invoice is due on Friday.",
    "Wolves hunt in packs.",
    "How do I reverse a linked list?",
    "She plays the cello beautifully.",
)


@dataclass(frozen=True)
class Encoding:
    vector: bytes
    """The text's direction, as int8."""
    tokens: bytes = b""
    """Sign bits of each meaningful token's vector, TOKEN_BYTES to a token."""
    coverage: float = 1.0
    """From 0 to 1: how well the model knows the text's language. Only a query's is worked out."""
    terms: Sequence[int] = ()
    """For a query: the term of the word that each of those tokens is part of."""
    states: NDArray[np.float32] | None = field(default=None, compare=False)
    """For a query: the whole vector of each of those tokens."""


class Model(Protocol):
    def encode(self, texts: Sequence[str], query: bool) -> list[Encoding]: ...


class EncoderFailure(Exception):
    """Its message is safe to show: it holds no text of a user's, and no key."""


class Encoder:
    """Loads its model on a thread. While it can't encode, `problem` says why."""

    def __init__(self, name: str, load: Callable[[], Model] | None, identity: str | None = None) -> None:
        self.name = name
        self.tag = zlib.crc32((identity or name).encode()) >> 1
        """Stored with each vector, so that two models' vectors are never compared."""
        self.enabled = load is not None
        self.problem: str | None = "the encoder is still loading" if load else "the encoder is turned off"
        self.baseline = 0.0
        """The cosine of unrelated texts, which is near 0 for some models and near 0.8 for others."""
        self._load = load
        self._model: Model | None = None
        self._lock = threading.Lock()
        self._settled = threading.Event()
        self._started: float | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> "Encoder":
        name = settings.get("encoder", DEFAULT_ENCODER)
        if name == "none":
            return cls(name, None)
        if name.startswith(_ENDPOINT):
            from wellkept.search.endpoint_model import EndpointModel

            endpoint = EndpointModel(name.removeprefix(_ENDPOINT), settings)
            return cls(name, lambda: endpoint, f"{name} {endpoint.url}")

        def load() -> Model:
            from wellkept.search.onnx_model import OnnxModel

            return OnnxModel(name, _MODEL_FILES)

        return cls(name, load, _fingerprint(Path(name).expanduser()))

    @property
    def at_hand(self) -> bool:
        """Whether the model is loaded and runs in this process, so that encoding waits for nothing."""
        return self._model is not None and not self.name.startswith(_ENDPOINT)

    def start(self) -> None:
        with self._lock:
            if self._load is None or self._model is not None:
                return
            if self._started is None or (self._settled.is_set() and time.monotonic() > self._started + RETRY_SECONDS):
                self._started = time.monotonic()
                self._settled.clear()
                threading.Thread(target=self._run, args=(self._load,), name="wellkept-encoder", daemon=True).start()

    def ready(self, *, patient: bool = False) -> bool:
        """Wait briefly for the model, or until it has loaded or failed if `patient`."""
        if self._model is None and self.enabled:
            self.start()
            assert self._started is not None
            self._settled.wait(None if patient else max(0, self._started + _PATIENCE_SECONDS - time.monotonic()))
        return self._model is not None

    def encode(self, texts: Sequence[str], *, query: bool = False) -> list[Encoding] | None:
        if not self.ready() or self._model is None:
            return None
        try:
            encodings = self._model.encode(texts, query)
        except Exception as error:
            cause = error if isinstance(error, EncoderFailure) else type(error).__name__
            self.problem = f"the encoder failed ({cause})"
            _log.debug("Encoding failed.", exc_info=True)
            return None
        self.problem = None
        return encodings

    def _run(self, load: Callable[[], Model]) -> None:
        try:
            model = load()
            self.baseline = _baseline(model)
            self._model, self.problem = model, None
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            self.problem = f"the encoder {self.name} could not be loaded ({cause})"
        finally:
            self._settled.set()


def quantized(vector: NDArray[Any]) -> bytes:
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8))


def directions(vectors: bytes, count: int) -> NDArray[np.float32]:
    """Stored vectors, joined, as rows of length one. A vector of zeros stays so."""
    matrix = np.frombuffer(vectors, np.int8).reshape(count, -1).astype(np.float32)
    matrix *= shrinks(matrix)[:, None]
    return matrix


def shrinks(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """What brings each row of stored values to length one."""
    factors: NDArray[np.float32] = np.maximum(np.vecdot(matrix, matrix), 1) ** -0.5
    return factors


def cosines_by_signs(signs: NDArray[np.uint8], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Estimates from rows of packed bits, one for each positive dimension. Only one side is cut down to its signs,
    which is far less noisy than counting the bits that match."""
    wanted = np.frombuffer(quantized(vector), np.int8)
    bits = np.unpackbits(signs, axis=1, count=len(wanted)).view(np.int8)
    dots = np.asarray(numkong.cdist(wanted[None], bits, metric="dot", out_dtype="float32"))[0]
    wide = wanted.astype(np.float32)
    cosines: NDArray[np.float32] = (2 * dots - wide.sum()) * (2 / np.pi * len(wide) * float(wide @ wide or 1)) ** -0.5
    return cosines


def _baseline(model: Model) -> float:
    vectors = directions(b"".join(each.vector for each in model.encode(_UNRELATED, False)), len(_UNRELATED))
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean().clip(0, 0.95))


def _fingerprint(folder: Path) -> str | None:
    """A model in a folder is known by its weights, so that it may be moved, and replacing it is noticed."""
    for file in (folder / name for name in _MODEL_FILES):
        with suppress(OSError), file.open("rb") as weights:
            size, checksum = file.stat().st_size, 0
            for sixteenth in range(16):
                weights.seek(size * sixteenth // 16)
                checksum = zlib.crc32(weights.read(4_096), checksum)
            return f"{size} {checksum}"
    return None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
