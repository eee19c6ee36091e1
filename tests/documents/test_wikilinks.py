import pytest

from tests.support.traces import traces_of

pytestmark = pytest.mark.remote


def targets(memory, path):
    return {link.text: link.path for link in memory.notes.links(path).outgoing}


def test_links_resolve_by_name_path_and_place(ana):
    expected = {
        "orvane": "clients/Orvane.md",
        "Orvane.md#Terms|their terms": "clients/Orvane.md",
        "old/clients/Orvane": "archive/old/clients/Orvane.md",
        "plan": "projects/plan.md",
        "../clients/Orvane": "clients/Orvane.md",
        "#Top": "projects/start.md",
        "Nobody": None,
    }
    others = ["clients/Orvane.md", "archive/old/clients/Orvane.md", "projects/plan.md", "a/plan.md"]
    ana.notes.write_many(dict.fromkeys(others, "Text") | {"projects/start.md": " ".join(f"[[{t}]]" for t in expected)})
    assert targets(ana, "projects/start.md") == expected
    labelled = ana.notes.links("projects/start.md").outgoing[1]
    assert (labelled.label, labelled.heading) == ("their terms", "Terms")
    assert ana.notes.links("projects/plan.md").backlinks == ["projects/start.md"]
    assert ana.notes.links("a/plan.md").backlinks == []


def test_code_holds_no_links_but_embeds_tables_and_frontmatter_do(ana):
    text = '---\nclient: "[[a]]"\n---\n`[[no]]`\n```sh\nif [[ -f x ]]\n```\n![[b]]\n| [[c\\|label]] |'
    ana.notes.write("start.md", text)
    assert list(targets(ana, "start.md")) == ["a", "b", "c\\|label"]


def test_backlinks_follow_edits_moves_and_archives(ana):
    ana.notes.write_many({"one.md": "[[Orvane]]", "two.md": "[[Orvane]]", "three.md": "[[Orvane]] [[orvane]]"})
    ana.notes.write("Orvane.md", "Written after the links to it")
    ana.notes.edit("one.md", "[[Orvane]]", "nothing")
    ana.notes.archive("two.md")
    ana.notes.move("three.md", "moved/three.md")
    assert ana.notes.links("Orvane.md").backlinks == ["moved/three.md"]


def test_links_say_nothing_of_notes_that_the_reader_cannot_see(store, me, ana):
    space = store.admin.create_space("Team")
    me.notes.write_many({f"@{space}/open/a.md": "[[layoffs]]", f"@{space}/closed/layoffs.md": "[[a]]"})
    store.admin.invite("ana")
    store.admin.grant(space, "reader", user="ana", folder="open")
    assert me.notes.links(f"@{space}/open/a.md").backlinks == [f"@{space}/closed/layoffs.md"]
    assert ana.notes.links(f"@{space}/open/a.md").backlinks == []
    assert targets(ana, f"@{space}/open/a.md") == {"layoffs": None}


def test_erasing_a_note_erases_its_links(store, ana):
    ana.erase(ana.notes.write("a.md", "See [[zorblat]]").id)
    assert traces_of(store, "zorblat") == []
