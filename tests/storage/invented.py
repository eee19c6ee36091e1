"""Invented facts, and an encoder that knows their words."""

import random
import zlib

import numpy as np

from wellkept.search.encoder import Encoding

WORDS = [f"w{number}x" for number in range(400)]


class Hashing:
    """An encoder of any size, for which "WORDish" means the same as "WORD" although no keyword matches."""

    def __init__(self, name, files):
        self._size = int(name)

    def encode(self, texts, query):
        return [Encoding(self._vector(text)) for text in texts]

    def _vector(self, text):
        roots = [zlib.crc32(word.removesuffix("ish").encode()) for word in text.lower().split()]
        total = sum(np.random.default_rng(root).normal(size=self._size) for root in roots)
        return (total * 127 / abs(total).max()).astype(np.int8).tobytes()


def facts(count, seed=0):
    chance = random.Random(seed)
    return [" ".join(chance.sample(WORDS, 6)) for _ in range(count)]


def by_meaning(text):
    return " ".join(f"{word}ish" for word in text.split())


def scored(hits):
    return [(hit.text, round(hit.score, 4)) for hit in hits]
