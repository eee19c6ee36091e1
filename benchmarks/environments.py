"""Makes the virtual environments that the peers run in, apart from Wellkept's own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.cache import CACHE

_TORCH = "torch==2.13.0"
_PACKAGES = {
    "peers": [
        *("mem0ai>=2.2,<2.3", "fastembed", "spacy"),
        *("langgraph", "langgraph-checkpoint-sqlite>=3.2,<3.3"),
        *("sentence-transformers", "bm25s", "PyStemmer"),
    ],
    "hindsight": ["hindsight-api>=1.1,<1.2", "dateparser==1.4.2"],
}
_LOADS_EXTENSIONS = "import sqlite3, ensurepip; sqlite3.connect(':memory:').enable_load_extension(True)"

NO_TELEMETRY = {
    "MEM0_TELEMETRY": "False",
    "MEM0_DIR": str(CACHE / "mem0-home"),
    "LANGSMITH_TRACING": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def python_for(system: str) -> str:
    if system == "wellkept":
        return sys.executable
    name = "hindsight" if system == "hindsight" else "peers"
    folder = CACHE / name
    python, finished = str(folder / ("Scripts" if os.name == "nt" else "bin") / "python"), folder / "finished"
    if not finished.exists():
        print(f"Installing into {folder}", file=sys.stderr, flush=True)
        subprocess.run([_base_python(), "-m", "venv", folder], check=True)
        # Torch first and pinned, so that no other package chooses another build of it.
        for packages in ([_TORCH], [_TORCH, *_PACKAGES[name]]):
            subprocess.run([python, "-m", "pip", "install", "-qq", "--no-compile", *packages], check=True)
        if name == "peers" and not _succeeds(python, "import en_core_web_sm"):
            subprocess.run([python, "-m", "spacy", "download", "en_core_web_sm"], check=True)
        finished.touch()
    return python


def _base_python() -> str:
    """LangGraph's store needs SQLite extensions, which some builds of Python can't load."""
    for python in (sys.executable, shutil.which("python3"), "/usr/bin/python3"):
        if python and Path(python).exists() and _succeeds(python, _LOADS_EXTENSIONS):
            return python
    raise SystemExit("The peers need a Python that can load SQLite extensions. Put one on PATH as python3.")


def _succeeds(python: str, code: str) -> bool:
    return subprocess.run([python, "-c", code], capture_output=True, check=False).returncode == 0
