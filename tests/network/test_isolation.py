"""Every route and tool, called by everyone who should get nothing, with the real ids and names of Ana's things.

The arguments come from each schema, so a new operation is walked with no change here.
"""

import base64
import re

import pytest

from tests.support.servers import call_tool
from wellkept.storage.schema import whole_schema
from wellkept.tools.toolbox import TOOLS

CANARY = "zorblat"
# They grow when anyone calls, or are the stranger's own.
COUNTED = {"organizations", "audit", "jobs"}


@pytest.fixture
def targets(sealed):
    """Ana's private things, and a project that only she is in. Returns the values to try, by argument name."""
    store = sealed.store
    store.admin.invite("ana", name=CANARY)
    store.admin.create_space("Vault")
    store.admin.grant("vault", "manager", user="ana")
    ana, agent = store.memory(user="ana"), store.memory(user="ana", agent="desk", session="chat")
    text = f"Orvane uses {CANARY}"
    fact = ana.save(text, key="orvane")
    proposal = agent.instructions.add(f"Always say {CANARY}").proposal
    made = [
        fact,
        ana.save(text, space="vault"),
        ana.notes.write("clients/orvane.md", text),
        ana.notes.write("@vault/clients/orvane.md", text),
        ana.documents.add(text.encode(), name="orvane.txt"),
        ana.skills.save("orvane", text, text),
        ana.claims.propose(f"{text} daily", space="vault"),
        ana.archive(ana.save(f"{text} no more").id),
        ana.tokens.create(name=CANARY),
    ]
    agent.conversations.add("chat", [{"role": "user", "content": text}])
    run = agent.runs.start("Orvane")
    store.wait()
    ids = [*(each.id for each in made), proposal, run.id, ana.list(kinds=["message"])[0].id]
    paths = ["clients/orvane.md", "@vault/clients/orvane.md"]
    return {
        **dict.fromkeys(["id", "entry", "target"], ids),
        **dict.fromkeys(["path", "old", "under"], paths),
        **{name: ["orvane"] for name in ("query", "task", "key", "name", "search")},
        **{name: ["chat"] for name in ("conversation", "session")},
        "ids": [ids],
        "run": [run.id],
        "document": [made[4].id, "orvane.txt"],
        "folder": ["clients", "@vault"],
        "space": ["vault"],
        "user": ["ana"],
        "agent": ["desk"],
        "kinds": [["message", "summary", "skill", "instruction"]],
        "digest": [ana.proposals.get(proposal).digest],
        "data": [base64.b64encode(b"user\nana\n").decode()],
        "url": ["https://site.invalid/"],
    }


def sample(schema, shared):
    """The simplest value that a schema accepts."""
    if "$ref" in schema:
        return sample(shared[schema["$ref"].rpartition("/")[2]], shared)
    if choices := schema.get("anyOf") or schema.get("enum"):
        return sample(choices[0], shared) if "anyOf" in schema else choices[0]
    if schema.get("type") == "object":
        return {name: sample(schema["properties"][name], shared) for name in schema.get("required", [])}
    if schema.get("type") == "array":
        return [sample(schema["items"], shared)]
    return {"integer": 1, "number": 1, "boolean": True}.get(schema.get("type"), "word")


def attempts(schema, shared, targets):
    """The required arguments aimed at Ana, then each argument in turn at each of its targets."""
    base = {name: targets.get(name, [value])[0] for name, value in sample(schema, shared).items()}
    tried = [base]
    for name, field in schema.get("properties", {}).items():
        values = [True] if field.get("type") == "boolean" else targets.get(name, [])
        tried += [base | {name: value} for value in values if base.get(name) != value]
    return tried


def walk(server, token, targets, *, writing=True):
    """Yields each route's or tool's name, with each answer."""
    http, description = server.http(token), server.http().get("/openapi.json").json()
    shared = description["components"]["schemas"]
    for path, route in description["paths"].items():
        schema = shared[route["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]]
        if writing or not route["post"]["x-writes"]:
            yield from ((path, http.post(path, json=each)) for each in attempts(schema, shared, targets))
    for name, tool in TOOLS.items():
        if writing or tool.read_only:
            yield from ((name, call_tool(http, name, each)) for each in attempts(tool.schema, {}, targets))


def rows(store):
    with store.core.database.read() as conn:
        tables = [table for table in whole_schema().tables.values() if table.name not in COUNTED]
        return {(table.name, repr(row)) for table in tables for row in conn.execute(table.select())}


def test_the_walk_finds_anas_things_when_ana_does_it(sealed, targets):
    answers = walk(sealed, sealed.token(user="ana"), targets, writing=False)
    telling = {name for name, answer in answers if CANARY in answer.text}
    assert telling >= {"/v1/get", "/v1/search", "/v1/history", "/v1/notes/read", "/v1/conversations/messages"}
    assert telling >= {"/v1/proposals/get", "/v1/tokens/list", "memory_search", "memory_read", "skill_load"}


@pytest.mark.parametrize("stranger", ["member", "guest's agent", "other organization's admin", "back end"])
def test_a_stranger_reads_nothing_and_changes_nothing(sealed, targets, stranger):
    store, before = sealed.store, rows(sealed.store)
    store.admin.invite("bo")
    store.owner(org="other").admin.invite("root", admin=True)
    store.memory(org="other", user="ana").save("Another Ana")
    token = {
        "member": lambda: sealed.token(user="bo"),
        "guest's agent": lambda: sealed.token(user="cy", agent="desk", session="chat", agent_access="user"),
        "other organization's admin": lambda: sealed.token(org="other", user="root"),
        "back end": lambda: store.owner().tokens.create_for_backend("shop").token,
    }[stranger]()
    for name, answer in walk(sealed, token, targets):
        assert answer.status_code not in (401, 429, 500), (name, answer.text)
        assert CANARY not in answer.text, (name, answer.request.content)
    changed = before - rows(store)
    # Those in the organization may write to its workspace and propose its profile. Both spaces count their changes.
    assert not {row for row in changed if row[0] != "spaces" or not re.search("'workspace:|'organization'", row[1])}
    assert store.owner().profile.get() is None
    assert not [entry for entry in store.memory(user="ana").list(space="vault") if CANARY not in entry.text]


@pytest.mark.parametrize(
    "labels",
    [
        {"user": "root"},
        {"owner": True},
        {"user": "ana", "agent": "team", "scope": "workspace"},
        {"user": "ana", "scope": "workspace"},
    ],
    ids=["administrator", "owner", "her workspace agent", "her workspace token"],
)
def test_what_is_personal_stays_closed_to_administrators_and_to_shared_scopes(sealed, targets, labels):
    sealed.store.admin.invite("root", admin=True)
    ana = sealed.local(user="ana")
    ana.correct(targets["id"][0], "Orvane is secretly quillon")
    ana.notes.edit("clients/orvane.md", CANARY, "quillon")
    sealed.store.wait()
    for name, answer in walk(sealed, sealed.token(**labels), targets, writing=False):
        assert answer.status_code != 500 and "quillon" not in answer.text, (name, answer.request.content)


def test_no_one_gets_past_any_route_or_tool(store, sealed, targets):
    before, http = rows(store), sealed.http()
    assert {answer.status_code for _, answer in walk(sealed, None, {})} == {401}
    public = ("/healthz", "/readyz", "/openapi.json", "/.well-known/", "/signin", "/signout", "/static")
    for route in sealed.app.routes:
        for method in {"GET", "POST"} & set(getattr(route, "methods", None) or ["GET", "POST"]):
            answer = http.request(method, re.sub(r"{.*?}", targets["id"][0], route.path))
            assert CANARY not in answer.text
            turned_away = answer.is_client_error or answer.headers.get("location", "").startswith("/signin")
            assert turned_away or route.path.startswith(public), (method, route.path)
    assert rows(store) == before
