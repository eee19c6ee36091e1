"""LangGraph's filters on values, and its patterns for namespaces."""

import operator
from collections.abc import Callable
from typing import Any

from langgraph.store.base import MatchCondition

_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def passes(value: dict[str, Any], conditions: dict[str, Any]) -> bool:
    return all(_matches(value.get(field), wanted) for field, wanted in conditions.items())


def fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    spare = len(namespace) - len(condition.path)
    labels = namespace[spare:] if condition.match_type == "suffix" else namespace
    return spare >= 0 and all(wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=False))


def _matches(held: Any, wanted: Any) -> bool:
    match wanted:
        case dict() if any(name.startswith("$") for name in wanted):
            return all(_compares(held, name, operand) for name, operand in wanted.items())
        case dict():
            return isinstance(held, dict) and passes(held, wanted)
        case list() | tuple():
            return isinstance(held, list) and len(held) == len(wanted) and all(map(_matches, held, wanted))
    return bool(held == wanted)


def _compares(held: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(held == operand) == (name == "$eq")
    if name not in _ORDERS:
        raise ValueError(f"There is no operator {name}. Use $eq, $ne, {', '.join(_ORDERS)}.")
    try:
        return _ORDERS[name](float(held), float(operand))
    except (TypeError, ValueError, OverflowError):
        # Texts, such as ISO dates, still have an order. One item that lacks the field must not fail the search.
        return isinstance(held, str) and isinstance(operand, str) and _ORDERS[name](held, operand)  # type: ignore[arg-type]
