"""Other encoders, and changing from one to another."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

import wellkept
from wellkept.types.settings import DEFAULT_ENCODER

SYNONYMS = {"puppy": "dog", "automobile": "car"}


class Embeddings(BaseHTTPRequestHandler):
    """Vectors of the default model's size, in which all texts are alike and a few words mean the same."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        self.server.answers -= 1
        if self.server.answers >= 0:
            self.server.texts += body["input"]
        data = [{"index": n, "embedding": vector(text)} for n, text in enumerate(body["input"])]
        reply = self.server.reply or json.dumps({"data": data[::-1]}).encode()
        self.send_response(200 if self.server.answers >= 0 and self.path == "/v1/embeddings" else 503)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def vector(text):
    seeds = [zlib.crc32(SYNONYMS.get(word, word).encode()) for word in text.lower().split()]
    total = sum(np.random.default_rng(seed).standard_normal(384) for seed in seeds)
    return (total / np.linalg.norm(total) + 0.08).tolist()


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.keys, server.texts, server.answers, server.reply = set(), [], 10**6, None
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {"worker": False, "encoder": "openai:tiny", "encoder_url": url}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_endpoint_finds_by_meaning_and_keeps_the_floor(location, endpoint):
    with wellkept.open(location, **endpoint.settings, encoder_api_key="for-this-endpoint") as store:
        memory = store.memory(user="ana")
        memory.save_many(["dog barks", "car stalls"])
        assert [hit.text for hit in memory.context("puppy").memories] == ["dog barks"]
        assert memory.context("volcano").memories == []
    assert endpoint.keys == {"Bearer for-this-endpoint"}


def test_the_openai_key_is_not_sent_to_another_endpoint(location, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "only-for-openai")
    with wellkept.open(location, **endpoint.settings) as store:
        store.memory(user="ana").save("dog barks")
    assert endpoint.keys == {None}


def test_vectors_of_two_models_of_one_size_never_mix(location, store, endpoint):
    store.memory(user="ana").save_many(["dog barks", "car stalls"])
    with wellkept.open(location, **endpoint.settings) as changed:
        memory = changed.memory(user="ana")
        waiting = memory.search("puppy")
        assert waiting == []
        assert "2 passages are not encoded yet" in waiting.degraded
        assert memory.search("dog")[0].text == "dog barks"
        changed.wait()
        done = memory.search("puppy")
        assert (done[0].text, done.degraded) == ("dog barks", None)


@pytest.mark.parametrize(
    ("reply", "cause"), [(None, "503"), (b"<html>", "not a list"), (b'{"data": [{"embedding": [1]}]}', "size")]
)
def test_a_save_stands_when_the_encoder_fails(location, endpoint, reply, cause):
    with wellkept.open(location, **endpoint.settings) as store:
        memory = store.memory(user="ana")
        memory.save("car stalls")
        endpoint.reply, endpoint.answers = reply, 10**6 if reply else 0
        memory.save("dog barks")
        hits = memory.search("dog")
        assert hits[0].text == "dog barks"
        assert cause in hits.degraded
        endpoint.reply, endpoint.answers = None, 10**6
        assert memory.search("dog")[0].text == "dog barks"
        store.wait()
        assert memory.search("puppy")[0].text == "dog barks"


def test_encoding_resumes_where_it_stopped(location, keyword_store, endpoint, monkeypatch):
    monkeypatch.setattr("wellkept.search.reencoding.RETRY_SECONDS", 0.2)
    keyword_store.memory(user="ana").save_many([f"crate {number}" for number in range(200)])
    endpoint.answers = 3  # The probe on loading, and one step of two requests.
    with wellkept.open(location, **endpoint.settings) as store:
        store.wait()
    assert sum(text.startswith("crate") for text in endpoint.texts) == 128
    endpoint.answers = 10**6
    with wellkept.open(location, **endpoint.settings) as store:
        for _ in range(100):
            store.wait()
            if store.memory(user="ana").search("box").degraded is None:
                break
            threading.Event().wait(0.05)
    assert sum(text.startswith("crate") for text in endpoint.texts) == 200


def test_a_model_in_a_folder_may_be_moved_without_encoding_again(store, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for name, cached in (("tokenizer.json", "tokenizer.json"), ("model.onnx", "onnx/model_quantized.onnx")):
        (folder / name).symlink_to(Path(try_to_load_from_cache(DEFAULT_ENCODER, cached)))
    with wellkept.open(tmp_path / "own.db", worker=False, encoder=folder) as own:
        own.core.searcher.encoder.ready(patient=True)
        own.memory(user="ana").save("My dog is called Biscuit")
    with wellkept.open(tmp_path / "own.db", worker=False, encoder=folder.rename(tmp_path / "moved")) as own:
        own.core.searcher.encoder.ready(patient=True)
        hits = own.memory(user="ana").search("pet")
        assert (len(hits), hits.degraded) == (1, None)


def test_a_folder_with_no_model_is_named_as_the_cause(location, tmp_path):
    with wellkept.open(location, worker=False, encoder=tmp_path) as store:
        store.core.searcher.encoder.ready(patient=True)
        assert "no tokenizer.json" in store.memory(user="ana").search("anything").degraded
