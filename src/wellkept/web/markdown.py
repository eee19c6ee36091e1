"""Stored Markdown as HTML that can neither run nor load anything."""

import re
from collections.abc import Mapping

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

from wellkept.entries import frontmatter
from wellkept.types.text import one_line

_SCHEMES = {"http", "https", "mailto"}
_SYNTAX = re.compile(r"^#+ |^[-*>] |\*\*|\[\[|\]\]|`|\|(?: ?-{3,} ?\|)*", re.MULTILINE)


def to_html(text: str, links: Mapping[str, str] | None = None) -> Markup:
    """`links` has the address of each note that the text links to, by the target as it is written."""
    html = _parser.render(frontmatter.split(text)[1], {"links": links or {}})
    # A wide block scrolls, which the keyboard can do only if it can reach it.
    scrolling = {tag: {"tabindex": "0"} for tag in ("pre", "table")}
    return Markup(nh3.clean(html, url_schemes=_SCHEMES, set_tag_attribute_values=scrolling))


def excerpt(text: str, query: str) -> Markup:
    """A few lines of a passage as plain text, around the first of the query's words, which are marked."""
    plain = " ".join(_SYNTAX.sub("", frontmatter.split(text)[1]).split())
    words = [re.escape(word) for word in re.findall(r"\w{4,}", query)[:20]] or [re.escape(query)]
    pattern = re.compile(f"({'|'.join(words)})", re.IGNORECASE)
    first = pattern.search(plain)
    start = plain.rfind(" ", 0, first.start() - 60) + 1 if first and first.start() > 120 else 0
    pieces = pattern.split(("…" if start else "") + one_line(plain[start:], 260))
    return Markup().join(Markup("<mark>%s</mark>") % piece if i % 2 else piece for i, piece in enumerate(pieces))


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
_parser.core.ruler.push("fit_to_page", _fit_to_page)
