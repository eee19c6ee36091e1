"""Each operation is declared once, as a typed method. Its async form, route, command and tool schema come from that."""

import asyncio
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, ClassVar, NotRequired, Protocol, Self, TypeVar, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from wellkept.entries.caller import Caller, Once
from wellkept.types.errors import Invalid
from wellkept.types.ids import digest
from wellkept.types.text import check_label, check_text

Method = TypeVar("Method", bound=Callable[..., Any])

WIRE = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")
# JSON readers and writers give up not far beyond this, and one such entry would break every listing that held it.
_DEEPEST = 64


@dataclass
class Operation:
    function: Callable[..., Any]
    writes: bool
    local: bool
    """It uses this machine's files or Python objects, so it is not offered over a network."""

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def signature(self) -> inspect.Signature:
        signature = inspect.signature(self.function)
        return signature.replace(parameters=list(signature.parameters.values())[1:])

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def arguments(self) -> TypeAdapter[dict[str, Any]]:
        fields = {
            name: self.hints[name] if parameter.default is parameter.empty else NotRequired[self.hints[name]]
            for name, parameter in self.signature.parameters.items()
        }
        title = self.function.__qualname__.title().replace("_", "").replace(".", "")
        return TypeAdapter(with_config(WIRE)(TypedDict(title, fields)))  # type: ignore[operator]

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.hints["return"])

    def validate(self, given: Mapping[str, Any] | bytes) -> dict[str, Any]:
        """Arguments by name, or as a JSON object."""
        try:
            if isinstance(given, bytes):
                arguments = self.arguments.validate_json(given)
            else:
                arguments = self.arguments.validate_python(given)
        except ValidationError as error:
            raise Invalid(_explain(error)) from None
        for name, value in arguments.items():
            _check_texts(value, name)
        return arguments


class Transport(Protocol):
    """Carries operations to a store somewhere else."""

    def call(self, name: str, operation: Operation, arguments: dict[str, Any]) -> Any: ...

    def acting(self, **labels: Any) -> "Transport":
        """The same connection, as a narrower actor, such as one attempt of a run."""


class Namespace:
    """A group of operations, bound to one actor."""

    prefix: ClassVar[str] = ""

    def __init__(self, binding: Caller | Transport) -> None:
        self._binding = binding

    @property
    def aio(self) -> Any:
        """The same operations, to await."""
        return _Awaitable(self)

    @property
    def _caller(self) -> Caller:
        if not isinstance(self._binding, Caller):
            raise Invalid("This works only on a store that is open in this process, not over a network.")
        return self._binding

    def _rebound(self, **changes: Any) -> Self:
        return type(self)(replace(self._caller, **changes))


def operation(*, writes: bool = False, local: bool = False) -> Callable[[Method], Method]:
    """Validates the arguments. One named `idempotency_key` is handled here: the method need not pass it on."""

    def declare(function: Method) -> Method:
        declared = Operation(function, writes, local)

        @wraps(function)
        def call(self: Namespace, /, *args: Any, **kwargs: Any) -> Any:
            arguments = declared.validate(declared.signature.bind(*args, **kwargs).arguments)
            name = self.prefix + function.__name__
            if not local and not isinstance(self._binding, Caller):
                return self._binding.call(name, declared, arguments)
            if (key := arguments.get("idempotency_key")) is not None:
                check_label(key, "idempotency key")
                self = self._rebound(once=Once(key, _fingerprint(name, declared, arguments)))
            result = function(self, **arguments)
            if isinstance(self._binding, Caller) and self._binding.actor.run is not None:
                from wellkept.context import sightings

                sightings.record(self._binding, result)
            return result

        call.operation = declared  # type: ignore[attr-defined]
        return cast(Method, call)

    return declare


def operations_of(namespace: Namespace) -> dict[str, Operation]:
    """Those of this namespace alone, in the order that they are declared."""
    names = dict.fromkeys(name for cls in reversed(type(namespace).__mro__) for name in vars(cls))
    members = {name: inspect.getattr_static(namespace, name) for name in names}
    return {name: member.operation for name, member in members.items() if hasattr(member, "operation")}


def all_operations(root: type[Namespace]) -> dict[str, Operation]:
    """Every operation under a namespace, by dotted name. A child namespace is a `cached_property`."""
    unbound = root(cast(Caller, None))
    found = {root.prefix + name: declared for name, declared in operations_of(unbound).items()}
    for name, member in inspect.getmembers_static(root):
        if isinstance(member, cached_property) and isinstance(child := getattr(unbound, name), Namespace):
            found |= all_operations(type(child))
    return found


class _Awaitable:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._namespace, name)
        if isinstance(member, Namespace):
            return _Awaitable(member)

        @wraps(member)
        async def call(*args: Any, **kwargs: Any) -> Any:
            return await asyncio.to_thread(member, *args, **kwargs)

        return call


def _fingerprint(name: str, declared: Operation, arguments: dict[str, Any]) -> str:
    # A default that is spelled out is the same request.
    parameters = declared.signature.parameters
    given = {key: value for key, value in arguments.items() if value != parameters[key].default}
    plain = json.dumps([name, given], sort_keys=True, default=lambda v: digest(v) if isinstance(v, bytes) else str(v))
    return digest(plain)


def _check_texts(value: Any, name: str, depth: int = 0) -> None:
    if isinstance(value, str):
        check_text(value, name)
    elif depth > _DEEPEST:
        raise Invalid(f"{name} is nested more than {_DEEPEST} deep. Flatten it.")
    elif isinstance(value, dict):
        for key, inner in value.items():
            _check_texts(key, name)
            _check_texts(inner, name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            _check_texts(inner, name, depth + 1)


def _explain(error: ValidationError) -> str:
    """Never the input itself, which may be a secret."""
    problem = max(error.errors(include_input=False, include_url=False), key=lambda each: len(each["loc"]))
    # The names of a union's branches are pydantic's, and mean nothing to the caller.
    place = ".".join(
        str(part) for part in problem["loc"] if str(part).replace("_", "").isalnum() and not str(part)[0].isupper()
    )
    if problem["type"] == "string_unicode":
        return f"The {place or 'text'} has a lone surrogate, which is not valid Unicode. Remove it and try again."
    return f"{place[:200] or 'The request'} is not valid: {problem['msg'].removeprefix('Value error, ')}."
