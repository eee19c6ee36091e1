"""Runs the real command line, in a process of its own."""

import json
import os
import subprocess
import sys

WELLKEPT = [sys.executable, "-m", "wellkept"]


def run(location, *arguments, stdin=b"", env=None, cwd=None, code=0):
    """Returns the finished process, with its output as bytes."""
    command = [*WELLKEPT, *(["--store", location] if location else []), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | (env or {}), cwd=cwd)
    assert done.returncode == code, done.stderr.decode()
    return done


def run_json(location, *arguments, **options):
    return json.loads(run(location, *arguments, "--json", **options).stdout)
