"""Turns the bytes of a file into text. Anything but plain text is parsed in a process of its own."""

import json
import os
import subprocess
import sys
import threading

from wellkept.sources.files import plain_text
from wellkept.types import paths
from wellkept.types.documents import Extracted
from wellkept.types.errors import Invalid, LimitExceeded, Unavailable
from wellkept.types.limits import Limits

SECONDS = 180
"""How long one file may take."""

_SUPPORTED = "PDF, DOCX, PPTX, XLSX, HTML, Markdown, text or CSV"
_OFFICE = (".docx", ".pptx", ".xlsx", ".docm", ".pptm", ".xlsm")
_FORMATS = {
    ".html": "html", ".htm": "html", ".xhtml": "html", ".csv": "csv", ".tsv": "csv",
    ".md": "markdown", ".markdown": "markdown", ".txt": "text", ".text": "text",
}  # fmt: skip
SUFFIXES = (".pdf", *_OFFICE, *_FORMATS)

_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
# Each parser may take its full share of memory, so only a few run at once.
_turns = threading.BoundedSemaphore(min(os.cpu_count() or 1, 4))


def is_document(file: str) -> bool:
    """Whether to pick this file out of a folder. Office keeps a ~$ lock file next to each open document."""
    return file.lower().endswith(SUFFIXES) and not paths.name(file).startswith((".", "~$"))


def extract(data: bytes, name: str, limits: Limits) -> Extracted:
    """Raises Invalid or LimitExceeded, with the cause. The caller must still mask secrets."""
    limits.check("document", len(data))
    if not data:
        raise Invalid("The file is empty. Check that it was saved or downloaded in full.")
    form = _format_of(data, paths.name(name).lower())
    found = Extracted(plain_text(data), form) if form in ("text", "markdown") else _parse_apart(data, form, limits)
    if not found.text.strip():
        raise Invalid("The file holds no text. If it holds pictures of text, run it through OCR first.")
    return found


def _format_of(data: bytes, name: str) -> str:
    """The content decides, since names are often wrong. Among kinds of text, the name does."""
    suffix = name[name.rfind(".") :]
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        return "office"
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Invalid("The file is encrypted with a password. Save a copy without the password, and add that.")
        raise Invalid("The file is in an old Office format (DOC, PPT or XLS). Save it as DOCX, PPTX or XLSX.")
    if data.startswith(_PICTURES):
        raise Invalid("The file is a picture, and pictures are not read. Run it through OCR first.")
    if data.startswith(b"{\\rtf"):
        raise Invalid(f"The file is in Rich Text Format, which is not read. Save it as {_SUPPORTED}.")
    if suffix == ".pdf" or suffix in _OFFICE:
        raise Invalid(f"The file is damaged, or is not the {suffix[1:].upper()} that its name says. Get it again.")
    looks_like_html = data[:256].lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith((b"<!doctype html", b"<html"))
    return _FORMATS.get(suffix, "html" if looks_like_html else "text")


def _parse_apart(data: bytes, form: str, limits: Limits) -> Extracted:
    # -P keeps the working folder off the import path.
    command = [sys.executable, "-P", "-m", "wellkept.sources.readers", form]
    command += map(str, (limits.document, limits.document_pages, SECONDS))
    # A maths library that a parser imports would reserve memory for a thread on every core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    try:
        with _turns:
            done = subprocess.run(
                command, input=data, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, timeout=SECONDS
            )
    except subprocess.TimeoutExpired:
        raise LimitExceeded(f"Reading the file took more than {SECONDS} s. Split it, or save it again.") from None
    except OSError as error:
        raise Unavailable(f"The parser can't be started: {error.strerror}. Try again.") from error
    if done.returncode:
        raise Invalid(f"The parser crashed on this file (status {done.returncode}). It may be damaged: save it again.")
    reply = json.loads(done.stdout)
    if "error" in reply:
        raise (LimitExceeded if reply["code"] == LimitExceeded.code else Invalid)(reply["error"])
    return Extracted(**reply)
