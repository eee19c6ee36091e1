"""Times a 1,000-page PDF and a linked folder of 5,000 notes: python -m benchmarks.documents [--encode]"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import wellkept
from tests.documents.samples import raw_pdf

PAGES, LINES, NOTES = 1_000, 40, 5_000

_random = random.Random(0)
_WORDS = ["".join(_random.choices("etaoinshrdlcum", k=_random.randint(2, 9))) for _ in range(20_000)]


def sentence() -> str:
    return " ".join(_random.choices(_WORDS, k=12)).capitalize() + "."


@contextmanager
def timed(what: str) -> Iterator[None]:
    """Processor time includes the parser's process."""
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{what}: {time.perf_counter() - wall:.2f} s ({sum(os.times()[:4]) - processor:.2f} s of processor time)")


def time_pdf(folder: Path, encode: bool) -> None:
    pages = [
        "BT /F 10 Tf 14 TL 20 760 Td " + " ".join(f"({sentence()})'" for _ in range(LINES)) + " ET"
        for _ in range(PAGES)
    ]
    data = raw_pdf(pages)
    with wellkept.open(folder / "pdf.db", worker=False, encoder=None if encode else "none") as store:
        documents = store.owner().documents
        with timed(f"Add a PDF of {PAGES:,} pages"):
            documents.add(data, name="long.pdf")
        with timed("Open one page"):
            documents.read("long.pdf", page=PAGES // 2)
        if encode:
            with timed(f"Encode its {documents.progress('long.pdf').passages:,} passages"):
                store.wait()


def time_link(folder: Path) -> None:
    vault = folder / "vault"
    for number in range(NOTES):
        file = vault / str(number % 50) / f"note {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{sentence()} See [[note {number // 2}]].\n\n{sentence()}\n")
        os.utime(file, (1e9, 1e9))
    with wellkept.open(folder / "link.db", worker=False, encoder="none") as store:
        notes = store.owner().notes
        for what in (f"Link {NOTES:,} notes", "A pass with no change"):
            with timed(what):
                notes.link_folder(vault)
        with timed("One note's links and backlinks"):
            notes.links("7/note 7.md")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_pdf(Path(scratch), "--encode" in sys.argv)
        time_link(Path(scratch))
