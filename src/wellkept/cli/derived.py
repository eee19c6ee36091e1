"""Commands made from the operations of a Memory, so that the two never differ."""

import inspect
import json
import sys
from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, BinaryIO, Literal, Union, cast, get_args, get_origin

import typer

from wellkept.cli.meanings import meaning_of
from wellkept.cli.session import Json, Session
from wellkept.store.memory import Memory
from wellkept.store.operations import Namespace, Operation, operations_of
from wellkept.types.errors import Invalid, LimitExceeded
from wellkept.types.limits import MIB

Reader = Callable[[Any], Any]

# These have a default, and still read best with no option name before them.
_OPTIONAL_ARGUMENTS = {("context", "task"), ("notes.list", "folder"), ("documents.list", "folder")}
_MOST_INPUT = 256 * MIB
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def derive(name: str) -> Callable[..., None] | typer.Typer:
    member = attrgetter(name)(Memory(cast(Any, None)))
    if not isinstance(member, Namespace):
        return command(name, member.operation)
    group = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
    group.callback(help=inspect.getdoc(member))(lambda: None)
    for method, declared in operations_of(member).items():
        group.command(method.replace("_", "-"))(command(f"{name}.{method}", declared))
    return group


def command(name: str, declared: Operation) -> Callable[..., None]:
    """Required parameters become arguments, and the rest options."""
    parameters = [inspect.Parameter("ctx", _KEYWORD, annotation=typer.Context)]
    readers: dict[str, Reader] = {}
    for parameter in declared.signature.parameters.values():
        if get_origin(hint := _bare(declared.hints[parameter.name])) is not get_origin(Callable[[], None]):
            shown, readers[parameter.name] = _parameter(name, parameter, hint)
            parameters.append(shown)
    parameters.append(inspect.Parameter("as_json", _KEYWORD, annotation=Json, default=False))

    def run(ctx: typer.Context, as_json: bool, **given: Any) -> None:
        session = Session.of(ctx)
        arguments = {key: readers[key](value) for key, value in given.items() if value is not None}
        result = attrgetter(name)(session.memory())(**arguments)
        found_nothing = result is None and not (declared.writes or as_json or session.json)
        session.show([] if found_nothing else result, as_json)
        if declared.writes:
            session.finish()

    run.__doc__ = declared.summary
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(operation: str, parameter: inspect.Parameter, hint: Any) -> tuple[inspect.Parameter, Reader]:
    kind, advice, reader = _form(hint)
    required = parameter.default is parameter.empty
    default: Any = parameter.empty if required else None
    if required and parameter.name in ("text", "query"):
        advice, default = "Give - or nothing to read standard input.", "-"
        reader = _text if operation.startswith(("notes.", "skills.")) else _statement
    elif parameter.default not in (parameter.empty, None, "", False):
        advice = f"{advice} Default: {parameter.default}.".strip()
    advice = f"{meaning_of(operation, parameter.name)} {advice}".strip()
    if required or (operation, parameter.name) in _OPTIONAL_ARGUMENTS:
        marker = typer.Argument(help=advice, show_default=False)
    else:
        flags = ["--" + parameter.name.replace("_", "-")] if parameter.default is False else []
        if kind == list[str] and parameter.name.endswith("s"):  # Each takes one value, so people also write --tag.
            flags = [f"--{parameter.name}", f"--{parameter.name[:-1]}"]
        marker = typer.Option(*flags, help=advice, show_default=False)
    annotation = Annotated[kind if default is not None else kind | None, marker]  # type: ignore[valid-type]
    return inspect.Parameter(parameter.name, _KEYWORD, annotation=annotation, default=default), reader


def _form(hint: Any) -> tuple[Any, str, Reader]:
    """How a value is typed on a command line. The operation validates it."""
    if hint in (str, int, float, bool, Path):
        return hint, "", _as_is
    if hint is datetime or datetime in map(_bare, get_args(hint)):
        return str, "An ISO date or time.", _as_is
    if hint is bytes:
        return Path, "A file.", _file
    if get_origin(hint) is Literal:
        return str, f"One of: {', '.join(get_args(hint))}.", _as_is
    if get_origin(hint) is list and ((inner := _bare(get_args(hint)[0])) is str or get_origin(inner) is Literal):
        return list[str], f"{_form(inner)[1]} May be repeated.".strip(), _as_is
    return str, "JSON, or - to read it from standard input.", _json


def _bare(hint: Any) -> Any:
    """Without None and constraints. Of a union that takes text, the text."""
    if get_origin(hint) is Annotated:
        return _bare(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        choices = [choice for choice in get_args(hint) if choice is not NoneType]
        return str if str in choices else _bare(choices[0]) if len(choices) == 1 else hint
    return hint


def _as_is(value: Any) -> Any:
    return value


def _text(value: str) -> str:
    return _read(sys.stdin.buffer).decode(errors="surrogateescape") if value == "-" else value


def _file(path: Path) -> bytes:
    with path.open("rb") as stream:
        return _read(stream)


def _read(stream: BinaryIO) -> bytes:
    """A pipe may never end."""
    if len(data := stream.read(_MOST_INPUT + 1)) > _MOST_INPUT:
        raise LimitExceeded(f"A command takes at most {_MOST_INPUT // MIB} MiB of input. Split it, or use Python.")
    return data


def _statement(value: str) -> str:
    """A file is kept exactly. A statement is not meant to hold the line end and the mark that a shell adds to it."""
    return _text(value).removeprefix("\ufeff").rstrip("\r\n") if value == "-" else value


def _json(value: str) -> Any:
    try:
        return json.loads(_text(value).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"This is not JSON: {error}.") from None
