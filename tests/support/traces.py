"""Looks for text wherever a store could hold it."""

import subprocess
import sys
from pathlib import Path

from wellkept.storage.schema import whole_schema


def traces_of(store, text):
    """The tables, and on SQLite the files, that hold this text in any letter case."""
    wanted = text.lower()
    with store.core.database.read() as conn:
        found = [
            name
            for name, table in whole_schema().tables.items()
            if wanted in str([tuple(row) for row in conn.execute(table.select())]).lower()
        ]
    if "://" not in store.location:
        found += [file.name for file in _files(store) if wanted.encode() in _bytes_of(file).lower()]
    return found


def _files(store):
    path = Path(store.location)
    return path.parent.glob(path.name + "*")


def _bytes_of(file):
    # In another process: closing a database file in this one would drop SQLite's locks on it.
    reader = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    return subprocess.run([sys.executable, "-S", "-c", reader, file], capture_output=True, check=True).stdout
