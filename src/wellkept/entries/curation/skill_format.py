"""The Agent Skills format (agentskills.io/specification). A skill's text is its SKILL.md, kept exactly."""

import base64
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from wellkept.entries.markdown import frontmatter
from wellkept.types import paths
from wellkept.types.errors import Invalid
from wellkept.types.ids import digest
from wellkept.types.limits import Limits
from wellkept.types.text import fold, one_line

MAIN = "SKILL.md"

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LONGEST = {"name": 64, "description": 1_024, "compatibility": 500}
_FIELDS = frozenset({"name", "description", "license", "compatibility", "metadata", "allowed-tools"})
_ADVISED_LINES = 500


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip())


def header(text: str) -> dict[str, Any]:
    """The frontmatter of a valid SKILL.md."""
    fields, body = frontmatter.split(text)
    if not fields:
        raise Invalid(f"{MAIN} must start with frontmatter between two --- lines, with a name and a description.")
    for name in ("name", "description"):
        if not isinstance(fields.get(name), str) or not fields[name].strip():
            raise Invalid(f"The skill has no {name}. Put `{name}: ...`, with an ordinary space, in its frontmatter.")
    for name, longest in _LONGEST.items():
        value = fields.get(name, "")
        if not isinstance(value, str):
            raise Invalid(f"A skill's {name} must be text.")
        if len(value.strip()) > longest:
            raise Invalid(f"A skill's {name} has at most {longest:,} characters, and this has {len(value):,}.")
    name = normal_name(fields["name"])
    if not _NAME.fullmatch(name) or name != name.lower():
        raise Invalid("A skill's name is lowercase letters and digits with single hyphens between, like weekly-plan.")
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(map(_is_flat, metadata.values())):
        raise Invalid("A skill's metadata must be a mapping of names to text.")
    if not _is_flat(fields.get("allowed-tools", "")):
        raise Invalid("A skill's allowed-tools must be the names of tools, separated by spaces.")
    if not body.strip():
        raise Invalid("The skill has no instructions. Write them after the frontmatter.")
    return fields | {"name": name, "description": fields["description"].strip()}


def extra(fields: Mapping[str, Any], name: str) -> str | None:
    """One of our own fields. They live under `metadata`, where the specification leaves room; some tools don't."""
    spellings = (name, name.replace("-", "_"))
    found = (holder.get(each) for holder in (fields.get("metadata") or {}, fields) for each in spellings)
    value = next((value for value in found if value and _is_flat(value)), "")
    return (("\n" if name == "examples" else ", ").join(value) if isinstance(value, list) else value).strip() or None


def tags(fields: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, (extra(fields, "tags") or "").split(",")))))


def render(
    name: str,
    description: str | None,
    instructions: str,
    *,
    kept: Mapping[str, Any] | None = None,
    when_to_use: str | None = None,
    category: str | None = None,
    tags: Sequence[str] | None = None,
    examples: Sequence[str] | None = None,
) -> str:
    """A SKILL.md. What is None stays as it is in `kept`, an earlier frontmatter, and what is empty is removed."""
    import yaml

    fields: dict[str, Any] = {"name": name, "description": "", **(kept or {})}
    fields["description"] = fields["description"] if description is None else description
    given = {
        "when-to-use": when_to_use,
        "category": category,
        "tags": tags and ", ".join(tags),
        "examples": examples and "\n".join(" ".join(example.split()) for example in examples),
    }
    metadata = {**(fields.pop("metadata", None) or {}), **{k: v for k, v in given.items() if v is not None}}
    if metadata := {key: value for key, value in metadata.items() if value}:
        fields["metadata"] = metadata
    head = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=2**16)
    return f"---\n{head}---\n\n{instructions.strip()}\n"


def listed_as(fields: Mapping[str, Any]) -> str:
    """What an agent reads to decide whether to load the skill."""
    when = extra(fields, "when-to-use")
    return f"{fields['description']} When to use: {when}" if when else str(fields["description"])


def remarks(text: str, fields: Mapping[str, Any]) -> list[str]:
    found = []
    if unknown := sorted(fields.keys() - _FIELDS):
        found.append(f"Kept, but not in the Agent Skills specification: {one_line(', '.join(unknown), 200)}.")
    if "allowed-tools" in fields:
        found.append("allowed-tools is kept as written, and grants nothing.")
    if text.count("\n") > _ADVISED_LINES:
        found.append(f"{MAIN} has over {_ADVISED_LINES} lines. Move detail to other files, which load on demand.")
    return found


def packed(files: Mapping[str, bytes]) -> dict[str, Any]:
    """A skill's other files as `details`: UTF-8 text as it is, and anything else in base64."""
    details: dict[str, Any] = {}
    for path, data in sorted(files.items()):
        text = data.decode(errors="replace")
        if text.encode() == data and "\x00" not in text:
            details.setdefault("files", {})[path] = text
        else:
            details.setdefault("binary", {})[path] = base64.b64encode(data).decode()
    return details


def unpacked(details: Mapping[str, Any]) -> dict[str, bytes]:
    files = {path: text.encode(errors="surrogatepass") for path, text in details.get("files", {}).items()}
    return files | {path: base64.b64decode(data) for path, data in details.get("binary", {}).items()}


def shown_files(details: Mapping[str, Any]) -> dict[str, str]:
    binary = unpacked({"binary": details.get("binary", {})})
    described = {
        path: f"(Not UTF-8 text: {len(data):,} bytes, SHA-256 {digest(data)})" for path, data in binary.items()
    }
    return dict(sorted({**details.get("files", {}), **described}.items()))


def check_files(text: str, files: Mapping[str, bytes], limits: Limits) -> None:
    limits.check("skill_files", len(files) + 1)
    limits.check("skill", len(text.encode()) + sum(map(len, files.values())))
    if any(not path or paths.clean(path, limits) != path for path in files):
        raise Invalid("A skill's files have plain paths inside its folder, such as references/terms.md.")
    keys = [fold(path) for path in (MAIN, *files)]
    if len(set(keys)) < len(keys) or any(other.startswith(key + "/") for key in keys for other in keys):
        raise Invalid("Two of the skill's files or folders have one name, if case is ignored. Rename one.")


def _is_flat(value: Any) -> bool:
    """The specification asks for text. People also write lists of it, which are as clear."""
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))
