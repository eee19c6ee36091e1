"""Import the small exports in exports/, one in each format. It needs no model."""

from pathlib import Path

import wellkept
from wellkept.integrations.importers import import_from

EXPORTS = {"mem0": "mem0.json", "mcp-memory": "memory.jsonl", "chatgpt": "chatgpt.json", "claude": "claude.json"}

with wellkept.open() as store:
    for format, name in EXPORTS.items():
        report = import_from(store, format, Path(__file__).parent / "exports" / name)
        print(f"{format}: {report.created} created, {report.unchanged} unchanged, {len(report.skipped)} skipped")
    print(store.memory(user="ana").search("When does she want invoices?")[0].text)
