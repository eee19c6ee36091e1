"""Tokens, and the right of a back end to act for its guests."""

import pytest

import wellkept
from wellkept.storage.schema import whole_schema


def refused(call, *arguments, **options):
    with pytest.raises(wellkept.Forbidden) as raised:
        call(*arguments, **options)
    return str(raised.value)


@pytest.fixture
def backend(served):
    return served.connect(served.local().tokens.create_for_backend("shop").token)


def test_a_token_is_kept_only_as_a_digest_and_cannot_be_saved_as_a_memory(served):
    made = served.local().tokens.create(name="laptop")
    with served.store.core.database.read() as conn:
        everything = repr([conn.execute(table.select()).all() for table in whole_schema().tables.values()])
    assert made.id in everything and made.token[3:] not in everything + repr(made)
    with pytest.raises(wellkept.SecretFound):
        served.local().save(f"Use {made.token}")


def test_expiry_revocation_and_disabling_hold_on_the_next_call(served, age):
    tokens = served.local(user="ana").tokens
    made = [tokens.create(days=1), tokens.create(), tokens.create()]
    short, revoked, last = (served.connect(each.token) for each in made)
    assert short.whoami() == revoked.whoami() == last.whoami()
    age(hours=25)
    refused(short.whoami)
    tokens.revoke(made[1].id)
    refused(revoked.whoami)
    assert [token.id for token in last.tokens.list()] == [made[2].id]
    served.store.admin.disable(user="ana")
    refused(last.whoami)


def test_an_erased_persons_token_does_not_pass_to_the_next_with_that_label(served):
    remote = served.remote(user="ana")
    served.store.admin.erase_person("ana", confirm=True)
    served.local(user="ana").save("Another Ana")
    refused(remote.list)


def test_a_minted_token_expires_and_is_revoked_with_the_one_that_minted_it(served):
    tokens = served.local(user="ana").tokens
    parent = tokens.create(days=1)
    child = served.connect(parent.token).tokens.create(days=300)
    grandchild = served.connect(served.connect(child.token).tokens.create(agent="desk").token)
    assert child.expires == parent.expires
    assert grandchild.whoami().agent == "desk"
    tokens.revoke(parent.id)
    refused(grandchild.whoami)


@pytest.mark.parametrize(
    ("bound", "wider"),
    [
        ({"agent": "desk"}, {"agent": "other"}),
        ({"agent": "desk"}, {"session": "another-chat"}),
        ({"agent": "desk"}, {"agent_access": "user"}),
        ({"scope": "workspace"}, {"scope": "user"}),
        ({"scope": "off"}, {"scope": "user"}),
        ({"scope": "session", "session": "a"}, {"session": "b"}),
        ({}, {"agent": "desk", "agent_access": "workspace"}),
    ],
)
def test_a_token_neither_acts_as_nor_mints_anything_wider(served, bound, wider):
    remote = served.remote(user="ana", **bound)
    refused(remote.acting(**wider).whoami)
    refused(remote.tokens.create, **wider)


def test_agents_and_read_only_tokens_mint_nothing_and_revoke_only_themselves(served):
    other = served.local(user="ana").tokens.create()
    for narrow in ({"agent": "desk"}, {"read_only": True}):
        made = served.local(user="ana").tokens.create(**narrow)
        remote = served.connect(made.token)
        refused(remote.tokens.create)
        with pytest.raises((wellkept.Forbidden, wellkept.NotFound)):
            remote.tokens.revoke(other.id)
        remote.tokens.revoke(made.id)
        refused(remote.whoami)
    assert served.connect(other.token).whoami().user == "ana"


def test_a_persons_token_can_be_narrowed_for_one_call(served):
    remote = served.remote(user="ana")
    assert remote.acting(agent="tisk é/%", scope="session", session="a").save("Dock 4 is shut").audience == "session"
    refused(remote.acting(read_only=True).save, "Dock 5 is shut")
    refused(remote.acting(user="bo").whoami)
    refused(served.remote().acting(user="ana").whoami)
    assert [agent.agent for agent in served.store.admin.agents()] == ["tisk é/%"]


def test_a_token_does_not_carry_the_hosts_power(served):
    refused(served.remote(user="ana", scope="workspace").save, "A guest writes for everyone")


def test_an_agents_own_token_stands_on_its_grants(served):
    admin = served.store.admin
    admin.create_space("Sales")
    admin.set_agent("bot", "managed")
    admin.grant("sales", "writer", agent="bot")
    bot = served.connect(served.local().tokens.create_for_agent("bot", space="sales").token)
    assert bot.save("Orvane renews in May").space == "sales"
    refused(served.remote(user="ana").tokens.create_for_agent, "bot")


def test_administrators_list_and_revoke_everyones_tokens(served):
    served.store.admin.invite("root", admin=True)
    made = [served.local(user="ana").tokens.create() for _ in range(3)]
    root = served.remote(user="root")
    first = root.tokens.list(everyone=True, limit=2)
    assert [t.user for t in first + root.tokens.list(everyone=True, cursor=first.cursor)] == ["root", *["ana"] * 3]
    refused(served.remote(user="bo").tokens.list, everyone=True)
    root.tokens.revoke(made[0].id)
    refused(served.connect(made[0].token).whoami)


def test_a_back_end_acts_for_its_own_guests_and_is_audited(served, backend):
    backend.acting(user="ana").save("Ana likes tea")
    backend.acting(user="ana", scope="workspace").save("The shop opens at nine")
    assert {entry.text for entry in backend.acting(user="bo").list()} == {"The shop opens at nine"}
    assert len(served.local(user="ana").list()) == 2
    acts = served.store.admin.audit(action="backend.act")
    assert {(event.user, event.agent) for event in acts} == {("ana", "shop"), ("bo", "shop")}


def test_a_back_end_never_acts_for_members_or_for_anyone_elses_guests_or_agents(served, backend):
    served.store.admin.invite("member")
    served.store.admin.grant("workspace", "writer", agent="bot")
    served.local(user="hosts-guest").save("Private")
    rival = served.connect(served.local().tokens.create_for_backend("rival").token)
    rival.acting(user="rivals-guest").save("Private")
    rival.acting(session="chat-1").save("Private")
    for user in ("member", "hosts-guest", "rivals-guest"):
        refused(backend.acting(user=user).list)
        refused(backend.tokens.create_for_guest, user)
    refused(backend.acting(agent="bot").list)
    assert not backend.acting(session="chat-1").list()
    assert not backend.acting(user="owner").whoami().admin
    for call in (backend.tokens.create, backend.admin.people, lambda: backend.tokens.create_for_backend("more")):
        refused(call)
    served.local().tokens.hand_over("shop", user="hosts-guest")
    assert len(backend.acting(user="hosts-guest").list()) == 1


def test_a_guests_token_is_short_lived_and_ends_when_they_become_a_member(served, backend, age):
    first = served.connect(backend.tokens.create_for_guest("ana", agent="shop").token)
    assert first.save("Ana likes tea").audience == "personal"
    age(minutes=16)
    refused(first.list)
    second = served.connect(backend.tokens.create_for_guest("ana").token)
    minted = served.connect(second.tokens.create().token)
    assert len(minted.list()) == 1
    served.store.admin.invite("ana")
    for handle in (second, minted, backend.acting(user="ana")):
        refused(handle.list)


def test_a_read_only_back_end_cannot_write_through_its_guests(served):
    reader = served.connect(served.local().tokens.create_for_backend("shop", read_only=True).token)
    refused(reader.acting(user="ana").save, "Ana likes tea")
    refused(reader.tokens.create_for_guest, "ana")


def test_an_administrator_cannot_mint_their_way_into_a_back_ends_guests(served, backend):
    backend.acting(user="ana").save("Private")
    served.store.admin.invite("root", admin=True)
    root = served.remote(user="root")
    assert "Someone else" in refused(root.tokens.create_for_backend, "shop")
    refused(root.tokens.create_for_guest, "ana")
    refused(served.connect(root.tokens.create_for_backend("mine").token, user="ana").list)
    root.admin.invite("ana")
    refused(root.tokens.first_link, "ana")


def test_an_administrators_back_end_loses_a_guest_for_whom_the_host_writes_until_it_is_handed_them(served):
    served.store.admin.invite("root", admin=True)
    backend = served.connect(served.remote(user="root").tokens.create_for_backend("mine").token)
    backend.acting(user="ana").save("Ana likes tea")
    device = served.connect(backend.tokens.create_for_guest("ana").token)
    assert len(device.list()) == 1

    served.local(user="ana").save("Ana sees a lawyer")
    assert "hand-over" in refused(backend.acting(user="ana").list)
    refused(device.list)

    served.local().tokens.hand_over("mine", user="ana")
    served.local(user="ana").save("Ana is moving house")
    assert len(backend.acting(user="ana").list()) == 3


def test_the_owners_back_end_shares_its_guests_with_the_host(served, backend):
    backend.acting(user="ana").save("Ana likes tea")
    served.local(user="ana").save("Ana is moving house")
    assert len(backend.acting(user="ana").list()) == 2


def test_handing_a_guest_over_ends_the_tokens_that_their_last_back_end_minted(served, backend):
    device = served.connect(backend.tokens.create_for_guest("ana").token)
    served.local().tokens.create_for_backend("other")
    served.local().tokens.hand_over("other", user="ana")
    refused(device.list)
