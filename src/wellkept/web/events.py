"""The audit log's action names, such as note.erase, as short sentences."""

from wellkept.web.wording import ACTIONS, PRESETS, ROLES

FILTERS = {
    **ACTIONS,
    "erase": "Erased",
    "propose": "Suggested",
    "approve": "Approved",
    "reject": "Rejected",
    "grant": "Access changed",
    "person": "People changed",
    "token": "Tokens changed",
    "signin": "Signed in",
}

_WHOLE = {
    "signin": "Signed in",
    "signout": "Signed out",
    "signin.link": "Sign-in link made",
    "signin.invite": "First sign-in link made",
    "person.member": "Made a member",
    "person.admin": "Made an administrator",
    "grant.revoke": "Access removed",
    "grant.groups": "Access set from groups",
    "learning.opt_in": "Opted in to learning",
    "learning.opt_out": "Opted out of learning",
    **{f"grant.{role}": f"Access given ({text.lower()})" for role, text in ROLES.items()},
    **{f"agent.{preset}": f"Agent set to {label.lower()}" for preset, (label, _) in PRESETS.items()},
}
_PAST = {
    **{verb: FILTERS[verb].lower() for verb in (*ACTIONS, "propose", "reject")},
    **{verb: f"{verb}ed" for verb in ("start", "end", "confirm", "connect", "allow", "disallow")},
    "set": "set",
    "retry": "retried",
    "hide": "hidden",
    "override": "overridden",
    "undo": "undone",
}


def describe(action: str) -> str:
    if action in _WHOLE:
        return _WHOLE[action]
    subject, verb, *_ = [*action.split("."), ""]
    past = _PAST.get(verb) or (f"{verb}d" if verb.endswith("e") else None)
    return f"{subject.capitalize()} {past}" if past else f"{subject.capitalize()}: {verb.replace('_', ' ')}"
