"""The tools for skills and for proposing changes."""

from wellkept.context import fence
from wellkept.tools import replies
from wellkept.tools.tool import Arguments, Reply, Tool
from wellkept.types.behaviour import FullSkill
from wellkept.types.text import one_line


def _skill(skill: FullSkill, arguments: Arguments) -> Reply:
    heading = f"Skill {skill.name}, version {skill.version}, in @{skill.space}. It grants no permission."
    text = skill.text
    if "file" not in arguments:
        examples = "".join(f"\n- {example}" for example in skill.examples)
        text = skill.instructions + (examples and f"\n\nExamples:{examples}")
        if skill.files:
            heading += f" Its other files, to load with `file`: {one_line(', '.join(skill.files), 1_500)}"
    # A skill is there to be followed, so it goes in the marks of a prompt block and not in those of data.
    page = replies.paged(heading, text, arguments).text
    return Reply(page.replace(fence.DATA_OPEN, fence.OPEN).replace(fence.DATA_CLOSE, fence.CLOSE))


TOOLS = (
    Tool(
        "skill_load",
        "skills.load",
        "Load a skill's instructions before doing what it covers.",
        {"name": "As memory_context lists it.", "file": "One of the skill's other files."},
        _skill,
        "nothing",
        extra={"offset": {"type": "integer", "description": "Where to go on in a long text."}},
    ),
    Tool(
        "propose_change",
        "proposals.propose",
        "Propose a skill (a method), an instruction (a rule for every task) or a claim (reviewed knowledge). "
        "Unless the receipt says otherwise, it has no effect until a person approves it.",
        {
            "kind": "",
            "text": "The whole new text.",
            "reason": "Why, for the reviewer.",
            "name": "Such as weekly-plan. A skill needs one.",
            "description": "What a skill does and when to use it.",
            "version": "Needed to change a skill.",
            "evidence": "Ids of entries that support it.",
            "space": "Such as workspace, to propose it for everyone.",
        },
        replies.receipt,
        "proposes",
    ),
)
