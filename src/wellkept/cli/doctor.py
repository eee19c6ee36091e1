"""`wellkept doctor`"""

from typing import Annotated

import typer

from wellkept.cli.session import Json, Session, progress
from wellkept.types.errors import Invalid
from wellkept.types.maintenance import Checkup

_ADVICE = {
    "damaged": "What is damaged can't be derived again. Restore a backup into a new store.",
    "repairable": "Run `wellkept doctor` without --check to repair.",
}


def doctor(
    ctx: typer.Context,
    check: Annotated[bool, typer.Option("--check", help="Only report, and change nothing.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Index and encode every entry again.")] = False,
    as_json: Json = False,
) -> None:
    """Check the store, and rebuild whatever is wrong and can be derived. Exits with 1 if a problem remains."""
    from wellkept.maintenance.doctor import examine

    if check and rebuild:
        raise Invalid("--check changes nothing and --rebuild changes the index. Choose one.")
    session = Session.of(ctx)
    with progress("Checking") as advance:
        checkup = examine(session.store.core, repair=not check, rebuild=rebuild, progress=advance)
    if rebuild or any(finding.state == "repaired" for finding in checkup.findings):
        session.finish()
    session.show(checkup if as_json or session.json else _report(checkup), as_json)
    raise typer.Exit(0 if checkup.healthy else 1)


def _report(checkup: Checkup) -> str:
    lines = [
        f"{each.state.capitalize()}: {each.problem} ({each.count:,}): {', '.join(each.examples)}"
        for each in checkup.findings
    ]
    advice = [text for state, text in _ADVICE.items() if any(each.state == state for each in checkup.findings)]
    return "\n".join(
        [*lines, f"Checked {checkup.entries:,} entries in {checkup.store}.", *(advice or ["It is sound."])]
    )
