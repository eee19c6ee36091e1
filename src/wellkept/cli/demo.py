"""`wellkept demo`: a short tour of a temporary store. Every answer is computed as it is shown."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wellkept

if TYPE_CHECKING:
    from wellkept.store.memory import Memory
    from wellkept.store.store import Store


def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Open the Memory page on sample content instead.")] = False,
    port: Annotated[int, typer.Option(help="With --serve: the port. By default, any that is free.")] = 0,
) -> None:
    """See Wellkept work, in a temporary store."""
    with tempfile.TemporaryDirectory() as folder, wellkept.open(Path(folder, "demo.db"), demo=True) as store:
        print("Loading the encoder. The first run downloads it (23 MB).")
        store.core.searcher.encoder.ready(patient=True)
        if serve:
            _serve(store, port)
        else:
            _tour(store)


def _serve(store: "Store", port: int) -> None:
    from wellkept.http.serving import serve
    from wellkept.web import sample

    sample.fill(store)
    print("This is sample content. It is deleted, with your changes, when you stop the demo with Ctrl+C.")
    serve(store, port=port)


def _tour(store: "Store") -> None:
    support = store.memory(user="user-1", agent="support")
    billing = store.memory(user="user-1", agent="billing")

    print("\n1. Two agents share one person's memory")
    terms = _save("The support agent", support, "Orvane pays invoices in 45 days")
    _ask("The billing agent", billing, "When will Orvane settle the bill?")

    print("\n2. A correction replaces the fact and keeps its history")
    billing.correct(terms.id, "Orvane pays invoices in 30 days", version=terms.version)
    for revision in support.history(terms.id):
        print(f"   Version {revision.version}, by {revision.agent}: {revision.text}")
    _ask("The support agent", support, "When will Orvane settle the bill?")

    print("\n3. Nothing crosses from one user to another")
    _save("The first user's agent", support, "My salary review is on 12 March")
    _ask("The first user's agent", billing, "When is the salary review?")
    _ask("The second user's agent", store.memory(user="user-2", agent="support"), "When is the salary review?")

    print("\n4. Secrets are refused")
    try:
        _save("The support agent", support, "The billing database has DB_PASSWORD=tulip-harbor-91")
    except wellkept.SecretFound as error:
        print(f"   A save with a database password in it was refused: {error}")
    print(
        "\nNext: wellkept demo --serve, wellkept save 'a fact', wellkept import DIR, or wellkept connect claude-code."
    )


def _save(who: str, memory: "Memory", text: str) -> "wellkept.Receipt":
    receipt = memory.save(text)
    print(f"   {who} saves to @{receipt.space}: {receipt.statement}")
    return receipt


def _ask(who: str, memory: "Memory", question: str) -> None:
    hits = memory.search(question, limit=1)
    print(f"   {who} asks: {question}\n     → {hits[0].text if hits else 'Nothing found.'}")
    if hits.degraded:
        print(f"     ({hits.degraded})")
