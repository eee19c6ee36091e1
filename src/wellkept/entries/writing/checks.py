"""The checks that need no database: limits, storable text and secrets."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from wellkept.access.view import View
from wellkept.entries.change import Change, Content
from wellkept.entries.curation import skill_format
from wellkept.entries.writing.secrets import mask_secrets, masked_notice, refuse_secrets
from wellkept.types import paths
from wellkept.types.errors import Error, Invalid
from wellkept.types.limits import Limits
from wellkept.types.text import check_text
from wellkept.types.vocabulary import Kind

# Nobody can be asked to retype these, so their secrets are masked instead of refused.
_BULK: frozenset[Kind] = frozenset({"document", "message", "summary"})


def check_size(kind: Kind, text: str, limits: Limits) -> None:
    if kind in ("fact", "claim"):
        limits.check("fact", len(text))
    elif kind in ("instruction", "profile"):
        limits.check("instructions", len(text))
    else:
        limits.check("note" if kind == "summary" else kind, len(text.encode(errors="surrogatepass")))


def check_remark(text: str | None, what: str, limits: Limits) -> None:
    if text is not None:
        limits.check("fact", len(text))
        _check(text, what)


def refused_item(refusal: Error, kind: Kind, contents: Iterable[Content], view: View) -> Error:
    """The same refusal of a batch, saying which item it is about, if it is about one."""
    for number, content in enumerate(contents):
        try:
            checked(Change(kind, view.home, content), view.limits)
        except Error as error:
            if str(error) == str(refusal):
                return type(refusal)(f"Item {number}, counting from 0: {refusal}")
    return refusal


def checked(change: Change, limits: Limits) -> Change:
    """The change as it may be stored."""
    check_remark(change.reason, "reason", limits)
    if change.removes:
        return change
    content, kind = change.content, change.kind
    check_size(kind, content.text, limits)
    check_text(content.text, kind)
    if kind not in ("note", "message") and not content.text.strip():
        raise Invalid(f"The {kind} is empty. Give it some text.")
    _check_labels(kind, content, limits)
    if change.evidence:
        quotes = [replace(cited, quote=mask_secrets(cited.quote)[0]) for cited in change.evidence]
        change = replace(change, evidence=quotes)
    if kind == "skill":
        return _checked_skill(change, limits)
    if kind not in _BULK:
        refuse_secrets(content.text, kind)
        for text in _texts(content.details):
            _check(text, kind)
        return change
    text, found = mask_secrets(content.text)
    details = {
        name: mask_secrets(value)[0] if isinstance(value, str) else value for name, value in content.details.items()
    }
    if not found and details == content.details:
        return change
    content = replace(content, text=text, details=details)
    return replace(change, content=content, notices=[*change.notices, *masked_notice(found)])


def _checked_skill(change: Change, limits: Limits) -> Change:
    content = change.content
    refuse_secrets(content.text, "skill")
    fields, files = skill_format.header(content.text), skill_format.unpacked(content.details)
    if fields["name"] != content.key or content.path is not None:
        raise Invalid(f"A skill is kept under the name in its frontmatter, which here is {fields['name']}.")
    skill_format.check_files(content.text, files, limits)
    for path, data in files.items():
        _check(path, "path")
        # Dropping NULs lets the rules read UTF-16 too.
        refuse_secrets(data.replace(b"\0", b"").decode(errors="replace"), f"skill's file {path}")
    # Always derived from the text, so that agents are never shown a description that no reviewer read.
    details = skill_format.packed(files) | {"description": skill_format.listed_as(fields)}
    remarks = [remark for remark in skill_format.remarks(content.text, fields) if remark not in change.notices]
    return replace(
        change,
        content=replace(content, details=details, tags=skill_format.tags(fields)),
        notices=[*change.notices, *remarks],
    )


def _check_labels(kind: Kind, content: Content, limits: Limits) -> None:
    if content.key is not None:
        limits.check("key", len(content.key))
        if not content.key.strip():
            raise Invalid("The key is empty. Give a key, or leave it out.")
        _check(content.key, "key")
        if kind == "fact" and len(content.text.split()) == 1:  # The key may be what says that this is a password.
            refuse_secrets(f"{content.key}: {content.text}", kind)
    if content.path is not None:
        if not paths.clean(content.path, limits):
            raise Invalid("The path is empty. Give one such as 'clients/orvane.md'.")
        _check(content.path, "path")
        if kind == "note" and any(paths.is_index(part) for part in content.path.split("/")):
            raise Invalid(f"{paths.INDEX} is generated from the notes and can't be written. Choose another name.")
    if content.tags or content.metadata:
        try:
            serialized = json.dumps([list(content.tags), content.metadata], allow_nan=False)
        except ValueError:
            raise Invalid("The metadata holds NaN or an infinity, which JSON can't store. Use None.") from None
        limits.check("metadata", len(serialized))
        for text in _texts([list(content.tags), content.metadata]):
            _check(text, "metadata or a tag")


def _check(text: str, what: str) -> None:
    check_text(text, what)
    refuse_secrets(text, what)


def _texts(value: Any, name: str = "") -> Iterator[str]:
    """Each text in a JSON value, after its key, since {"password": ...} is what marks a secret."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield key
            yield from _texts(inner, key)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner, name)
    elif isinstance(value, str):
        yield f'{name}: "{value}"' if name else value
    elif type(value) is int:
        yield f"{name}: {value}"
