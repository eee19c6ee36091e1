"""Turns text into vectors, and never makes a caller depend on that."""

import logging
import os
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from wellkept.types.settings import DEFAULT_ENCODER, Settings

_log = logging.getLogger("wellkept")

# Counted from the start of loading, so that a slow download delays one call at most.
_PATIENCE_SECONDS = 8.0
RETRY_SECONDS = 60.0


@dataclass(frozen=True)
class Encoding:
    vector: bytes
    """The text's direction, as int8."""
    tokens: bytes
    """Sign bits of each meaningful token's vector, TOKEN_BYTES to a token."""
    coverage: float = 1.0
    """The share of the text that the model knows as words."""


TOKEN_BYTES = 24


class Model(Protocol):
    def encode(self, texts: Sequence[str]) -> list[Encoding]: ...


class Encoder:
    """Loads its model on a thread. While it can't encode, `problem` says why."""

    def __init__(self, name: str, load: Callable[[], Model] | None) -> None:
        self.name = name
        self.tag = zlib.crc32(name.encode()) >> 1
        """Stored with each vector, so that two models' vectors are never compared."""
        self.enabled = load is not None
        self.problem: str | None = "the encoder is still loading" if load else "the encoder is turned off"
        self._load = load
        self._model: Model | None = None
        self._lock = threading.Lock()
        self._settled = threading.Event()
        self._started: float | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> "Encoder":
        name = settings.get("encoder", DEFAULT_ENCODER)

        def load() -> Model:
            from wellkept.search.onnx_model import OnnxModel

            return OnnxModel(name)

        return cls(name, None if name == "none" else load)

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

    def encode(self, texts: Sequence[str]) -> list[Encoding] | None:
        if not self.ready() or self._model is None:
            return None
        try:
            encodings = self._model.encode(texts)
        except Exception as error:
            self.problem = f"the encoder failed ({type(error).__name__})"
            _log.debug("Encoding failed.", exc_info=True)
            return None
        self.problem = None
        return encodings

    def _run(self, load: Callable[[], Model]) -> None:
        try:
            self._model = load()
            self.problem = None
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            self.problem = f"the encoder {self.name} could not be loaded ({cause})"
        finally:
            self._settled.set()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
