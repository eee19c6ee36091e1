"""Stored Markdown as HTML that can neither run nor load anything."""

import re
from collections.abc import Iterable
from urllib.parse import urlencode

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from wellkept.entries.markdown import frontmatter
from wellkept.types.links import Link
from wellkept.types.text import one_line

_SCHEMES = {"http", "https", "mailto"}
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,600})\]\]")
_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
_SYNTAX = re.compile(r"^[-*>] |\*\*|\[\[|\]\]|`|\|(?: ?-{3,} ?\|)*", re.MULTILINE)


def to_html(text: str, links: Iterable[Link] = ()) -> Markup:
    html = _parser.render(frontmatter.split(text)[1], {"links": {link.text: link for link in links if link.path}})
    # A wide block scrolls, which the keyboard can do only if it can reach it.
    scrolling = {tag: {"tabindex": "0"} for tag in ("pre", "table")}
    return Markup(nh3.clean(html, url_schemes=_SCHEMES, set_tag_attribute_values=scrolling))


def excerpt(text: str, query: str) -> Markup:
    """A few lines of a passage as plain text, around the first of the query's words, which are marked."""
    plain = " ".join(_SYNTAX.sub("", _HEADING.sub(r"\1:", frontmatter.split(text)[1])).split())
    words = [re.escape(word) for word in re.findall(r"\w{4,}", query)[:20]] or [re.escape(query)]
    pattern = re.compile(f"({'|'.join(words)})", re.IGNORECASE)
    first = pattern.search(plain)
    start = plain.rfind(" ", 0, first.start() - 60) + 1 if first and first.start() > 120 else 0
    pieces = pattern.split(("…" if start else "") + one_line(plain[start:], 260))
    return Markup().join(Markup("<mark>%s</mark>") % piece if i % 2 else piece for i, piece in enumerate(pieces))


def _wikilink(state: StateInline, silent: bool) -> bool:
    """A link to a note that doesn't exist, or that this person can't read, stays as it is written."""
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or not (link := state.env["links"].get(found[1])):
        return False
    if not silent:
        state.push("link_open", "a", 1).attrSet("href", f"/notes/open?{urlencode({'path': link.path})}")
        state.push("text", "", 0).content = link.label or link.text
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _fit_to_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # The page has the only h1.
        if token.children:
            token.children = [_without_loading(child) for child in token.children]


def _without_loading(token: Token) -> Token:
    """Fetching an image would tell its host that this text was read, and could carry the text out in its address."""
    if token.type != "image":
        return token
    return Token("code_inline", "code", 0, content=f"Image not shown: {token.content or token.attrGet('src')}")


_parser = MarkdownIt("js-default")
_parser.inline.ruler.before("link", "wikilink", _wikilink)
_parser.core.ruler.push("fit_to_page", _fit_to_page)
