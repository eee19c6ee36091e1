"""`wellkept mcp`"""

from typing import TYPE_CHECKING, Annotated

import typer

import wellkept
from wellkept.cli.session import Session
from wellkept.types.errors import Invalid
from wellkept.types.text import check_label

if TYPE_CHECKING:
    from wellkept.store.store import Store
    from wellkept.tools.toolbox import Toolbox

# Claude Code passes on at most 10,000 characters of a hook's output.
_HOOK_BUDGET = 2_400


def mcp(
    ctx: typer.Context,
    agent: Annotated[str | None, typer.Option(help="The agent's label. Default: the client's name.")] = None,
    project: Annotated[str | None, typer.Option(help="Save to this project's own private layer.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer only the tools that read.")] = False,
    print_context: Annotated[
        bool, typer.Option("--print-context", help="Print the agent's context and stop, for a client's start-up hook.")
    ] = False,
) -> None:
    """Serve MCP on standard input and output."""
    session = Session.of(ctx)
    check_labels(session, agent=agent, project=project)

    def bind(store: "Store", client: str) -> "Toolbox":
        from wellkept.access.actor import Actor
        from wellkept.tools.toolbox import Toolbox

        if project is None:
            return Toolbox(session.memory(store, agent=agent or client, read_only=read_only))
        actor = Actor(
            "session",
            session.org,
            session.workspace,
            session.user,
            owner=session.user is None,
            agent=agent or client,
            session=f"project:{project}",
            read_only=read_only,
            hosted=True,
            saves_personal=True,
        )
        return Toolbox(store.bind(actor), project=True)

    if print_context:
        print(bind(session.store, "hook").memory.context(budget=_HOOK_BUDGET).text)
        return
    from wellkept.mcp.stdio import serve

    serve(lambda: wellkept.open(session.location), bind)


def check_labels(session: Session, *, project: str | None, agent: str | None = None) -> None:
    """Now, since a client shows little of why a server that it started has failed."""
    if project is not None and session.session is not None:
        raise Invalid("A project is a session of its own. Give --project or --session, not both.")
    labels = {"org": session.org, "workspace": session.workspace, "user": session.user, "session": session.session}
    for what, label in (labels | {"project": project, "agent": agent}).items():
        if label is not None:
            check_label(label, what)
