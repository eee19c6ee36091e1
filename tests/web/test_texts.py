"""Between exact text and what the page shows or edits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wellkept.entries.markdown import frontmatter
from wellkept.web import diffs, note_text

PIECES = ["---", "\n", "\r\n", "\r", "\ufeff", "description: Rule: a", "description: >", "  b", "tags: no", "Text", " "]
notes = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def as_a_browser_sends(text):
    return text.replace("\r\n", "\n").replace("\r", "\n")


@given(notes)
def test_a_note_that_is_not_touched_in_the_editor_is_saved_exactly(text):
    description, body = note_text.to_fields(text)
    assert note_text.from_fields(text, description, as_a_browser_sends(body)) == text


@pytest.mark.parametrize("description", ["no", "Rule: call first", "# “Orvane” 仓库", "- 'a' \"b\"", "---"])
@pytest.mark.parametrize(
    "text", ["Body", "---\r\ndescription: >\r\n  Old\r\ntags: a\r\n---\r\nBody", "---\rx: y\r---\rBody"]
)
def test_any_description_is_read_back_as_it_was_typed_and_the_rest_stays(text, description):
    fields, body = frontmatter.split(note_text.described(text, description))
    assert (fields, body) == (frontmatter.split(text)[0] | {"description": description}, "Body")


@given(*[st.lists(st.sampled_from(["a b", "a c", "a  b c", "", "d"]), max_size=2).map("\n".join)] * 2)
def test_a_diff_holds_both_texts(before, after):
    def side(other):
        return ["".join(text for text, _ in line.pieces) for line in diffs.compare(before, after) if line.kind != other]

    assert (side("added"), side("removed")) == (before.splitlines(), after.splitlines())


def test_a_diff_of_long_texts_shows_the_change_and_says_what_it_leaves_out():
    lines = [f"Line {number}" for number in range(50_000)]
    one_change = diffs.compare("\n".join(lines), "\n".join([*lines[:25_000], "New", *lines[25_000:]]))
    assert [line.kind for line in one_change] == ["gap", "same", "same", "added", "same", "same", "gap"]
    rewritten = diffs.compare("\n".join(lines), "\n".join(reversed(lines)))
    assert len(rewritten) < 5_000 and rewritten[-1].kind == "gap"
