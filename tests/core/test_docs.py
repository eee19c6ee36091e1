import re
import runpy
from contextlib import nullcontext
from pathlib import Path

import wellkept

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))
    assert text_of(generator["PAGE"]) == generator["render"](), "Run python docs/generate_reference.py"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of(PAGES[0])] == []


def test_the_first_examples_run(store, monkeypatch):
    monkeypatch.setattr(wellkept, "open", lambda: nullcontext(store))
    for page in ("README.md", "docs/quickstart.md", "docs/concepts.md"):
        examples = re.findall(r"```python\n(.*?)```", text_of(ROOT / page), re.DOTALL)
        assert examples
        exec("\n".join(examples), {})
