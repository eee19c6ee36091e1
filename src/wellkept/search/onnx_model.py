"""A sentence encoder in ONNX form, from the Hugging Face hub or a folder."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from wellkept.search.encoder import TOKEN_BYTES, Encoding, cores, quantized
from wellkept.search.terms import STOP_WORDS, is_unspaced, term, words

_MAX_TOKENS = 256
_WORD_STARTS = ("▁", "Ġ")
_MARKS = "#▁Ġ"
# An English vocabulary has a few hundred pieces of other scripts at most, and a multilingual one has thousands.
_PIECES_OF_A_KNOWN_SCRIPT = 1_000
# Names and jargon break into short pieces in any language, so this share of whole words earns full trust.
_ENOUGH_KNOWN = 0.7


class OnnxModel:
    def __init__(self, name: str, model_files: Sequence[str]) -> None:
        tokenizer = Tokenizer.from_file(_file(name, ["tokenizer.json"]))
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Texts run side by side instead, which is faster and leaves other cores to other callers.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(_file(name, model_files), options, ["CPUExecutionProvider"])
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._piece = cache(lambda token_id: self._tokenizer.id_to_token(token_id) or "")
        self._is_meaningful = cache(self._judge)

    def encode(self, texts: Sequence[str], query: bool) -> list[Encoding]:
        # One text at a time: a quantized model's scale depends on its whole batch, so a batch would change results.
        if query or len(texts) < 8:
            return [self._encode(text, query) for text in texts]
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self._encode, texts))

    def _encode(self, text: str, query: bool = False) -> Encoding:
        ids = self._tokenizer.encode(text[: _MAX_TOKENS * 16]).ids
        states = self._states(ids)
        if states.ndim == 1:  # This model pools its tokens itself.
            return Encoding(quantized(states), coverage=self._coverage(text, self._words(ids)) if query else 1)
        vector = quantized(np.add.reduce(states))
        kept = [index for index in range(1, len(ids) - 1) if self._is_meaningful(ids[index])]
        meaningful = states[kept]
        signs = np.zeros((len(kept), TOKEN_BYTES * 8), np.bool_)
        signs[:, : states.shape[1]] = meaningful[:, : TOKEN_BYTES * 8] > 0
        tokens = np.packbits(signs).tobytes()
        if not query:
            return Encoding(vector, tokens)
        pieces = self._words(ids)
        spelled = [_term_of("".join(word)) for word in pieces for _ in word]
        return Encoding(vector, tokens, self._coverage(text, pieces), [spelled[at - 1] for at in kept], meaningful)

    def _states(self, ids: list[int]) -> NDArray[np.float32]:
        rows = np.array([ids, [1] * len(ids), [0] * len(ids)], np.int64)
        feeds = {"input_ids": rows[:1], "attention_mask": rows[1:2], "token_type_ids": rows[2:]}
        states: NDArray[np.float32] = self._session.run(self._outputs, {n: feeds[n] for n in self._inputs})[0][0]
        return states

    def _judge(self, token_id: int) -> bool:
        piece = self._piece(token_id)
        return piece.lstrip("▁Ġ").lower() not in STOP_WORDS and piece.lstrip(_MARKS).isalnum()

    def _words(self, ids: list[int]) -> list[list[str]]:
        """The pieces of each word. A vocabulary marks either those that start a word or those that continue one."""
        pieces = [self._piece(token_id) for token_id in ids[1:-1]]
        marks_starts = any(piece.startswith(_WORD_STARTS) for piece in pieces)
        found: list[list[str]] = []
        for piece in pieces:
            continues = piece.isalnum() and not piece.startswith(_WORD_STARTS) if marks_starts else piece[:2] == "##"
            if not (found and continues) or is_unspaced(piece):
                found.append([])
            found[-1].append(piece.lstrip(_MARKS))
        return found

    def _coverage(self, text: str, pieces: list[list[str]]) -> float:
        """The share of words that the model reads whole, times the share of letters in scripts that it knows."""
        spelled = [(len(word), len(joined)) for word in pieces if (joined := "".join(word)).isalpha()]
        whole = sum(count == 1 or letters >= 3 * count for count, letters in spelled) / len(spelled) if spelled else 1
        coverage = min(1.0, whole / _ENOUGH_KNOWN)
        if not text.isascii() and (letters := [_script(letter) for letter in text if letter.isalpha()]):
            coverage *= sum(script == "LATIN" or script in self._scripts for script in letters) / len(letters)
        return coverage

    @cached_property
    def _scripts(self) -> set[str]:
        pieces = (self._tokenizer.id_to_token(token_id) for token_id in range(self._tokenizer.get_vocab_size()))
        counts = Counter(_script(piece[-1]) for piece in pieces if piece and not piece.isascii())
        return {script for script, count in counts.items() if count >= _PIECES_OF_A_KNOWN_SCRIPT}


def _term_of(word: str) -> int:
    return term(word.lower() if word.isascii() and word.isalnum() else (words(word) or [""])[0])


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _file(name: str, choices: Sequence[str]) -> Path:
    """The first of these files that the folder, the hub's local cache, or else the hub has."""
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith("."):
        for file in choices:
            if (folder / file).is_file():
                return folder / file
        raise FileNotFoundError(f"the folder has no {' or '.join(choices)}")
    from huggingface_hub import try_to_load_from_cache

    for file in choices:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    for file in choices:
        with suppress(EntryNotFoundError):
            return Path(hf_hub_download(name, file))
    raise FileNotFoundError(f"the Hugging Face hub can't be reached, or this model has no {' or '.join(choices)}")
