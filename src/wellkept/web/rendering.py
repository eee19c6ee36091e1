"""The templates, and what they may call. Every value is escaped."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wellkept.types.ids import digest
from wellkept.types.text import one_line
from wellkept.web import diffs, markdown, wording

_HERE = Path(__file__).parent
# In the address of each asset, so that no browser keeps an old one after an upgrade.
_ASSETS = digest(b"".join(file.read_bytes() for file in sorted((_HERE / "static").iterdir())))[:10]


def link(address: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{address}?{urlencode(given, safe='/@')}" if given else address


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(template).render(values)


_templates = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    link=link, words=wording, compare=diffs.compare, asset=lambda name: f"/static/{name}?v={_ASSETS}"
)
_templates.filters.update(
    markdown=markdown.to_html, excerpt=markdown.excerpt, one_line=one_line, ago=wording.ago, count_of=wording.count_of
)
