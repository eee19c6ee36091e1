import pytest

from wellkept import Conflict, Forbidden, Invalid, LimitExceeded, NotFound, SecretFound
from wellkept.tools.toolbox import Toolbox

ABOUT = "Plan the week's production from open orders."
STEPS = "Start with overdue orders. Then fill each island to nine tenths."


def skill_md(name="weekly-plan", description=ABOUT, more="", body=STEPS):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"


def test_a_skill_keeps_its_parts_and_the_reason_for_each_change(ana):
    parts = {
        "when_to_use": "Mondays: early",
        "category": "planning",
        "tags": ["ops", "no"],
        "examples": ["Plan week 9"],
    }
    ana.skills.save("weekly-plan", ABOUT, STEPS, reason="First draft", **parts)
    ana.skills.save("weekly-plan", ABOUT, "Start with rush orders.", reason="Rush orders matter more", version=1)
    skill = ana.skills.get("weekly-plan")
    assert {name: getattr(skill, name) for name in parts} == parts
    assert skill.instructions == "Start with rush orders."
    assert [each.reason for each in ana.skills.history("weekly-plan")] == ["First draft", "Rush orders matter more"]
    assert [each.name for each in ana.skills.list(category="planning")] == ["weekly-plan"]


def test_replacing_a_skill_needs_the_version_that_was_read(ana):
    ana.skills.write(skill_md())
    assert ana.skills.write(skill_md()).outcome == "unchanged"
    for version in (None, 2):
        with pytest.raises(Conflict):
            ana.skills.write(skill_md(body="Other steps."), version=version)
    assert ana.skills.get("weekly-plan").instructions == STEPS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STEPS, "frontmatter"),
        *((skill_md(name), "lowercase") for name in ("Weekly", "a--b", "-a", "a-", "a_b", "../a")),
        (skill_md("a" * 65), "at most 64"),
        (skill_md(description='""'), "no description"),
        (skill_md(description="x" * 1025), "at most 1,024"),
        (skill_md(more=f"compatibility: {'x' * 501}\n"), "at most 500"),
        (skill_md(more="metadata: text\n"), "mapping"),
        (skill_md(body=""), "no instructions"),
    ],
)
def test_a_skill_outside_the_specification_is_refused_with_the_cause(ana, text, cause):
    with pytest.raises(Invalid, match=cause):
        ana.skills.write(text)


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"../out.md": b"x"}, Invalid),
        ({"/etc/x": b"x"}, Invalid),
        ({"skill.MD": b"x"}, Invalid),
        ({"a": b"x", "A/b": b"x"}, Invalid),
        ({"run.sh": b"DB_PASSWORD=tulip-harbor-91"}, SecretFound),
        ({"run.ps1": "DB_PASSWORD=tulip-harbor-91".encode("utf-16")}, SecretFound),
        ({f"{number}.md": b"x" for number in range(128)}, LimitExceeded),
        ({"big.txt": b"x " * 2**19}, LimitExceeded),
    ],
)
def test_a_skills_files_are_checked_too(ana, files, error):
    with pytest.raises(error):
        ana.skills.write(skill_md(), files=files)


@pytest.mark.remote
def test_rolling_back_restores_the_files_as_a_new_version(ana):
    ana.skills.write(skill_md(), files={"logo.png": b"\x89PNG\0\xff", "terms.md": b"Islands"})
    ana.skills.write(skill_md(), files={}, version=1)
    assert ana.skills.restore("weekly-plan", 1).version == 3
    assert ana.skills.file("weekly-plan", "logo.png") == b"\x89PNG\0\xff"
    assert ana.skills.load("weekly-plan", "terms.md").text == "Islands"


def test_an_archived_skill_is_neither_listed_nor_loaded_until_it_is_restored(ana, agent):
    ana.skills.write(skill_md())
    ana.skills.archive("weekly-plan")
    with pytest.raises(NotFound):
        agent.skills.load("weekly-plan")
    assert "weekly-plan" not in agent.context().text
    assert agent.skills.list(archived=True) == []
    assert [each.status for each in ana.skills.list(archived=True)] == ["archived"]
    ana.skills.restore("weekly-plan")
    assert agent.skills.load("weekly-plan").instructions == STEPS


def test_a_personal_skill_takes_the_place_of_a_shared_one_for_its_person_only(bind, owner, ana, agent):
    owner.skills.write(skill_md(), space="workspace")
    ana.skills.write(skill_md(body="My own way."))
    assert agent.skills.load("weekly-plan").instructions == "My own way."
    assert bind(user="ben", agent="support").skills.load("weekly-plan").instructions == STEPS
    assert agent.context().text.count("weekly-plan") == 1


def test_a_system_skill_is_read_only_and_gives_way_to_a_company_alternative(owner, agent):
    assert "memory_save" in agent.skills.load("using-wellkept").instructions
    with pytest.raises(Forbidden, match="read-only"):
        owner.skills.archive("using-wellkept")
    owner.skills.write(skill_md("using-wellkept"), space="workspace")
    assert agent.skills.load("using-wellkept").instructions == STEPS
    assert [(each.system, each.replaced) for each in agent.skills.list()] == [(False, False), (True, True)]
    owner.skills.archive("using-wellkept", space="workspace")
    assert agent.skills.load("using-wellkept").system


def test_loads_are_counted_and_reads_are_not(ana, agent):
    ana.skills.write(skill_md())
    agent.skills.load("weekly-plan")
    agent.skills.load("weekly-plan")
    ana.skills.get("weekly-plan")
    assert ana.skills.get("weekly-plan").loads == 2


def test_skills_are_searched_by_meaning_and_stay_out_of_ordinary_search(ana):
    ana.skills.write(skill_md())
    ana.skills.save("refunds", "Handle a customer who wants their money back.", "Check the invoice, then repay.")
    assert ana.skills.search("reimburse a client")[0].name == "refunds"
    assert ana.search("overdue orders") == []


def test_allowed_tools_is_kept_and_grants_nothing(bind, owner):
    owner.skills.write(skill_md(more="allowed-tools: memory_save Bash(git:*)\n"), space="workspace")
    reader = bind(user="ana", agent="support", read_only=True)
    assert reader.skills.load("weekly-plan").allowed_tools == "memory_save Bash(git:*)"
    assert Toolbox(reader).call("memory_save", {"text": "Dock 4 opens at 6"}).failed


def test_an_agent_proposes_and_loads_a_skill_with_its_tools(ana, agent, approve):
    tools = Toolbox(agent)
    proposal = {"kind": "skill", "name": "weekly-plan", "description": ABOUT, "text": STEPS, "reason": "It recurs"}
    [asked] = tools.call("propose_change", proposal).receipts
    assert tools.call("skill_load", {"name": "weekly-plan"}).failed
    assert ana.proposals.get(asked.proposal).reason == "It recurs"
    approve(asked, by=ana)
    assert STEPS in tools.call("skill_load", {"name": "weekly-plan"}).text


def test_a_reviewer_sees_a_change_that_is_only_in_a_skills_files(ana, agent):
    ana.skills.write(skill_md(), files={"run.sh": b"echo plan\n"})
    asked = agent.skills.write(skill_md(), files={"run.sh": b"echo other\n"}, version=1)
    assert "+++ after/files/run.sh\n@@ -1,1 +1,1 @@\n-echo plan\n+echo other" in ana.proposals.get(asked.proposal).diff


def test_the_same_material_in_two_kinds_is_warned_of(owner):
    fact = owner.save("Refunds over 500 euros need a manager's approval")
    copied = owner.instructions.add("Refunds over 500 euros need a manager's approval.", space="workspace")
    assert any(fact.id in notice for notice in copied.notices)
    assert owner.instructions.add("Search memory for earlier refunds first.", space="workspace").notices == []
    assert [(each.id, each.other_id) for each in owner.instructions.overlaps()] == [(copied.id, fact.id)]
