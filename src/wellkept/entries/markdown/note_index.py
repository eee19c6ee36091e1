"""MEMORY.md: an index of a folder, generated for the reader, which folds what doesn't fit into counts."""

import heapq
from collections.abc import Iterator
from itertools import count

from wellkept.access.view import View
from wellkept.entries.markdown.outline import Folder, Leaf
from wellkept.types.text import count_tokens

BUDGET = 4_000
_FOLDED = "Folded parts show only a count. List a folder, or search, to see inside."
_LINE = 2
"""Tokens for a line's indent and end."""


def render(view: View, root: Folder, budget: int = BUDGET) -> tuple[str, int]:
    """The index, and how many notes it gives only as counts."""
    if not root.count:
        return "", 0
    index = _Index(view, budget - count_tokens(_FOLDED) - 2 * count_tokens(_rest(root.count, len(root.folders))))
    index.unfold(root)
    lines = list(index.lines(root, 0))
    folded = root.count - sum(len(leaves) for leaves in index.notes.values())
    return "\n".join([*lines, _FOLDED] if folded else lines), folded


class _Index:
    def __init__(self, view: View, budget: int) -> None:
        self._view, self._left = view, budget
        self.notes: dict[int, list[Leaf]] = {}
        self._folders: dict[int, list[Folder]] = {}

    def unfold(self, root: Folder) -> None:
        """The top level comes first, as far as it fits. Then whole folders open, the smallest first."""
        biggest = sorted(root.folders.values(), key=lambda folder: -folder.count)
        named = {id(folder) for folder in biggest[: self._take(map(self._folder_line, biggest), self._left * 3 // 4)]}
        self._folders[id(root)] = [folder for folder in root.folders.values() if id(folder) in named]
        newest = heapq.nlargest(max(self._left, 0) // _LINE, root.notes, key=lambda leaf: leaf.updated_at)
        share = self._left // 2 if root.folders else self._left
        shown = self._take((self._note_line(root, leaf) for leaf in newest), share)
        self._open_smallest(self._folders[id(root)])
        shown += self._take((self._note_line(root, leaf) for leaf in newest[shown:]), self._left)
        self.notes[id(root)] = sorted(newest[:shown], key=lambda leaf: leaf.path_key)

    def lines(self, folder: Folder, depth: int) -> Iterator[str]:
        indent, leaves, children = "  " * depth, self.notes.get(id(folder), []), self._folders.get(id(folder), [])
        yield from (indent + self._note_line(folder, leaf) for leaf in leaves)
        for child in children:
            yield indent + self._folder_line(child)
            yield from self.lines(child, depth + 1)
        rest = folder.count - len(leaves) - sum(child.count for child in children)
        if depth == 0 and rest:
            yield _rest(rest, len(folder.folders) - len(children))

    def _open_smallest(self, folders: list[Folder]) -> None:
        order = count()
        waiting = sorted((len(folder.notes) + len(folder.folders), next(order), 1, folder) for folder in folders)
        while waiting:
            size, _, depth, folder = heapq.heappop(waiting)
            if size * _LINE > self._left:
                return
            children = list(folder.folders.values())
            lines = [*(self._note_line(folder, leaf) for leaf in folder.notes), *map(self._folder_line, children)]
            if (cost := sum(count_tokens(line) + _LINE + depth // 2 for line in lines)) <= self._left:
                self._left -= cost
                self.notes[id(folder)], self._folders[id(folder)] = folder.notes, children
                for child in children:
                    heapq.heappush(waiting, (len(child.notes) + len(child.folders), next(order), depth + 1, child))

    def _take(self, lines: Iterator[str], allowed: int) -> int:
        """Pay for as many of these lines as fit, and say how many did."""
        taken = 0
        for line in lines:
            if (cost := count_tokens(line) + _LINE) > allowed:
                break
            allowed, self._left, taken = allowed - cost, self._left - cost, taken + 1
        return taken

    def _note_line(self, folder: Folder, leaf: Leaf) -> str:
        return _line(self._view.show_path(folder.space.id, leaf.path), leaf.description)

    def _folder_line(self, folder: Folder) -> str:
        return _line(f"{folder.shown(self._view)} ({_notes(folder.count)})", folder.purpose)


def _line(name: str, description: str | None) -> str:
    return f"- {name}: {description}" if description else f"- {name}"


def _notes(number: int) -> str:
    return "1 note" if number == 1 else f"{number:,} notes"


def _rest(notes: int, folders: int) -> str:
    return f"- and {_notes(notes)} more" + (f", here and in {folders:,} more folders" if folders else "")
