"""`wellkept mcp`"""

from typing import TYPE_CHECKING, Annotated

import typer

import wellkept
from wellkept.cli.session import Session

if TYPE_CHECKING:
    from wellkept.store.store import Store
    from wellkept.tools.toolbox import Toolbox


def mcp(
    ctx: typer.Context,
    agent: Annotated[str | None, typer.Option(help="The agent's label. Default: the client's name.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer only the tools that read.")] = False,
) -> None:
    """Serve MCP on standard input and output."""
    from wellkept.mcp.stdio import serve

    session = Session.of(ctx)

    def bind(store: "Store", client: str) -> "Toolbox":
        from wellkept.tools.toolbox import Toolbox

        return Toolbox(session.memory(store, agent=agent or client, read_only=read_only))

    serve(lambda: wellkept.open(session.location), bind)
