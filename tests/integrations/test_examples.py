"""Each example runs as it is shipped, on the real library, against a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FACT = "Orvane pays in 45 days"
SAVE = ("memory_save", {"text": FACT})
CREATE = ("memory", {"command": "create", "path": "/memories/orvane.md", "file_text": FACT})
CUSTOMER = {"org": "acme", "user": "ana"}
WITH_A_MODEL = {
    "chat_openai.py": (SAVE, CUSTOMER),
    "chat_anthropic.py": (SAVE, CUSTOMER),
    "anthropic_memory_tool.py": (CREATE, None),
    "pydantic_ai_agent.py": (SAVE, None),
    "openai_agents_sdk.py": (SAVE, None),
}
WITHOUT = {"langgraph_store.py": FACT, "import_exports.py": "Prefers invoices on Mondays"}


def run_example(name, location):
    settings = {"WELLKEPT_STORE": location, "WELLKEPT_ENCODER": "none", "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, EXAMPLES / name], env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_every_example_is_run():
    assert {file.name for file in EXAMPLES.glob("*.py")} == {*WITH_A_MODEL, *WITHOUT}


@pytest.mark.parametrize("name", WITH_A_MODEL)
def test_an_agent_saves_what_it_is_told(name, model, location, keyword_store):
    call, labels = WITH_A_MODEL[name]
    model.script += [call, "Noted."]
    assert "Noted." in run_example(name, location)
    assert "Created" in json.dumps(model.requests[-1])
    (entry,) = (keyword_store.memory(**labels) if labels else keyword_store.owner()).list()
    assert (entry.text, entry.origin) == (FACT, "agent")


@pytest.mark.parametrize("name", WITHOUT)
def test_an_example_finds_what_it_stored(name, location):
    assert WITHOUT[name] in run_example(name, location)
