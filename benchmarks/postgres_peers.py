"""mem0 and LangGraph on PostgreSQL. `benchmarks.postgres` runs this with the peers' own Python.

It loads a peer through its storage layer with vectors that were made earlier by the same model, builds the peer's
default index afterwards, and times its public search, which encodes each query itself.
"""

import json
import os
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from importlib.metadata import version
from importlib.util import find_spec

os.environ |= {"MEM0_TELEMETRY": "False", "OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

import numpy as np
import psycopg

from benchmarks import data

MODEL, DIMENSIONS, USER = "sentence-transformers/all-MiniLM-L6-v2", 384, "bench"
_BATCH = 1_000


class Mem0:
    table, index = "mem0", "mem0_hnsw_idx"

    def __init__(self, url, stack):
        lemmas = find_spec("en_core_web_sm") is not None
        if not lemmas:
            sys.modules["spacy"] = None  # Or it would try to download the model.
        folder = os.environ["MEM0_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        from mem0 import Memory

        self.name = f"mem0 {version('mem0ai')} on pgvector, hybrid{'' if lemmas else ', without spaCy'}"
        store = {"connection_string": url, "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
                "history_db_path": f"{folder}/history.db",
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            }
        )
        self._memory.vector_store.create_col()

    def load(self, items, vectors):
        from mem0.utils.lemmatization import lemmatize_for_bm25

        payloads = [{"user_id": USER, "data": i.text, "text_lemmatized": lemmatize_for_bm25(i.text)} for i in items]
        self._memory.vector_store.insert(vectors, payloads, [str(uuid.uuid4()) for _ in items])

    def search(self, query):
        return self._memory.search(query, top_k=data.TOP, filters={"user_id": USER})["results"]


class LangGraph:
    table, index = "store_vectors", "store_vectors_embedding_idx"

    def __init__(self, url, stack):
        from langgraph.store.postgres import PostgresStore
        from sentence_transformers import SentenceTransformer

        self.name = f"LangGraph PostgresStore {version('langgraph-checkpoint-postgres')}, vectors only"
        self._model, self._known = SentenceTransformer(MODEL), {}
        index = {"dims": DIMENSIONS, "embed": self._embed, "fields": ["text"]}
        self._store = stack.enter_context(PostgresStore.from_conn_string(url, index=index))
        self._store.setup()

    def load(self, items, vectors):
        from langgraph.store.base import PutOp

        self._known = {item.text: vector for item, vector in zip(items, vectors, strict=True)}
        self._store.batch([PutOp((USER,), item.ref, {"text": item.text}) for item in items])
        self._known = {}

    def search(self, query):
        return self._store.search((USER,), query=query, limit=data.TOP)

    def _embed(self, texts):
        return [self._known[text] for text in texts] if self._known else self._model.encode(list(texts)).tolist()


def fill_once(peer, url, vectors):
    with psycopg.connect(url, autocommit=True) as conn:
        definition = conn.execute("SELECT indexdef FROM pg_indexes WHERE indexname = %s", [peer.index]).fetchone()
        if definition is None:
            sys.exit(f"An earlier run left {peer.name} with no index. Drop the database {conn.info.dbname}.")
        if conn.execute(f"SELECT count(*) FROM {peer.table}").fetchone()[0] == len(vectors):
            return
        conn.execute(f"TRUNCATE {peer.table}; DROP INDEX {peer.index}")
        items = list(data.filler(len(vectors)))
        for start in range(0, len(items), _BATCH):
            peer.load(items[start : start + _BATCH], vectors[start : start + _BATCH].tolist())
        conn.execute("SET maintenance_work_mem = '1GB'; SET max_parallel_maintenance_workers = 0")
        conn.execute(definition[0])
        conn.execute("VACUUM ANALYZE")


def main():
    """Reads lines of JSON: a store's URL and vector file, and then lists of queries. Answers each with peers' times."""
    url, vector_file = json.loads(input())
    with ExitStack() as stack:
        peers = [kind(url, stack) for kind in (Mem0, LangGraph)]
        for peer in peers:
            fill_once(peer, url, np.load(vector_file))
        for queries in map(json.loads, sys.stdin):
            times = {peer.name: [seconds_for(peer, query) for query in queries] for peer in peers}
            print(json.dumps(times), flush=True)


def seconds_for(peer, query):
    started = time.perf_counter()
    assert peer.search(query)
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
