"""The REST API: one POST route for each operation of a Memory."""

from functools import cache
from operator import attrgetter

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from wellkept.http.errors import error_response
from wellkept.http.gate import Gate
from wellkept.remote import wire
from wellkept.store.memory import Memory
from wellkept.store.operations import Operation, all_operations
from wellkept.store.tokens import Bearer
from wellkept.types.errors import Error, Invalid

# A body this small is read before its token is checked, so that both cost one trip to a worker thread.
_SMALL_BODY = 64 * 1024


@cache
def offered() -> dict[str, Operation]:
    return {name: operation for name, operation in all_operations(Memory).items() if not operation.local}


class RestApi:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._names = {wire.path_of(name): name for name in offered()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (name := self._names.get(scope["path"])) is None:
            raise HTTPException(404)
        if scope["method"] != "POST":
            raise HTTPException(405, "Call this route with POST and a JSON object", {"Allow": "POST"})
        scope["wellkept.route"] = scope["path"]
        try:
            response = await self._answer(name, Request(scope, receive))
        except Error as error:
            response = error_response(error)
        except ClientDisconnect:
            response = error_response(Invalid("The request was cut short."))
        await response(scope, receive, send)

    async def _answer(self, name: str, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        small = length.isdecimal() and int(length) <= _SMALL_BODY
        caller = None if small else await to_thread.run_sync(self._gate.caller, request)
        body = await request.body()
        result = await to_thread.run_sync(lambda: _run(caller or self._gate.caller(request), name, body))
        return Response(result, media_type="application/json")


def _run(caller: Bearer, name: str, body: bytes) -> bytes:
    operation = offered()[name]
    arguments = operation.validate(body.removeprefix(b"\xef\xbb\xbf") or b"{}")
    return wire.result_of(operation).dump_json(attrgetter(name)(Memory(caller))(**arguments))
