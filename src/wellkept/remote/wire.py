"""What the server and the client agree on: paths, headers, results and errors."""

import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from pydantic import ConfigDict, TypeAdapter
from typing_extensions import TypeAliasType

from wellkept.access.auth.narrowing import LABELS
from wellkept.store.operations import Operation
from wellkept.types import errors
from wellkept.types.errors import Error, Invalid
from wellkept.types.text import check_label

PREFIX = "/v1/"
HEADERS = {name: "Wellkept-" + name.replace("_", "-").title() for name in LABELS}

ERRORS: dict[str, tuple[int, type[Error]]] = {
    "invalid": (400, errors.Invalid),
    "unauthenticated": (401, errors.Forbidden),
    "forbidden": (403, errors.Forbidden),
    "not_found": (404, errors.NotFound),
    "conflict": (409, errors.Conflict),
    "limit_exceeded": (413, errors.LimitExceeded),
    "secret_found": (422, errors.SecretFound),
    "rate_limited": (429, errors.LimitExceeded),
    "error": (500, errors.Error),
    "unavailable": (503, errors.Unavailable),
}

_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
_results: dict[Callable[..., Any], TypeAdapter[Any]] = {}


def path_of(name: str) -> str:
    return PREFIX + name.replace(".", "/")


def result_of(operation: Operation) -> TypeAdapter[Any]:
    if operation.function not in _results:
        # pydantic takes no configuration for a dataclass, but does for an alias of one.
        returned = operation.hints["return"]
        alias: Any = TypeAliasType("Result", returned)
        _results[operation.function] = TypeAdapter(alias, config=_BASE64)
    return _results[operation.function]


def to_headers(labels: Mapping[str, Any]) -> dict[str, str]:
    headers = {}
    for name, value in labels.items():
        if value is None or value is False:
            continue
        text = json.dumps(value) if isinstance(value, int) else value
        check_label(text, name)
        headers[HEADERS[name]] = quote(text, safe="@")
    return headers


def from_headers(headers: Mapping[str, str]) -> dict[str, Any]:
    return {name: _label(name, value) for name, header in HEADERS.items() if (value := headers.get(header)) is not None}


def _label(name: str, value: str) -> str | int | bool | None:
    try:
        # Servers read header bytes as Latin-1. Going back lets a client send plain UTF-8 too.
        text = unquote(value.encode("latin-1").decode(), errors="strict")
    except UnicodeError:
        raise Invalid(f"The {HEADERS[name]} header must be percent-encoded UTF-8.") from None
    check_label(text, name)
    if name == "read_only":
        if text not in ("true", "false"):
            raise Invalid(f"The {HEADERS[name]} header must be true or false.")
        return text == "true" or None
    if name == "attempt":
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise Invalid(f"The {HEADERS[name]} header must be a whole number.")
        return int(text)
    return text
