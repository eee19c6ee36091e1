"""Seeded property tests of the small parsers."""

import unicodedata
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

import wellkept
from wellkept.entries.markdown import frontmatter
from wellkept.entries.writing.secrets import mask_secrets, refuse_secrets
from wellkept.learning.dates import resolve_dates
from wellkept.search.dates import periods
from wellkept.types import paths
from wellkept.types.limits import Limits
from wellkept.types.text import fold

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def pieces(*fragments):
    return st.lists(st.sampled_from(fragments) | st.text(max_size=3), max_size=12).map("".join)


@seeded
@given(pieces("/", "\\", "..", ".", "@", "memory", "memories", "a", "É", "e\u0301", " "))
def test_a_path_is_refused_or_reads_back_as_itself(path):
    try:
        slug, inside = paths.parse(path, Limits())
    except (wellkept.Invalid, wellkept.LimitExceeded):
        return
    assert not inside.startswith("/") and not {"..", "."} & set(inside.split("/"))
    assert paths.parse(paths.display(slug, inside), Limits()) == (slug, inside)
    assert fold(unicodedata.normalize("NFD", inside)) == fold(inside)


@seeded
@given(
    pieces(
        "---\n",
        "---\r\n",
        "description: ",
        "tags: ",
        "[",
        "{",
        "&a ",
        "*a",
        "!!x ",
        "- ",
        ": ",
        "\n",
        '"',
        "\\ud800",
        "\\0",
        "\ufeff",
    )
)
def test_any_header_gives_one_storable_line_and_plain_tags(text):
    text = "---\n" + text.replace("\x00", "") + "\n---\nBody"
    description = frontmatter.describe(text)
    assert len(description) <= 160 and "\n" not in description
    for read in (description, *frontmatter.tags(text)):
        assert b"\x00" not in read.encode()
    assert text.endswith(frontmatter.split(text)[1])


def test_escapes_in_a_header_cannot_make_a_note_unstorable(keyword_store):
    text = '---\ndescription: "a\\0b \\ud800"\ntags: ["\\0"]\n---\n'
    keyword_store.owner().notes.write("a.md", text)
    assert keyword_store.owner().notes.read("a.md").text == text


@seeded
@given(
    pieces(
        "password", "=", ": ", " is ", '"', "tulip-harbor-91", "token", "://", "@", "sk-", "a1B2c3D4e5F6g7H8i9J0", "\n"
    )
)
def test_masking_keeps_offsets_and_agrees_with_refusing(text):
    masked, found = mask_secrets(text)
    assert len(masked) == len(text) and all(new in (old, "*") for old, new in zip(text, masked, strict=True))
    try:
        refuse_secrets(text, "text")
    except wellkept.SecretFound:
        assert found
    else:
        assert masked == text


@seeded
@given(
    pieces(
        "last ",
        "next ",
        "Friday",
        "week",
        "year",
        " ago",
        "31 ",
        "February ",
        "0000",
        "9999",
        "-13-",
        "年",
        "月",
        "٣",
        "yesterday",
    ),
    st.datetimes(datetime(2, 1, 1), datetime(9998, 12, 31), timezones=st.just(UTC)),  # noqa: DTZ001
)
def test_any_text_gives_ordered_periods_and_keeps_its_words_when_dated(text, said_at):
    assert all(first <= last for first, last in periods(text, said_at.date(), every_year=True))
    remaining = iter(resolve_dates(text, said_at))
    assert all(character in remaining for character in text)
