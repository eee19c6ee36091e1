"""Files on this machine: finding, decoding, naming and writing them."""

import codecs
import os
import re
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from wellkept.types.errors import Error, Invalid, NotFound
from wellkept.types.limits import Limits
from wellkept.types.text import one_line

# What editors and spreadsheets save. Rarer encodings would only be wrong guesses.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949",
)  # fmt: skip
_UNPORTABLE = re.compile(r'[<>:"|?*]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)).', re.IGNORECASE)


def existing_folder(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise NotFound(f"There is no folder at {folder}. Check the path.")
    return folder


def walk(root: Path, skip: Callable[[str, str], None]) -> Iterator[str]:
    """The regular files under a folder, as relative paths. Whatever is passed over is reported with a reason."""

    def unreadable(error: OSError) -> None:
        skip(Path(error.filename).relative_to(root).as_posix() + "/", f"The folder can't be read: {error.strerror}.")

    for holder, folders, names in os.walk(root, onerror=unreadable):
        for name in sorted([*folders, *names]):
            path = Path(holder, name)
            relative = path.relative_to(root).as_posix()
            if path.is_symlink():
                skip(relative, "It is a link, and links are not followed.")
            elif path.is_dir():
                if name.startswith("."):
                    skip(relative + "/", "It is a hidden folder.")
            elif name.startswith("._") or not path.is_file():
                skip(relative, "It is a system file.")
            else:
                yield relative
        folders[:] = sorted(name for name in folders if not name.startswith("."))


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A UTF-8 byte order mark stays in the text, so that the same bytes can be written."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        encoding = codecs.lookup(encoding or "").name.removesuffix("-sig")
        return data.decode(encoding), encoding
    except (LookupError, UnicodeDecodeError):
        raise Invalid("The file is not text in any known encoding. Save it as UTF-8.") from None


def plain_text(data: bytes) -> str:
    """The same text however it was saved: with no byte order mark, and with plain line ends."""
    text = decode(data)[0].removeprefix("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        raise Invalid("The file is not text: it has NUL characters. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_given(path: Path, limits: Limits | None) -> bytes:
    """A file that the caller named on its own machine. One that is too large is refused unread."""
    try:
        path = path.expanduser()
        if limits is not None:
            limits.check("document", path.stat().st_size)
        if path.exists() and not path.is_file():
            raise Invalid(f"{path} is not a file. To add a folder, connect it as a source.")
        return path.read_bytes()
    except FileNotFoundError:
        raise NotFound(f"There is no file at {one_line(str(path), 200)}. To add text, pass it as bytes.") from None
    except (OSError, ValueError) as error:
        raise Invalid(explain(error, "read")) from None


def explain(error: Exception, doing: str) -> str:
    """Why a file was passed over."""
    if isinstance(error, Error):
        return str(error)
    return f"The file can't be {doing}: {getattr(error, 'strerror', None) or error}."


def portable(path: str) -> str:
    """A relative file path that Windows accepts too. What it would refuse is percent-encoded."""
    return "/".join(_UNPORTABLE.sub(lambda found: f"%{ord(found.group()):02X}", name) for name in path.split("/"))


def from_portable(file: str) -> str:
    """The inverse of `portable`. Any other percent sign is part of the name."""
    names = ((name, re.sub("%[2-7][0-9A-F]", lambda found: unquote(found.group()), name)) for name in file.split("/"))
    return "/".join(plain if portable(plain) == name else name for name, plain in names)


def write_file(root: Path, file: str, data: bytes) -> None:
    """All at once, so that a crash leaves the old file or the new one."""
    path = root / file
    if not path.resolve().is_relative_to(root):
        raise Invalid("A link in the folder leads outside it, so nothing was written there.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".wellkept-{secrets.token_hex(4)}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
