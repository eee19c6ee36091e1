import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import wellkept
from tests.storage.invented import Hashing
from tests.support.databases import missing
from wellkept.search import onnx_model
from wellkept.search.postgres import lane, spaces

_SCRIPT = Path(__file__).parents[2] / ".ci" / "postgres"


class Cluster:
    """A PostgreSQL server of the test's own, which it may crash."""

    def __init__(self, folder):
        self._folder = folder
        self.url = self.start()

    def start(self, file_limit=None):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        return self._run("start", preexec_fn=limit if file_limit else None)

    def crash(self):
        """Every process quits at once, with no checkpoint, so the next start has to recover."""
        self._run("stop")

    def _run(self, command, **options):
        settings = {"POSTGRES_OPTIONS": "-c shared_buffers=16MB", "POSTGRES_STOP_MODE": "immediate"}
        done = subprocess.run(
            [_SCRIPT, command, self._folder], env=os.environ | settings, capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


@pytest.fixture
def cluster():
    if not Path(os.environ.get("POSTGRES_HOME", ""), "bin", "pg_ctl").exists():
        missing("Set POSTGRES_HOME to a folder that has bin/pg_ctl, with pgvector installed.")
    folder = tempfile.mkdtemp(prefix="wellkept-")  # The server's user may not be able to enter pytest's folders.
    started = Cluster(folder)
    yield started
    started.crash()
    shutil.rmtree(folder)


@pytest.fixture
def open_store(new_location, monkeypatch):
    """With the invented encoder, and a lower threshold, so that a few hundred facts are too many to fetch whole."""
    monkeypatch.setattr(onnx_model, "OnnxModel", Hashing)
    for module in (lane, spaces):
        monkeypatch.setattr(module, "WHOLE", 100)
    stores = []

    def open_(encoder="384", location=None):
        location = location or new_location("postgres")
        stores.append(wellkept.open(location, worker=False, encoder=encoder))
        stores[-1].core.searcher.encoder.ready(patient=True)
        return stores[-1]

    yield open_
    for store in stores:
        store.close()
