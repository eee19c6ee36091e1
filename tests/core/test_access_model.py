"""Random operations by random actors, checked against a model of the access rules that shares no code with them."""

from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

import wellkept

USERS = st.sampled_from(["ana", "ana_"])
SHARED = st.sampled_from(["workspace", "sales"])
FOLDERS = ["a", "ab"]
NONE, READ, WRITE = range(3)


@dataclass(frozen=True)
class Who:
    user: str
    agent: str | None
    scope: str

    @property
    def layers(self):
        personal = ("personal", self.user)
        return {"user": [personal], "session": [("session", self.user), personal]}.get(self.scope, [])

    @property
    def home(self):
        return self.layers[0] if self.layers else "workspace"


ACTORS = st.builds(
    Who, USERS, st.sampled_from([None, "bot"]), st.sampled_from(["user", "user", "session", "workspace", "off"])
)
EVERYONE = [
    Who(user, agent, scope)
    for user in ("ana", "ana_")
    for agent in (None, "bot")
    for scope in ("user", "session", "workspace", "off")
]


@dataclass
class Kept:
    id: str
    space: object
    folder: str | None
    text: str
    active: bool = True
    hidden_in: set = field(default_factory=set)


class Access(RuleBasedStateMachine):
    def __init__(self, store, org):
        super().__init__()
        self.store, self.org, self.words = store, org, (f"word{number}x" for number in count())
        self.admin = store.owner(org=org).admin
        self.admin.create_space("sales")
        self.kept = []
        # (principal, space) -> folder or None -> rank. An agent with no entry for a space may do what its person may.
        self.grants = {}
        for user in ("ana", "ana_"):
            self.grant(user, "workspace", WRITE, None)

    def memory(self, who):
        return self.store.memory(org=self.org, user=who.user, agent=who.agent, scope=who.scope, session="chat")

    def rank(self, who, space, folder):
        if who.scope == "off":
            return NONE
        if not isinstance(space, str):
            return WRITE if space in who.layers else NONE
        held = [self.grants.get((who.user, space), {})]
        held += [self.grants.get(("bot", space), {None: WRITE})] if who.agent else []
        return min(max(each.get(None, NONE), each.get(folder, NONE)) for each in held)

    def sees(self, who, kept):
        return kept.active and self.rank(who, kept.space, kept.folder) and not kept.hidden_in & set(who.layers)

    def writes(self, who, space, folder, named):
        return self.rank(who, space, folder) == WRITE and (space == who.home or (named and who.agent is None))

    def attempt(self, allowed, call):
        if allowed:
            return call()
        with pytest.raises((wellkept.Forbidden, wellkept.NotFound)):
            call()
        return None

    @initialize(rank=st.sampled_from([READ, WRITE]), folder=st.sampled_from([None, "a"]))
    def fill(self, rank, folder):
        self.grant("ana_", "sales", WRITE, None)
        self.grant("ana", "sales", rank, folder)
        for space in ("sales", "workspace", None):
            for place in (None, *FOLDERS):
                self.add(Who("ana_", None, "user"), space, place)

    @rule(
        who=USERS | st.just("bot"),
        space=SHARED,
        rank=st.sampled_from([READ, WRITE]),
        folder=st.sampled_from([None, *FOLDERS]),
    )
    def grant(self, who, space, rank, folder):
        role = "writer" if rank == WRITE else "reader"
        self.admin.grant(space, role, folder=folder, **{"agent" if who == "bot" else "user": who})
        self.grants.setdefault((who, space), {})[folder] = rank

    @rule(who=USERS | st.just("bot"), space=SHARED)
    def revoke(self, who, space):
        self.admin.revoke(space, **{"agent" if who == "bot" else "user": who})
        self.grants[who, space] = {}

    @rule(who=ACTORS, space=st.none() | SHARED, folder=st.sampled_from([None, *FOLDERS]))
    def add(self, who, space, folder):
        """A note if it has a folder, else a fact."""
        memory, text = self.memory(who), next(self.words)
        path = f"{'@' + space if space else ''}/{folder}/{text}.md"
        allowed = self.writes(who, space or who.home, folder, space is not None)
        if receipt := self.attempt(
            allowed, lambda: memory.notes.write(path, text) if folder else memory.save(text, space=space)
        ):
            self.kept.append(Kept(receipt.id, space or who.home, folder, text))

    @precondition(lambda self: self.kept)
    @rule(
        who=ACTORS, pick=st.integers(0, 99), verb=st.sampled_from(["correct", "archive", "erase"]), named=st.booleans()
    )
    def change(self, who, pick, verb, named):
        kept, memory, text = self.kept[pick % len(self.kept)], self.memory(who), next(self.words)
        if not kept.active or kept.hidden_in:
            return
        named = named and isinstance(kept.space, str)
        options = {"space": kept.space if named else None}
        if verb == "correct":
            version = memory.get(kept.id).version if self.sees(who, kept) else 1
            options |= {"text": text, "version": version}
        overrides = bool(
            kept.folder is None and who.layers and kept.space != who.home and not named and verb != "erase"
        )
        allowed = self.sees(who, kept) and (overrides or self.writes(who, kept.space, kept.folder, named))
        if verb == "erase":
            allowed = who.agent is None and (allowed or kept.space in who.layers)
        if receipt := self.attempt(allowed, lambda: getattr(memory, verb)(kept.id, **options)):
            if overrides:
                kept.hidden_in.add(who.home)
                if verb == "correct":
                    # The override keeps the fact hidden only while it lives, so the model leaves it alone too.
                    self.kept.append(Kept(receipt.id, who.home, None, text, hidden_in={"fixed"}))
            elif verb == "correct":
                kept.text = text
            else:
                kept.active = False

    @rule(who=ACTORS)
    def look(self, who):
        memory = self.memory(who)
        expected = {kept.id: kept.text for kept in self.kept if self.sees(who, kept)}
        everything = " ".join(kept.text for kept in self.kept) or "nothing"
        assert {entry.id: entry.text for entry in memory.list()} == expected
        assert {hit.id: hit.text for hit in memory.search(everything, limit=100)} == expected
        assert {entry.id for entry in memory.get_many([kept.id for kept in self.kept])} == set(expected)
        shown = memory.context(everything).text + memory.notes.read("MEMORY.md").text
        assert [kept.text for kept in self.kept if kept.id not in expected and f": {kept.text}" in shown] == []
        assert [kept.id for kept in self.kept if kept.id not in expected and kept.id in shown] == []

    def teardown(self):
        for who in EVERYONE:
            expected = {kept.id: kept.text for kept in self.kept if self.sees(who, kept)}
            assert {entry.id: entry.text for entry in self.memory(who).list()} == expected


def test_no_operation_leaks_or_changes_what_was_not_granted(keyword_store):
    orgs = (f"org-{number}" for number in count())
    seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25, stateful_step_count=30)
    run_state_machine_as_test(lambda: Access(keyword_store, next(orgs)), settings=seeded)
