import pytest

import wellkept

pytestmark = pytest.mark.remote


def test_a_member_writes_to_the_workspace_until_disabled(owner, ana, agent):
    assert owner.admin.invite("ana", name="Ana L").standing == "member"
    shared = ana.save("Dock 4 opens at 6", space="workspace")
    assert owner.get(shared.id).author == "Ana L"
    owner.admin.disable(user="ana")
    for handle in (ana, agent):
        with pytest.raises(wellkept.Forbidden):
            handle.search("dock")
    assert owner.get(shared.id).status == "active"
    owner.admin.enable(user="ana")
    assert agent.search("dock")


def test_inviting_again_never_brings_back_a_revoked_grant(owner, ana):
    owner.save("Shared", space="workspace")
    owner.admin.invite("ana")
    owner.admin.revoke("workspace", user="ana")
    owner.admin.invite("ana", name="Ana")
    assert ana.list() == []


@pytest.mark.parametrize(
    "data",
    [
        "email,name,role\njo@example.org,José,reviewer\n"
        "kim@example.org,Kim,\n,Nobody,\nlee@example.org,Lee,boss\n".encode(),
        "Staff list\r\n\r\nName;E-mail;Role\r\nJosé;jo@example.org;Reviewer\r\n"
        "Kim;kim@example.org;\r\nNobody;;\r\nLee;lee@example.org;boss".encode("cp1252"),
        "user\tFull name\trole\njo@example.org\tJosé\treviewer\nkim@example.org\tKim\n"
        "\tNobody\nlee@example.org\tLee\tboss\n".encode("utf-16"),
    ],
    ids=["plain", "spreadsheet", "utf-16"],
)
def test_a_csv_invites_everyone_it_can_and_says_why_not_the_rest(owner, data):
    report = owner.admin.invite_csv(data)
    assert (report.created, len(report.skipped)) == (2, 2) and "role" in report.skipped[1].reason
    assert [(person.user, person.name) for person in owner.admin.people()] == [
        ("jo@example.org", "José"),
        ("kim@example.org", "Kim"),
    ]
    assert {grant.user: grant.role for grant in owner.admin.grants(space="workspace")} == {
        "owner": "manager", "jo@example.org": "reviewer", "kim@example.org": "writer",
    }  # fmt: skip
    assert owner.admin.invite_csv(data).unchanged == 2


def test_only_administrators_administer(bind, owner, ana):
    owner.admin.invite("ana", role="reviewer")
    for admin in (ana.admin, bind(owner=True, agent="helper").admin, bind(user="guest").admin):
        attempts = [
            admin.people, admin.agents, admin.audit, admin.grants, admin.holds, admin.retention, admin.workspaces,
            lambda admin=admin: admin.invite("bo", admin=True),
            lambda admin=admin: admin.grant("workspace", "manager", user="ana"),
            lambda admin=admin: admin.create_space("Mine"),
            lambda admin=admin: admin.configure_space("workspace", memory=False),
            lambda admin=admin: admin.set_limits({"fact": 1}),
            lambda admin=admin: admin.set_agent("helper", "default"),
            lambda admin=admin: admin.disable(user="ana"),
            lambda admin=admin: admin.erase_person("bo", confirm=True),
            lambda admin=admin: admin.export_person(user="bo"),
        ]  # fmt: skip
        for attempt in attempts:
            with pytest.raises(wellkept.Forbidden):
                attempt()


def test_a_manager_runs_their_own_space_and_no_other(bind, owner, ana):
    owner.admin.create_space("Sales", "department")
    owner.admin.grant("sales", "manager", user="ana")
    ana.admin.grant("sales", "reader", user="bo")
    ana.save("Target is 40", space="sales")
    assert [entry.text for entry in bind(user="bo").list()] == ["Target is 40"]
    assert [(space.slug, space.entries) for space in ana.admin.spaces()] == [("sales", 1)]
    for attempt in (
        lambda: ana.admin.grant("workspace", "writer", user="bo"),
        lambda: ana.admin.grant("personal", "reader", user="bo"),
    ):
        with pytest.raises(wellkept.Forbidden):
            attempt()


def test_organizations_and_workspaces_are_apart(store):
    store.admin.create_organization("acme", admin="root")
    root = store.memory(org="acme", user="root")
    root.admin.create_workspace("lab")
    store.memory(org="acme", user="root", workspace="lab").save("Lab only", space="workspace")
    assert root.list() == []
    assert (store.admin.organizations(), root.admin.workspaces()) == (["acme", "default"], ["default", "lab"])
    with pytest.raises(wellkept.Forbidden):
        root.admin.organizations()


def test_the_memory_switch_quotas_and_limits_hold_on_the_next_call(owner, agent):
    agent.save("Kept")
    owner.admin.configure_space("workspace", memory=False, quota=1)
    assert agent.search("kept") == [] and not owner.admin.configuration().memory
    owner.admin.configure_space("workspace", memory=True)
    owner.save("One", space="workspace")
    with pytest.raises(wellkept.LimitExceeded, match="1 entries"):
        owner.save("Two", space="workspace")
    owner.admin.set_limits({"fact": 5_000})
    assert agent.save("x" * 5_000).status == "active"


def test_why_an_actor_can_or_cannot_read_has_an_answer(owner, ana, agent):
    owner.admin.create_space("Sales")
    note = owner.notes.write("@sales/clients/orvane.md", "Terms")
    private = agent.save("Private")
    assert owner.admin.explain(note.id, user="ana").reasons == ["The person has no grant in @sales."]
    owner.admin.grant("sales", "reader", user="ana", folder="clients")
    allowed = owner.admin.explain(note.id, user="ana", agent="support")
    assert (allowed.reads, allowed.writes) == (True, False) and "reader in @sales under clients/" in allowed.reasons[0]
    owner.admin.set_agent("support", "personal")
    denied = ana.admin.explain(note.id, agent="support")
    assert not denied.reads and "only its person's own space" in denied.reasons[1]
    with pytest.raises(wellkept.NotFound):
        owner.admin.explain(private.id, user="ana")


def test_the_audit_log_is_searchable_and_holds_no_text(owner, agent):
    fact = agent.save("Zebrafinch", key="zebrafinch")
    agent.forget(fact.id)
    owner.admin.grant("workspace", "writer", user="ana")
    assert [event.action for event in owner.admin.audit(agent="support")] == ["fact.forget", "fact.save"]
    assert [(event.user, event.target) for event in owner.admin.audit(action="grant")] == [("owner", "ana")]
    first = owner.admin.audit(target=fact.id, limit=1)
    assert [event.version for event in first + owner.admin.audit(target=fact.id, cursor=first.cursor)] == [2, 1]
    assert "zebrafinch" not in str(owner.admin.audit()).lower()
