"""DOCX, PPTX and XLSX, which are all zip archives of XML."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from wellkept.sources.readers import html_files, layout
from wellkept.types.documents import Extracted
from wellkept.types.errors import Invalid, LimitExceeded
from wellkept.types.limits import MIB, Limits

# Markup is many times the size of the text in it.
_UNPACKED_TIMES_LIMIT = 8
# Real files shrink far less than this when they are packed. One that shrinks more is a zip bomb.
_UNPACKED_TIMES_SIZE = 100
_ALWAYS_UNPACKED = 8 * MIB
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
_SLIDE_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")


def read(data: bytes, limits: Limits) -> Extracted:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Invalid("The file is damaged or was cut short. Download it or save it again.") from None
    members = archive.infolist()
    # zipfile never unpacks more than a member declares, so the declared sizes can be trusted.
    size = sum(member.file_size for member in members)
    most = min(limits.document * _UNPACKED_TIMES_LIMIT, max(len(data) * _UNPACKED_TIMES_SIZE, _ALWAYS_UNPACKED))
    if size > most:
        raise LimitExceeded(f"The file unpacks to {size:,} bytes, and the limit for its size is {most:,}. Split it.")
    if any(member.flag_bits & 1 for member in members):
        raise Invalid("The file is encrypted with a password. Save a copy without the password, and add that.")
    main = next((part for kind, part in _related(archive, "").values() if kind == "officeDocument"), "")
    if main.startswith("word/"):
        return _word(data, archive, main, limits)
    if main.startswith("ppt/"):
        return _slides(archive, main, limits)
    if main.startswith("xl/") and main.endswith(".xml"):
        return _workbook(data, limits)
    raise Invalid("The file is a zip archive, but not a DOCX, PPTX or XLSX. Unpack it, or save it as one of those.")


def _word(data: bytes, archive: zipfile.ZipFile, main: str, limits: Limits) -> Extracted:
    import mammoth

    described = mammoth.images.img_element(lambda image: {})  # Keeps a picture's description, and not its bytes.
    html = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_WORD_STYLES, include_embedded_style_map=False, convert_image=described
    ).value
    body = html_files.convert(html.replace(">↑</a>", "></a>"), limits)  # Without the arrows back from footnotes.
    margins = [part for kind, part in _related(archive, main).values() if kind in ("header", "footer")]
    lines = dict.fromkeys(line for part in margins for line in _paragraphs(_xml(archive, part)) if not line.isdigit())
    return Extracted(layout.clean("\n\n".join([*lines, body.text])), "docx", notices=body.notices)


def _slides(archive: zipfile.ZipFile, main: str, limits: Limits) -> Extracted:
    """A slide is a page, with its speaker's notes after it."""
    related = _related(archive, main)
    listed = _xml(archive, main).iterfind("{*}sldIdLst/{*}sldId")
    parts = [related[value][1] for slide in listed for name, value in slide.items() if name.endswith("}id")]
    limits.check("document_pages", len(parts))
    pages, tables = [], layout.Tables(limits)
    for part in parts:
        blocks = sorted(_shapes(_xml(archive, part), tables), key=lambda block: not block.startswith("# "))
        for kind, other in _related(archive, part).values():
            if kind == "diagramData":
                blocks += _paragraphs(_xml(archive, other))
            elif kind == "chart":
                blocks += _chart(_xml(archive, other))
            elif kind == "notesSlide":
                blocks += [f"Notes: {block}" for block in _shapes(_xml(archive, other), tables)]
        pages.append("\n\n".join(blocks))
    text, starts = layout.paginate(pages)
    return Extracted(text, "pptx", starts, notices=tables.notices)


def _shapes(holder: Element, tables: layout.Tables) -> Iterator[str]:
    for element in holder:
        tag = element.tag.rpartition("}")[2]
        if tag == "tbl":
            rows = (
                [" ".join(_paragraphs(cell)) for cell in row.iterfind("{*}tc")] for row in element.iterfind("{*}tr")
            )
            yield tables.render(rows)
        elif tag == "sp":
            role = next((each.get("type") for each in element.iterfind(".//{*}ph")), None)
            if (lines := _paragraphs(element)) and role not in _SLIDE_FURNITURE:
                yield "# " + layout.squeeze(" ".join(lines)) if role in ("title", "ctrTitle") else "\n".join(lines)
        elif tag != "Fallback":  # It repeats the shape before it, for older programs.
            yield from _shapes(element, tables)


def _chart(chart: Element) -> list[str]:
    """Its titles, then each series as its name and points."""

    def values(series: Element, tag: str) -> dict[str | None, str]:
        return {point.get("idx"): point.findtext("{*}v", "") for point in series.iterfind(f"{{*}}{tag}//{{*}}pt")}

    lines = _paragraphs(chart)
    for series in chart.iterfind(".//{*}ser"):
        names = values(series, "cat")
        points = [f"{names[at]}: {value}" if at in names else value for at, value in values(series, "val").items()]
        lines.append(" | ".join([*values(series, "tx").values(), *points]))
    return lines


def _workbook(data: bytes, limits: Limits) -> Extracted:
    """A sheet is a section. Formulas give the values that were saved with them."""
    import openpyxl

    sections, tables = [], layout.Tables(limits)
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs write a wrong size, which would hide rows.
        if text := tables.render([_shown(cell) for cell in row] for row in sheet.iter_rows()):
            sections.append(f"# {sheet.title}\n\n{text}")
    return Extracted(layout.clean("\n\n".join(sections)), "xlsx", notices=tables.notices)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        form = cell.number_format or ""
        if form.endswith("%") and not form.endswith("\\%"):
            return f"{value * 100:.13g}%"
        return f"{value:.15g}".zfill(len(form) if set(form) == {"0"} else 0)  # Postcodes keep their zeros.
    return "" if value is None else str(value)


def _paragraphs(holder: Element) -> list[str]:
    def piece(element: Element) -> str:
        tag = element.tag.rpartition("}")[2]
        return element.text or "" if tag == "t" else {"br": "\n", "tab": " "}.get(tag, "")

    texts = ("".join(map(piece, paragraph.iter())).strip() for paragraph in holder.iterfind(".//{*}p"))
    return [text for text in texts if text]


def _related(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The parts that this one refers to: id -> the kind of relationship, and the part."""
    folder, name = posixpath.split(part)
    try:
        listed = _xml(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    except KeyError:
        return {}
    return {
        each.attrib["Id"]: (
            each.attrib["Type"].rpartition("/")[2],
            posixpath.normpath(posixpath.join("/", folder, unquote(each.attrib["Target"]))).lstrip("/"),
        )
        for each in listed
        if each.get("TargetMode") != "External"
    }


def _xml(archive: zipfile.ZipFile, part: str) -> Element:
    return ElementTree.fromstring(archive.read(part))
