"""The OpenAPI description, made from the operations' own types."""

import json
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

import wellkept
from wellkept.http.rest import offered
from wellkept.remote import wire

_ABOUT = (
    "Each operation of the Python API is a POST with its arguments as a JSON object. Bytes are base64. "
    "A listing gives `items` and a `cursor`: send that back for the next page, until it is null."
)
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": {"enum": list(wire.ERRORS)}, "message": {"type": "string"}},
        }
    },
}


@cache
def description() -> bytes:
    adapters: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = []
    for name, operation in offered().items():
        adapters += [(name, "validation", operation.arguments), (name, "serialization", operation.result)]
    schemas, shared = TypeAdapter.json_schemas(adapters, ref_template="#/components/schemas/{model}")
    paths = {
        wire.path_of(name): {"post": _route(name, schemas[name, "validation"], schemas[name, "serialization"])}
        for name in offered()
    }
    components = {
        "schemas": shared["$defs"] | {"Error": _ERROR},
        "parameters": {header: _header(name, header) for name, header in wire.HEADERS.items()},
        "responses": {"Error": {"description": "What went wrong.", **_json({"$ref": "#/components/schemas/Error"})}},
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    info = {"title": "Wellkept", "version": wellkept.__version__, "description": _ABOUT}
    document = {"openapi": "3.1.0", "info": info, "security": [{"token": []}], "paths": paths, "components": components}
    return json.dumps(document).encode()


def _route(name: str, arguments: Any, result: Any) -> dict[str, Any]:
    summary = offered()[name].summary
    failed = {"$ref": "#/components/responses/Error"}
    return {
        "operationId": name.replace(".", "_"),
        "tags": [name.rpartition(".")[0] or "memory"],
        "summary": summary.partition(". ")[0].partition("\n")[0].rstrip("."),
        "description": summary,
        "x-writes": offered()[name].writes,
        "parameters": [{"$ref": f"#/components/parameters/{header}"} for header in wire.HEADERS.values()],
        "requestBody": _json(arguments),
        "responses": {"200": {"description": "The result.", **_json(result)}, "4XX": failed, "5XX": failed},
    }


def _header(name: str, header: str) -> dict[str, Any]:
    kind = {"read_only": "boolean", "attempt": "integer"}.get(name, "string")
    about = f"The actor's {name.replace('_', ' ')}, percent-encoded. It narrows the token, or names a back end's guest."
    return {"name": header, "in": "header", "description": about, "schema": {"type": kind}}


def _json(schema: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
