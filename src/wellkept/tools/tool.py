"""A tool for a model: one of a Memory's operations, with fewer arguments and a reply that fits a budget."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, cast

from wellkept.store.memory import Memory
from wellkept.store.operations import Operation
from wellkept.types.errors import Invalid
from wellkept.types.records import Receipt
from wellkept.types.text import one_line

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str
    """What the model reads."""
    receipts: list[Receipt] = field(default_factory=list)
    failed: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    operation: str
    description: str
    arguments: Mapping[str, str]
    """Which of the operation's arguments a model may give, each with its description."""
    reply: Callable[[Any, Arguments], Reply]
    needs: Literal["nothing", "reads", "writes", "proposes"]
    destructive: bool = False
    extra: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Schemas of the arguments that the tool handles itself."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Arguments that differ from the operation's defaults, unless the model gives them."""
    perform: Callable[[Memory, Arguments], Any] | None = None
    """Stands in for the plain call of the operation. It gets the `extra` arguments too."""

    @property
    def read_only(self) -> bool:
        return self.needs in ("nothing", "reads")

    @cached_property
    def schema(self) -> dict[str, Any]:
        """A plain object, since several model APIs refuse `anyOf` and references."""
        declared: Operation = attrgetter(self.operation)(Memory(cast(Any, None))).operation
        whole = declared.arguments.json_schema()
        properties = {name: _plain(whole["properties"][name], text) for name, text in self.arguments.items()}
        return {"type": "object", "properties": properties | dict(self.extra), "required": whole.get("required", [])}

    def run(self, memory: Memory, given: Mapping[str, Any], idempotency_key: str | None = None) -> Reply:
        properties = self.schema["properties"]
        if unknown := sorted(set(given) - set(properties)):
            raise Invalid(
                f"{self.name} has no argument {one_line(unknown[0], 60)!r}. It takes: {', '.join(properties)}."
            )
        required = self.schema["required"]
        # Some models fill in every optional argument, with null or with empty text.
        arguments = {
            name: _coerced(value, properties[name], name)
            for name, value in given.items()
            if value is not None and (value != "" or name in required)
        }
        if missing := [name for name in required if name not in arguments]:
            raise Invalid(f"{self.name} needs the argument {missing[0]!r}.")
        method = attrgetter(self.operation)(memory)
        passed = {**self.fixed, **arguments}
        if idempotency_key is not None and "idempotency_key" in method.operation.signature.parameters:
            passed["idempotency_key"] = idempotency_key
        if self.perform is not None:
            return self.reply(self.perform(memory, passed), arguments)
        return self.reply(method(**{name: passed[name] for name in passed if name not in self.extra}), arguments)


def _plain(schema: Mapping[str, Any], description: str = "") -> dict[str, Any]:
    if "anyOf" in schema:
        schema = next(choice for choice in schema["anyOf"] if choice.get("type") != "null")
    plain = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        plain["items"] = _plain(schema["items"])
    return plain | ({"description": description} if description else {})


def _coerced(value: Any, schema: Mapping[str, Any], name: str) -> Any:
    """Models often send JSON as text. The declared type decides, so a text argument stays text."""
    wanted = schema["type"]
    if wanted == "string":
        return json.dumps(value) if isinstance(value, int | float) else value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            value = parsed if wanted != "array" or isinstance(parsed, list) else value
    if wanted == "array" and isinstance(value, str):
        return [value]
    if wanted == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if wanted == "integer" and type(value) is not int:
        raise Invalid(f"{name} must be a whole number.")
    if wanted == "boolean" and not isinstance(value, bool):
        raise Invalid(f"{name} must be true or false.")
    if wanted == "array" and not isinstance(value, list):
        raise Invalid(f"{name} must be a list.")
    return value
