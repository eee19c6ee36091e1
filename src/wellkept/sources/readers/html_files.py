"""HTML, as the text that a browser would show."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from wellkept.sources.files import plain_text
from wellkept.sources.readers import layout
from wellkept.types.documents import Extracted
from wellkept.types.limits import Limits

_UNSHOWN = {"script", "style", "template", "noscript", "svg", "iframe", "select", "title", "xml"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "dd", "details", "div", "dl", "dt", "fieldset",
    "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p", "pre", "section",
    "summary", "table", "ul", *_HEADINGS,
}  # fmt: skip
# The open elements that each of these ends, since authors may leave their end tags out.
_ENDS = {"li": {"li"}, "dd": {"dd", "dt"}, "dt": {"dd", "dt"}, "td": {"td", "th"}, "th": {"td", "th"}}
_ENDS["tr"] = {"td", "th", "tr"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_WIDEST_SPAN = 100
_LONGEST_CELL = 2_000


def read(data: bytes, limits: Limits) -> Extracted:
    return convert(plain_text(data), limits)


def convert(html: str, limits: Limits) -> Extracted:
    """With Markdown's headings and lists."""
    tables = layout.Tables(limits)
    parser = _Parser(tables)
    parser.feed(html)
    parser.close()
    text, title = layout.clean(parser.finish()), layout.squeeze(layout.clean(parser.title))
    return Extracted(text, "html", title=title or None, notices=tables.notices)


@dataclass
class _Flow:
    """Text that is being gathered: the page's, or one cell's."""

    blocks: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    prefix: str = ""

    def end_block(self) -> None:
        lines = [layout.squeeze(line) for line in "".join(self.words).split("\n")]
        if text := (" " if self.prefix.startswith("#") else "\n").join(filter(None, lines)):
            self.blocks.append(self.prefix + text)
            self.prefix = ""
        self.words = []

    def text(self) -> str:
        self.end_block()
        return "\n\n".join(self.blocks)


@dataclass
class _Element:
    tag: str
    hidden: bool
    count: int = 0
    """A list's last number, or the columns that a cell spans."""
    rows: list[list[str]] = field(default_factory=list)


class _Parser(HTMLParser):
    def __init__(self, tables: layout.Tables) -> None:
        super().__init__()
        self.title = ""
        self._tables = tables
        self._flows = [_Flow()]
        self._stack = [_Element("", hidden=False)]
        self._open: dict[str, list[_Element]] = {}

    def finish(self) -> str:
        while len(self._stack) > 1:
            self._close()
        return self._flows[0].text()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while self._stack[-1].tag in _ENDS.get(tag, ()) or (
            self._stack[-1].tag == "p" and (tag in _BLOCKS or tag in _ENDS)
        ):
            self._close()
        given = {name: value or "" for name, value in attrs}
        hidden = tag in _UNSHOWN or "hidden" in given or bool(_HIDING_STYLE.search(given.get("style", "")))
        element = _Element(tag, hidden or self._stack[-1].hidden)
        if not element.hidden:
            self._begin(element, given)
        if tag not in _VOID:
            self._stack.append(element)
            self._open.setdefault(tag, []).append(element)

    def handle_endtag(self, tag: str) -> None:
        if self._open.get(tag):
            while self._close() != tag:
                pass

    def handle_data(self, data: str) -> None:
        if self._stack[-1].tag == "title" and not self._open.get("svg"):
            self.title += data
        elif not self._stack[-1].hidden:
            self._flows[-1].words.append(data if self._open.get("pre") else data.replace("\n", " "))

    def _begin(self, element: _Element, given: dict[str, str]) -> None:
        tag, flow = element.tag, self._flows[-1]
        if tag in _BLOCKS and not self._open.get("pre"):
            flow.end_block()
        if tag in _HEADINGS:
            flow.prefix = "#" * _HEADINGS[tag] + " "
        elif tag == "ol":
            element.count = _number(given.get("start", "")) - 1
        elif tag == "li":
            holder = self._stack[-1]
            holder.count += 1
            depth = min(len(self._open.get("li", ())), 8)
            flow.prefix = "  " * depth + (f"{holder.count}. " if holder.tag == "ol" else "- ")
        elif tag == "br":
            flow.words.append("\n")
        elif tag == "img" and given.get("alt"):
            flow.words.append(f" {given['alt']} ")
        elif tag == "tr" and (tables := self._open.get("table")):
            tables[-1].rows.append([])
        elif tag in ("td", "th"):
            element.count = min(_number(given.get("colspan", "")), _WIDEST_SPAN)
            self._flows.append(_Flow())

    def _close(self) -> str:
        element = self._stack.pop()
        tag, flow = element.tag, self._flows[-1]
        self._open[tag].pop()
        if element.hidden:
            return tag
        if tag in ("td", "th"):
            self._add_cell(self._flows.pop().text(), element.count)
        elif tag == "pre":
            # Fenced, so that a comment in code is not taken for a heading.
            flow.blocks.append("```\n" + "".join(flow.words).strip("\n") + "\n```")
            flow.words = []
        elif tag in _BLOCKS and not self._open.get("pre"):
            flow.end_block()
            if tag in _HEADINGS or tag == "li":
                flow.prefix = ""
        if cells := [cell for row in element.rows for cell in row if cell]:
            lays_out_the_page = any(
                cell.startswith("# ") or "\n#" in cell or len(cell) > _LONGEST_CELL for cell in cells
            )
            flow.blocks += cells if lays_out_the_page else [self._tables.render(element.rows)]
        return tag

    def _add_cell(self, text: str, span: int) -> None:
        if not (tables := self._open.get("table")):
            self._flows[-1].words.append(f" {text} ")
            return
        rows = tables[-1].rows
        if not rows:
            rows.append([])
        rows[-1] += [text, *[""] * (span - 1)]


def _number(value: str) -> int:
    return int(value) if value.isdecimal() and len(value) < 10 else 1
