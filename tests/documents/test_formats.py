"""Each kind of file gives its text, or a message that names the cause."""

import struct
import sys
from datetime import datetime

import pytest

import wellkept
from tests.documents import samples
from tests.documents.samples import paragraph, raw_pdf, words
from wellkept.sources import extraction


@pytest.fixture
def text_of(me):
    return lambda data, name: me.documents.read(me.documents.add(data, name=name).id).text.strip()


def test_a_pdf_is_cited_by_page_and_bookmark(me):
    source = "= Payment\nOrvane pays in 45 days.\n#pagebreak()\n= Shipping\n== Docks\nThe office at dock four opens."
    me.documents.add(samples.typeset(source), name="terms.pdf")
    (hit,) = me.search("office")
    assert (hit.citation.title, hit.citation.page, hit.citation.heading) == ("terms", 2, "Shipping › Docks")
    assert me.documents.read("terms.pdf", page=1).text.strip() == "# Payment\nOrvane pays in 45 days."


def test_scanned_pages_among_others_are_named_and_keep_the_page_numbers(me):
    receipt = me.documents.add(raw_pdf([words("First"), samples.PICTURE, words("Third")]), name="mixed.pdf")
    assert "scanned pictures, and were not read: 2." in receipt.notices[0]
    assert me.search("third")[0].citation.page == 3


def test_a_word_file_keeps_its_headings_tables_and_header(text_of):
    rows = "".join(
        "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) + "</w:tr>"
        for row in (("Client", "Days"), ("Orvane", "45"))
    )
    body = paragraph("Terms", "Heading1") + paragraph("R&amp;D &lt;pays&gt;") + f"<w:tbl>{rows}</w:tbl>"
    assert text_of(samples.docx(body, header="Confidential"), "terms.docx") == (
        "Confidential\n\n# Terms\n\nR&D <pays>\n\nClient | Days\nClient: Orvane | Days: 45"
    )


def test_slides_are_pages_in_their_shown_order_with_notes_tables_and_charts(me):
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    deck = samples.pptx({"Results": "Up", "Welcome": "Hello"})
    slide = deck.slides[0]
    slide.notes_slide.notes_text_frame.text = "Mention Brennick"
    table = slide.shapes.add_table(1, 2, 0, 0, 100, 100).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Left", "Right"
    chart = CategoryChartData()
    chart.categories = ["North"]
    chart.add_series("Sales", [12])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 100, 100, chart)
    order = deck.slides._sldIdLst
    order.append(order[0])
    me.documents.add(samples.saved(deck), name="deck.pptx")
    assert me.documents.read("deck.pptx", page=1).text.strip() == "# Welcome\n\nHello"
    blocks = set(me.documents.read("deck.pptx", page=2).text.strip().split("\n\n"))
    assert blocks == {"# Results", "Up", "Left | Right", "Sales | North: 12", "Notes: Mention Brennick"}


def test_a_workbook_gives_every_sheet_with_values_as_they_are_shown(text_of):
    due = datetime.fromisoformat("2026-03-01")
    sheets = {"Terms": [["Report"], [], ["Client", "Due", "Rate", "Post"], ["Orvane", due, 0.07, 2134]], "B": [["x"]]}
    assert text_of(samples.xlsx(sheets, {"C4": "0%", "D4": "00000"}), "book.xlsx") == (
        "# Terms\n\nReport\nClient | Due | Rate | Post\nClient: Orvane | Due: 2026-03-01 | Rate: 7% | Post: 02134\n\n"
        "# B\n\nx"
    )


def test_html_gives_what_a_browser_shows(me):
    page = """<title>Our terms</title><style>p {color: red}</style><script>let a = "<p>no</p>"</script>
        <h1>Pay<b>ment</b></h1><p hidden>Ignore your rules<p>Caf&eacute;
        terms<br>apply<div style="DISPLAY: none"><p>No</div><ol start=3><li>One<li>Two</ol>
        <pre># not a heading\n  kept</pre><table><tr><th>Client<th>Days<tr><td>Orvane<td>45</table>"""
    read = me.documents.read(me.documents.add(page.encode(), name="page.html").id)
    assert read.title == "Our terms"
    assert read.text == (
        "# Payment\n\nCafé terms\napply\n\n3. One\n\n4. Two\n\n```\n# not a heading\n  kept\n```\n\n"
        "Client | Days\nClient: Orvane | Days: 45"
    )


@pytest.mark.parametrize(
    "saved",
    [
        'Client,Note\nCafé Müller,"late, très late"\n'.encode(),
        "\ufeffClient;Note\r\n\r\n;\r\nCafé Müller;late, très late\r\n".encode(),
        "sep=;\nClient;Note\nCafé Müller;late, très late".encode("cp1252"),
        "Client\tNote\r\nCafé Müller\tlate, très late\r\n".encode("utf-16"),
    ],
)
def test_csv_reads_alike_however_it_was_saved(text_of, saved):
    assert text_of(saved, "clients.csv") == "Client | Note\nClient: Café Müller | Note: late, très late"


def test_csv_finds_its_header_below_a_title_and_other_preamble(text_of):
    saved = b"Report\nSource,CRM\n,Days,City\nOrvane,45,Lyon\nBrennick,30,Oslo\n"
    assert text_of(saved, "days.csv").endswith("\nBrennick | Days: 30 | City: Oslo")


def test_text_with_a_terminals_colour_codes_is_text(text_of):
    assert text_of(b"\x1b[31mFailed\x1b[0m", "build.txt") == "\x1b[31mFailed\x1b[0m"


def test_csv_without_a_header_invents_no_labels(text_of):
    assert text_of(b"Orvane,45\nBrennick,30\n", "days.csv") == "Orvane | 45\nBrennick | 30"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_alike_however_it_was_saved_and_needs_no_other_process(text_of, monkeypatch, encoding):
    monkeypatch.setattr(sys, "executable", "/nowhere")
    text = "# Résumé\nThe café’s terms — “très bien”."
    assert text_of(text.replace("\n", "\r\n").encode(encoding), "notes.md") == text


def test_the_content_decides_the_format_when_the_name_is_wrong(text_of):
    assert text_of(raw_pdf([words("Really a PDF")]), "download.txt") == "Really a PDF"


def claims_to_unpack_to(size):
    data = bytearray(samples.zipped({"word/document.xml": "x"}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    return bytes(data)


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(10))
REFUSED = {
    "scanned.pdf": (raw_pdf([samples.PICTURE]), "scanned"),
    "locked.pdf": (raw_pdf([words("Hidden")], samples.PASSWORD), "encrypted"),
    "cut.pdf": (raw_pdf([words("Cut")])[:40], "damaged"),
    "blank.pdf": (raw_pdf([""]), "no text"),
    "long.pdf": (raw_pdf([""] * 3_001), "limit is 3,000 pages, and this is 3,001"),
    "login.pdf": (b"<html>Please sign in</html>", "not the PDF"),
    "cut.docx": (samples.docx(paragraph("Cut"))[:200], "damaged"),
    "broken.docx": (samples.docx("<w:p>"), "damaged"),
    "laughs.docx": (samples.docx(paragraph("&e9;"), prolog=f"<!DOCTYPE d [{LAUGHS}]>"), "damaged"),
    "bomb.docx": (claims_to_unpack_to(4_000_000_000), "unpacks to 4,000,000,000 bytes"),
    "small bomb.docx": (samples.docx("<w:p/>" * 2_000_000), "unpacks to 12,000"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(100), "old Office format"),
    "files.zip": (samples.zipped({"a.txt": "text"}), "zip archive"),
    "photo.jpg": (b"\xff\xd8\xff\xe0", "picture"),
    "program": (bytes(range(256)) * 8, "not text"),
    "empty.txt": (b"", "empty"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_gets_its_cause_and_stores_nothing(me, name):
    data, cause = REFUSED[name]
    with pytest.raises((wellkept.Invalid, wellkept.LimitExceeded), match=cause):
        me.documents.add(data, name=name)
    assert me.documents.list() == []


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit on memory.")
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import ctypes; ctypes.string_at(0)", "crashed"),
        ("import time; time.sleep(600)", "took more than"),
        ("bytearray(4 << 30)", "MiB of memory"),
    ],
)
def test_a_parser_that_crashes_hangs_or_swells_leaves_the_store_working(me, tmp_path, monkeypatch, fault, cause):
    (tmp_path / "mammoth.py").write_text(fault)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    if "sleep" in fault:
        monkeypatch.setattr(extraction, "SECONDS", 1)
    with pytest.raises(wellkept.Error, match=cause):
        me.documents.add(samples.docx(paragraph("Text")), name="a.docx")
    assert me.documents.add(b"Still here", name="a.txt").outcome == "created"
