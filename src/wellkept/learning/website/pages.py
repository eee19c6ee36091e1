"""A fetched page as the text that a visitor would read, and its links."""

import re
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser

from wellkept.entries.writing.secrets import mask_secrets, masked_notice
from wellkept.learning.website.addresses import web_url
from wellkept.learning.website.fetching import Reply
from wellkept.sources.files import plain_text
from wellkept.sources.readers import html_files
from wellkept.types.errors import Invalid, Unavailable
from wellkept.types.limits import Limits
from wellkept.types.text import one_line

_MOST_LINKS, _SHELL_CHARACTERS, _CHALLENGE_CHARACTERS = 1_000, 120, 1_000
_NOT_CONTENT = {"nav", "button", "dialog", "textarea", "blockquote"}  # The last holds other people's words.
_HIDING_CLASSES = {".hidden", ".d-none", ".sr-only", ".visually-hidden", ".screen-reader-text", ".invisible"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline)")
_HIDING = re.compile(
    r"display:none|visibility:hidden|(?<![\w-])(?:opacity|font-size):0(?:px|r?em|%)?(?![\w.])"
    r"|(?:left|top|text-indent):-\d{4}"
)
_CHALLENGE = re.compile(
    r"checking (?:your browser|if the site connection)|just a moment\.\.\.|verify(?:ing)? (?:that )?you are (?:a )?"
    r"human|are you a robot|attention required|ddos protection by|complete the (?:security check|captcha)",
    re.IGNORECASE,
)
_NEEDS_SCRIPT = re.compile(r"(?:enable|requires?|turn on|without) javascript|javascript is (?:required|disabled)", re.I)


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    """With secrets masked."""
    links: dict[str, str]
    """Address -> the words that link to it."""
    notices: list[str]
    problem: str | None = None
    """Why it has no text. Its links may still lead to pages that do."""


def read(reply: Reply, limits: Limits) -> Page:
    """Raises one of our errors, with the reason, if the reply is not the page."""
    media = reply.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    is_html = media in ("text/html", "application/xhtml+xml")
    scan = _Scan(reply.url)
    # It is never closed, since some Pythons take quadratic time over an unfinished tag.
    scan.feed((plain_text(reply.body) if is_html and reply.body else "") + "<p>")
    found = html_files.convert(scan.markup(), limits)
    short = len(found.text) < _CHALLENGE_CHARACTERS
    if reply.headers.get("cf-mitigated") == "challenge" or (short and _CHALLENGE.search(f"{found.title} {found.text}")):
        raise Invalid("It is unreadable: the site shows a browser check in place of the page.")
    if reply.status >= 300:
        raise (Unavailable if reply.status >= 500 else Invalid)(f"It answered {reply.status}.")
    if not is_html:
        raise Invalid("It is not a web page.")
    bare = len(found.text) < _SHELL_CHARACTERS and not re.search(r"\w[.。](?!\.)", found.text)
    if (scan.scripted and bare) or (len(found.text) < 300 and _NEEDS_SCRIPT.search(found.text)):
        return Page("", "", scan.links, [], "It needs JavaScript to show its text.")
    text, masked = mask_secrets(found.text)
    title = one_line(mask_secrets(found.title or "")[0], 200)
    notices = list(dict.fromkeys(found.notices + masked_notice(masked)))
    return Page(title, text, scan.links, notices, None if text else "It has no text.")


class _Scan(HTMLParser):
    """Gathers links, and marks as hidden what the HTML reader would take for content."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.links: dict[str, str] = {}
        self.scripted = False
        self._base = url
        self._parts: list[str | tuple[str, dict[str, str]]] = []
        self._hiding = set(_HIDING_CLASSES)
        self._link: str | None = None
        self._raw: str | None = None

    def markup(self) -> str:
        return "".join(part if isinstance(part, str) else self._start_tag(*part) for part in self._parts)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in reversed(attrs)}
        self._parts.append((tag, given))
        self._raw = tag if tag in ("script", "style") else None
        self.scripted |= tag == "script"
        if tag == "base":
            self._base = web_url(given.get("href", ""), self._base) or self._base
        elif tag == "a" and given.get("href") and len(self.links) < _MOST_LINKS:
            # A menu is often hidden until it is opened, so its links count.
            self._link = web_url(given["href"], self._base)
            if self._link:
                self.links.setdefault(self._link, "")

    def handle_endtag(self, tag: str) -> None:
        self._parts.append(f"</{tag}>")
        self._raw = None
        if tag == "a":
            self._link = None

    def handle_data(self, data: str) -> None:
        if self._raw == "style":
            self._hiding.update(_hiding_selectors(data))
        elif self._raw is None:
            self._parts.append(escape(data, quote=False))
            if self._link:
                self.links[self._link] = f"{self.links[self._link]} {data}"[:80]

    def _start_tag(self, tag: str, given: dict[str, str]) -> str:
        classes = given.get("class", "")
        names = {f"#{given.get('id')}", *(f".{name}" for name in classes.split())}
        styled = not self._hiding.isdisjoint(names | {tag + name for name in names})
        hidden = (
            tag in _NOT_CONTENT
            or "hidden" in given
            or given.get("aria-hidden") == "true"
            or _hides(given.get("style", ""))
            or (styled and not _SHOWN_WHEN_WIDE.search(classes))
        )
        kept = "".join(f' {name}="{escape(given[name])}"' for name in ("colspan", "start") if name in given)
        # Some sites hide the whole page until their script has loaded.
        return f"<{tag}{kept}{' hidden' if hidden and tag not in ('html', 'body') else ''}>"


def _hides(declarations: str) -> bool:
    return bool(_HIDING.search("".join(declarations.lower().split())))


def _hiding_selectors(sheet: str) -> list[str]:
    """Of the rules that always apply. Those inside @media are for other screens, or for print."""
    first, *commented = sheet.split("/*")
    pieces = re.split(r"([{}])", first + "".join(piece.partition("*/")[2] for piece in commented))
    found, depth = [], 0
    for number, piece in enumerate(pieces):
        if piece == "{" and not depth and _hides(pieces[number + 1]):
            found += [selector.strip() for selector in pieces[number - 1].rpartition(";")[2].split(",")]
        depth = max(0, depth + (piece == "{") - (piece == "}"))
    return found
