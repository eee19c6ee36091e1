"""Turns the results into Markdown tables, and puts them between their markers in docs/performance.md."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import chart

Results = dict[str, dict[str, Any]]
"""Part -> system -> figures."""

_DOCS = Path(__file__).parent.parent / "docs"
_CHART = "recall-latency.svg"
_NAMES = {
    "wellkept": "Wellkept",
    "hindsight": "Hindsight",
    "mem0-reranked": "mem0, hybrid + cross-encoder",
    "mem0": "mem0, hybrid",
    "langgraph": "LangGraph SqliteStore",
    "fusion": "BM25 + vectors, no database",
}
_SIDE_BY_SIDE = {
    "Recall@10, first three": ("recall", "first_three", "{:.3f}"),
    "All ten": ("recall", "all_ten", "{:.3f}"),
    "Search there, ms": ("recall", "search", "{:,.1f}"),
    "Search at 1,000, ms": ("1k", "search", "{:,.1f}"),
    "Search at 100,000, ms": ("100k", "search", "{:,.1f}"),
    "Save, ms": ("1k", "save", "{:,.1f}"),
    "Import, facts/s": ("1k", "import", "{:,.0f}"),
    "Cold search, ms": ("1k", "cold", "{:,.0f}"),
}
_SIZES = {"1k": "1,000", "100k": "100,000", "1m": "1,000,000", "users": "10,000 users"}
_BY_SIZE = {
    "Encoding the query alone, ms": ("encode", "{:.2f}"),
    "Search p50, ms": ("search", "{:.2f}"),
    "Search p50 ÷ encoding": ("ratio", "{:.1f}"),
    "Search p95, ms": ("p95", "{:.2f}"),
    "`context()` p50, ms": ("context", "{:.2f}"),
    "Save p50, ms": ("save", "{:.2f}"),
    "Search p50 straight after a save, ms": ("after_save", "{:.2f}"),
    "First search, which loads the index, ms": ("first", "{:,.0f}"),
    "Peak resident memory, MB": ("resident", "{:,.0f}"),
    "Disk per fact, bytes": ("disk", "{:,.0f}"),
}


def tables(results: Results) -> dict[str, str]:
    """By the name of each table's marker. A table with no figures is left out."""
    found = {}
    rows = [
        [label, *(_cell(results.get(part, {}).get(name), key, form) for part, key, form in _SIDE_BY_SIDE.values())]
        for name, label in _NAMES.items()
    ]
    if rows := [row for row in rows if any(row[1:])]:
        found["peers"] = _table(["System", *_SIDE_BY_SIDE], rows)
    if quality := results.get("quality", {}).get("wellkept"):
        rows = [
            [name, *(_cell(each, key, "{:.3f}") for key in ("default", "keywords", "bm25"))]
            for name, each in quality.items()
        ]
        found["quality"] = _table(["Track", "Default settings", '`encoder="none"`', "Plain BM25"], rows)
    if sizes := {
        label: dict(each) for part, label in _SIZES.items() if (each := results.get(part, {}).get("wellkept"))
    }:
        for figures in sizes.values():
            figures["ratio"] = figures["search"] / figures["encode"]
        rows = [
            [label, *(_cell(each, key, form) for each in sizes.values())] for label, (key, form) in _BY_SIZE.items()
        ]
        found["sizes"] = _table(["Facts", *sizes], rows)
    return found


def write(found: dict[str, str], results: Results) -> None:
    if recall := results.get("recall"):
        points = {_NAMES[name]: (each["search"], each["first_three"]) for name, each in recall.items()}
        (_DOCS / _CHART).write_text(chart.draw(points, _NAMES["wellkept"]), "utf-8")
        found = found | {"peers": f"![Recall against search time]({_CHART})\n\n{found['peers']}"}
    page = _DOCS / "performance.md"
    text = page.read_text("utf-8")
    for name, table in found.items():
        text = re.sub(f"(<!-- {name} -->).*?(<!-- /{name} -->)", rf"\1\n{table}\n\2", text, flags=re.DOTALL)
    page.write_text(text, "utf-8")


def _cell(figures: dict[str, float] | None, key: str, form: str) -> str:
    return form.format(figures[key]) if figures and key in figures else ""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (heads, rule, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
