"""Gathers what the doctor finds, each kind of problem once."""

from collections.abc import Iterable
from typing import Any

from wellkept.types.maintenance import Finding

_EXAMPLES = 5


class Findings:
    def __init__(self, repair: bool) -> None:
        self._repair = repair
        self._found: dict[str, Finding] = {}

    def damaged(self, problem: str, subjects: Iterable[str]) -> bool:
        """For what only a backup can put right. Returns whether there was any."""
        return self._add(problem, "damaged", subjects)

    def derived(self, problem: str, subjects: Iterable[str]) -> bool:
        """Returns whether the caller is to repair it."""
        return self._add(problem, "repaired" if self._repair else "repairable", subjects) and self._repair

    def warn(self, problem: str, subjects: Iterable[str]) -> None:
        self._add(problem, "warning", subjects)

    def listed(self) -> list[Finding]:
        return list(self._found.values())

    def _add(self, problem: str, state: Any, subjects: Iterable[str]) -> bool:
        if named := list(subjects):
            known = self._found.get(problem, Finding(problem, 0, state))
            examples = [*known.examples, *named][:_EXAMPLES]
            self._found[problem] = Finding(problem, known.count + len(named), state, examples)
        return bool(named)
