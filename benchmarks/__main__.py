"""Runs Wellkept and its peers side by side, prints the results, and with --write puts them in docs/performance.md."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from benchmarks import quality, report
from benchmarks.cache import CACHE
from benchmarks.environments import NO_TELEMETRY, python_for
from benchmarks.measure import SLOW, SYSTEMS

_PARTS = ("quality", "recall", "1k", "100k", "1m", "users")
_ONLY_OURS = ("quality", "1m", "users")
_REPEATED = ("1k", "100k")
_RESULTS = CACHE / "results.json"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=_PARTS, default=_PARTS, help="default: all")
    usual = [name for name in SYSTEMS if name != "hindsight"]
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=usual, help="default: all but hindsight")
    parser.add_argument("--rounds", type=int, default=3, help="of the 1k and 100k parts (default: 3)")
    parser.add_argument("--write", action="store_true", help="update the tables and the chart under docs/")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    # What this run doesn't measure is shown as an earlier run left it.
    results = json.loads(_RESULTS.read_bytes()) if _RESULTS.exists() else {}
    for part in options.parts:
        systems = [each for each in options.systems if _takes_part(each, part)]
        rounds = defaultdict(list)
        # Systems take turns, round after round, so that a slow minute of the machine decides no figure.
        for system in systems * (options.rounds if part in _REPEATED else 1):
            start = time.monotonic()
            rounds[system].append(quality.measure() if part == "quality" else _measure(system, part))
            results.setdefault(part, {})[system] = _medians(rounds[system])
            _RESULTS.write_text(json.dumps(results, indent=1))
            print(f"{part}, {system}: {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)
    tables = report.tables(results)
    print(*tables.values(), sep="\n\n")
    if options.write:
        report.write(tables, results)


def _takes_part(system: str, part: str) -> bool:
    return (system == "wellkept" or part not in _ONLY_OURS) and (part == "recall" or system not in SLOW)


def _medians(rounds: list[dict]) -> dict:
    return rounds[0] if len(rounds) == 1 else {name: median(each[name] for each in rounds) for name in rounds[0]}


def _measure(system: str, part: str) -> dict[str, float]:
    command = [python_for(system), "-m", "benchmarks.measure", system, part]
    done = subprocess.run(command, env=os.environ | NO_TELEMETRY, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{part} failed for {system}:\n{done.stderr[-4_000:]}")
    return json.loads(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    main()
