"""MCP over streamable HTTP. It keeps no session, so any node can answer and a restart loses nothing."""

from typing import Any

from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from wellkept.access.auth.credentials import Unauthenticated
from wellkept.http.errors import error_response
from wellkept.http.gate import Gate
from wellkept.http.options import Options
from wellkept.mcp.server import build_server
from wellkept.store.memory import Memory
from wellkept.tools.toolbox import Toolbox

PATH = "/mcp"
METADATA_PATH = f"/.well-known/oauth-protected-resource{PATH}"
_CALLER = "wellkept.caller"


class McpEndpoint:
    def __init__(self, gate: Gate, options: Options) -> None:
        self._gate = gate
        self._options = options
        self.manager = StreamableHTTPSessionManager(
            build_server(_toolbox_for),
            json_response=True,
            stateless=True,
            # The guard has checked Host and Origin, as it does for every route.
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
            max_request_body_size=options.max_body,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            scope[_CALLER] = await to_thread.run_sync(self._gate.agent, request)
        except Unauthenticated as error:
            challenge = f'Bearer resource_metadata="{self._options.origin_of(request)}{METADATA_PATH}"'
            return await error_response(error, headers={"WWW-Authenticate": challenge})(scope, receive, send)
        return await self.manager.handle_request(scope, receive, send)


def _toolbox_for(context: Any) -> Toolbox:
    return Toolbox(Memory(context.request.scope[_CALLER]))
