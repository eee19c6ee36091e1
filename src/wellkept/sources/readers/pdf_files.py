"""PDF, page by page. Bookmarks become headings."""

import re
import unicodedata
from collections import defaultdict
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from wellkept.sources.readers import layout
from wellkept.types.documents import Extracted
from wellkept.types.errors import Invalid
from wellkept.types.limits import Limits
from wellkept.types.text import one_line

# Ligatures and Arabic letter shapes, which nobody types into a search.
_GLYPHS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_SECTION_NUMBER = re.compile(r"^(?:\d+|[A-Z])(?:\.\d+)*\.? ")
_TITLE_LINES = 3


def read(data: bytes, limits: Limits) -> Extracted:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Invalid("The PDF is encrypted with a password. Save a copy without it, and add that.") from None
        raise Invalid("The PDF is damaged or was cut short. Download it or save it again.") from None
    limits.check("document_pages", len(document))
    bookmarks = _bookmarks(document)
    pages, scanned = [], []
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as characters:
            text = layout.clean(characters.get_text_range())
            if not text.strip() and any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned.append(number + 1)
        text = _GLYPHS.sub(lambda found: unicodedata.normalize("NFKC", found.group()), text)
        pages.append(_with_headings(text, bookmarks[number]))
    if scanned and not any(page.strip() for page in pages):
        raise Invalid("The PDF is scanned: its pages are pictures, with no text. Run it through OCR first.")
    listed = one_line(", ".join(map(str, scanned)), 100)
    notices = [f"These pages are scanned pictures, and were not read: {listed}. OCR would add them."] if scanned else []
    text, starts = layout.paginate(pages)
    return Extracted(text, "pdf", starts, notices=notices)


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, dict[str, int]]:
    """Page index -> title -> level."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) is not None and (index := target.get_index()) is not None:
            found[index][_bare(bookmark.get_title())] = min(bookmark.level + 1, 6)
    return found


def _with_headings(text: str, levels: dict[str, int]) -> str:
    """Marks the lines that the page's bookmarks name. A long title takes several lines."""
    if not levels:
        return text
    lines = text.split("\n")
    for span in range(1, _TITLE_LINES + 1):
        for number in range(len(lines)):
            title = " ".join(lines[number : number + span]).strip()
            if title and (level := levels.pop(_bare(title), None)):
                lines[number : number + span] = [f"{'#' * level} {title}"]
    return "\n".join(lines)


def _bare(title: str) -> str:
    return _SECTION_NUMBER.sub("", layout.squeeze(title)).casefold()
