"""A sentence encoder in ONNX form, from the Hugging Face hub or a folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from wellkept.search.encoder import TOKEN_BYTES, Encoding, cores
from wellkept.search.terms import STOP_WORDS

_MODEL_FILE = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256


class OnnxModel:
    def __init__(self, name: str) -> None:
        tokenizer = Tokenizer.from_file(_file(name, "tokenizer.json"))
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Texts run side by side instead, which is faster and leaves other cores to other callers.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(_file(name, _MODEL_FILE), options, ["CPUExecutionProvider"])
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        self._meaningful: dict[int, bool] = {}

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        # One text at a time: a quantized model's scale depends on its whole batch, so a batch would change results.
        if len(texts) < 4:
            return [self._encode(text) for text in texts]
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self._encode, texts))

    def _encode(self, text: str) -> Encoding:
        ids = self._tokenizer.encode(text[: _MAX_TOKENS * 16]).ids
        row = np.array([ids], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        mean = states.mean(axis=0)
        vector = np.rint(mean * (127 / np.abs(mean).max())).astype(np.int8)
        kept = [index for index in range(1, len(ids) - 1) if self._is_meaningful(ids[index])]
        return Encoding(vector.tobytes(), np.packbits(states[kept, : TOKEN_BYTES * 8] > 0, axis=1).tobytes())

    def _is_meaningful(self, token_id: int) -> bool:
        if token_id not in self._meaningful:
            piece = (self._tokenizer.id_to_token(token_id) or "").lower()
            self._meaningful[token_id] = piece not in STOP_WORDS and piece.lstrip("#▁").isalnum()
        return self._meaningful[token_id]


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
