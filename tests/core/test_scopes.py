import pytest
from sqlalchemy import Engine, event

import wellkept

pytestmark = pytest.mark.remote


def texts(memory):
    return sorted(entry.text for entry in memory.list())


@pytest.fixture
def shared(owner):
    return owner.save("Orvane pays in 45 days", key="terms", space="workspace")


def test_look_alike_labels_share_nothing(bind):
    actors = [{"user": label} for label in ("ana_li", "ana-li", "%", "Ana_li", "owner", "ana_li ")]
    actors += [{"user": "ana_li", "org": "other"}, {"user": "ana_li", "workspace": "other"}, {"owner": True}]
    receipts = [bind(**actor).save(f"Secret plan {number}") for number, actor in enumerate(actors)]
    for number, actor in enumerate(actors):
        assert [hit.text for hit in bind(**actor).search("secret plan")] == [f"Secret plan {number}"]
        with pytest.raises(wellkept.NotFound):
            bind(**actor).get(receipts[number - 1].id)


@pytest.mark.parametrize(
    "labels",
    [
        {},
        {"user": ""},
        {"user": " "},
        {"user": "a", "org": ""},
        {"user": "a", "agent": ""},
        {"session": "s", "scope": "user"},
        {"user": "a", "scope": "all"},
        {"user": 7},
    ],
)
def test_a_missing_or_empty_label_never_means_everyone(keyword_store, labels):
    with pytest.raises(wellkept.Invalid):
        keyword_store.memory(**labels)


def test_each_scope_reads_its_layers_and_writes_to_the_innermost(bind, shared):
    bind(user="ana").save("personal")
    bind(user="ana", session="chat", scope="session").save("session")
    assert texts(bind(user="ana", session="chat", scope="session")) == [shared.statement, "personal", "session"]
    assert texts(bind(user="ana", session="chat")) == [shared.statement, "personal"]
    assert texts(bind(user="ana", scope="workspace")) == [shared.statement]
    assert texts(bind(user="bo", session="chat", scope="session")) == texts(bind(session="chat")) == [shared.statement]
    off = bind(user="ana", scope="off")
    assert off.list() == off.search("Orvane") == []
    with pytest.raises(wellkept.Forbidden, match="off"):
        off.save("nothing")


def test_what_cannot_be_read_looks_like_what_never_existed(bind, ana):
    private = ana.save("Private").id
    other = bind(user="bo")
    calls = [other.get, other.history, other.receipt, other.archive, other.forget, other.restore, other.erase]
    for call in (*calls, lambda id: other.correct(id, "x"), lambda id: other.share(id, "workspace")):
        with pytest.raises(wellkept.NotFound) as hidden:
            call(private)
        with pytest.raises(wellkept.NotFound) as absent:
            call("0" * 20)
        assert str(hidden.value) == str(absent.value)
    assert other.save("Private").similar == []


def test_metadata_and_frontmatter_are_only_data(bind, agent):
    agent.save("Mine", metadata={"owner": "bo", "user": "bo", "scope": "workspace"})
    agent.notes.write("a.md", "---\nowner: bo\nscope: workspace\n---\nMine")
    assert bind(user="bo").list() == []


def test_a_private_correction_overrides_a_shared_fact_in_that_layer_only(bind, owner, agent, shared):
    receipt = agent.correct(shared.id, "Orvane pays in 30 days", version=shared.version)
    assert (receipt.outcome, receipt.audience) == ("overridden", "personal") and "only" in receipt.notices[0]
    assert [hit.text for hit in agent.search("Orvane")] == [agent.get(shared.id).text] == ["Orvane pays in 30 days"]
    assert texts(bind(user="bo")) == ["Orvane pays in 45 days"]
    owner.correct(shared.id, "Orvane pays in 60 days", space="workspace")
    assert sorted(hit.text for hit in agent.search("Orvane")) == ["Orvane pays in 30 days", "Orvane pays in 60 days"]
    assert agent.correct(shared.id, "Orvane pays in 20 days").id == receipt.id
    assert texts(agent) == ["Orvane pays in 20 days"]


def test_saving_under_a_shared_key_overrides_too(agent, shared):
    receipt = agent.save("Orvane pays in 30 days", key="terms")
    assert texts(agent) == ["Orvane pays in 30 days"]
    agent.archive(receipt.id)
    assert texts(agent) == ["Orvane pays in 45 days"]


def test_a_private_scope_hides_a_shared_fact_and_can_show_it_again(bind, ana, agent, shared):
    assert agent.forget(shared.id).outcome == "hidden"
    assert agent.search("Orvane") == [] and texts(bind(user="bo")) == [shared.statement]
    with pytest.raises(wellkept.Forbidden, match="person"):
        agent.restore(shared.id)
    ana.restore(shared.id)
    assert texts(agent) == [shared.statement]


def test_forgetting_an_override_does_not_bring_the_shared_fact_back(agent, shared):
    agent.forget(agent.correct(shared.id, "Orvane pays in 30 days").id)
    assert texts(agent) == []


def test_a_private_scope_never_changes_a_shared_note(bind, owner):
    note = owner.notes.write("@workspace/handbook.md", "How we work")
    helper = bind(owner=True, agent="helper")
    attempts = [
        lambda: helper.notes.edit("@workspace/handbook.md", "work", "rest"),
        lambda: helper.notes.write("@workspace/new.md", "x"),
        lambda: helper.archive(note.id),
        lambda: helper.save("x", space="workspace"),
        lambda: owner.erase(note.id),
    ]
    for attempt in attempts:
        with pytest.raises(wellkept.Forbidden):
            attempt()
    assert texts(owner) == ["How we work"]


def test_a_guest_writes_to_the_workspace_only_when_the_host_says_so(store):
    with pytest.raises(wellkept.Forbidden):
        store.memory(user="ana").save("x", space="workspace")
    assert store.memory(user="ana", agent="support", scope="workspace").save("x").audience == "workspace"


def test_a_person_shares_a_copy_and_an_agent_only_asks(bind, owner):
    helper = bind(owner=True, agent="helper")
    fact = helper.save("Dock 4 opens at 6")
    assert helper.share(fact.id, "workspace").status == "proposed"
    assert texts(bind(user="bo")) == []
    assert owner.share(fact.id, "workspace").status == "active"
    owner.correct(fact.id, "Dock 4 opens at 6, and the foreman is a bore")
    assert texts(bind(user="bo")) == ["Dock 4 opens at 6"]


def test_a_folder_grant_opens_that_folder_and_no_look_alike(bind, owner, ana):
    owner.admin.create_space("Sales")
    owner.notes.write_many({"@sales/clients/orv/a.md": "Open terms", "@sales/clients/orvane/a.md": "Closed terms"})
    owner.save("Unfiled terms", space="sales")
    owner.admin.grant("sales", "writer", user="ana", folder="clients/orv")
    assert texts(ana) == [hit.text for hit in ana.search("terms")] == ["Open terms"]
    assert "orvane" not in ana.notes.read("MEMORY.md").text + ana.context("terms").text
    for path in ("@sales/clients/orvane/a.md", "@sales/clients/orvane/free.md"):
        with pytest.raises(wellkept.Forbidden):
            ana.notes.write(path, "x")
        with pytest.raises(wellkept.Forbidden):
            ana.notes.move("@sales/clients/orv/a.md", path)
        with pytest.raises(wellkept.NotFound) as missing:
            ana.notes.read(path + "x")
        assert "mean @sales/clients/orvane" not in str(missing.value)
    owner.admin.revoke("sales", user="ana")
    assert texts(ana) == ana.search("terms") == []


def test_a_revoked_default_never_returns(bind, owner, shared):
    owner.admin.revoke("workspace", user="bo")
    owner.admin.revoke("workspace", agent="support")
    assert texts(bind(user="bo")) == texts(bind(user="ana", agent="support")) == []
    assert texts(bind(user="ana", agent="other")) == [shared.statement]


@pytest.mark.parametrize(
    ("preset", "reads", "writes"),
    [
        ("default", ["Orvane pays in 45 days", "personal"], True),
        ("personal", ["personal"], True),
        ("managed", [], False),
        ("read-only", ["Orvane pays in 45 days", "personal"], False),
        ("delegated", [], False),
    ],
)
def test_presets_narrow_an_agent(owner, ana, agent, shared, preset, reads, writes):
    ana.save("personal")
    owner.admin.set_agent("support", preset)
    assert (texts(agent), agent.whoami().writes) == (reads, writes)
    if writes:
        assert agent.save("more").status == "active"
    else:
        with pytest.raises(wellkept.Forbidden):
            agent.save("more")


def test_a_page_of_a_list_takes_fewer_queries_than_there_are_spaces_and_leaves_nothing_out(keyword_store):
    owner, ana, open_to_her = keyword_store.owner(), keyword_store.memory(user="ana"), []
    slugs = [owner.admin.create_space(f"Team {number}") for number in range(30)]
    for slug in slugs:
        owner.admin.grant(slug, "reader", user="ana", folder="open")
    for turn, slug in enumerate(slugs + slugs[::3]):
        open_to_her.append(owner.notes.write(f"@{slug}/open/{turn}.md", "Open").id)
    for slug in slugs[:4]:  # The newest of all, and hidden from her.
        owner.notes.write(f"@{slug}/closed/a.md", "Closed")

    page = ana.list(limit=3)
    listed = list(page)
    while page.cursor:
        listed += (page := ana.list(limit=3, cursor=page.cursor))
    assert [entry.id for entry in listed] == sorted(open_to_her, reverse=True)

    queries = []

    def count(*_):
        queries.append(1)

    event.listen(Engine, "before_cursor_execute", count)
    try:
        ana.list(limit=3)
    finally:
        event.remove(Engine, "before_cursor_execute", count)
    assert 0 < len(queries) < len(slugs)
