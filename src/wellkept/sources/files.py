"""Files on this machine: finding, decoding, naming and writing them."""

import codecs
import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from wellkept.types import paths
from wellkept.types.errors import Error, Invalid, NotFound
from wellkept.types.limits import Limits
from wellkept.types.text import one_line

# What editors and spreadsheets save. Rarer encodings would only be wrong guesses.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949",
)  # fmt: skip
# Python has no codec that writes big-endian with a byte order mark: "utf-16" reads either order, and writes its own.
_MARKED = "-bom"
_NAME = re.compile("[^/]+/?")
_UNPORTABLE = re.compile(
    r'[<>:"|?*]|[. ](?=/?$)|^\.(?=_|.*/)|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:[./]|$)).', re.IGNORECASE
)
_WINDOWS_JUNCTION = 0xA0000003
_SETTLING_SECONDS = 2


def existing_folder(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise NotFound(f"There is no folder at {folder}. Check the path.")
    return folder


@dataclass
class Scan:
    """What is under a folder, by relative path."""

    files: dict[str, os.stat_result] = field(default_factory=dict)
    passed: dict[str, str] = field(default_factory=dict)
    """What was passed over, with the reason. A folder ends in a slash."""
    unreadable: list[str] = field(default_factory=list)


def scan(root: Path) -> Scan:
    """Regular files only. Links are not followed, and hidden folders are not entered."""
    found, waiting = Scan(), deque([""])
    while waiting:
        folder = waiting.popleft()
        try:
            items = _items_in(root / folder)
        except OSError as error:
            found.passed[folder or "./"] = f"The folder can't be read: {error.strerror}."
            found.unreadable.append(folder or "./")
            continue
        for name, status in sorted(items.items()):
            if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _WINDOWS_JUNCTION:
                found.passed[folder + name] = "It is a link, and links are not followed."
            elif stat.S_ISDIR(status.st_mode) and name.startswith("."):
                found.passed[f"{folder}{name}/"] = "It is a hidden folder."
            elif stat.S_ISDIR(status.st_mode):
                waiting.append(f"{folder}{name}/")
            elif name.startswith("._") or not stat.S_ISREG(status.st_mode):
                found.passed[folder + name] = "It is a system file."
            else:
                found.files[folder + name] = status
    return found


def _items_in(folder: Path) -> dict[str, os.stat_result]:
    items = {}
    with os.scandir(folder) as listed:
        for item in listed:
            with suppress(FileNotFoundError):  # Editors' temporary files come and go.
                items[item.name] = item.stat(follow_symlinks=False)
    return items


def walk(root: Path, skip: Callable[[str, str], None]) -> list[str]:
    """The regular files under a folder, as relative paths. Whatever is passed over is reported with a reason."""
    found = scan(root)
    for path, reason in found.passed.items():
        skip(path, reason)
    return sorted(found.files)


def fingerprint(status: os.stat_result) -> str:
    """Changes when the file does. Clocks are coarse, so a file that changed a moment ago never matches."""
    if abs(time.time() - status.st_mtime) < _SETTLING_SECONDS:
        return secrets.token_hex(8)
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def read_inside(root: Path, file: str, limits: Limits, limit: str) -> bytes:
    """Follows no link, not even one that has taken the place of a file or folder since the scan."""
    with open(root / file, "rb", opener=lambda _, flags: _open_directly(root / file, flags)) as stream:
        status = os.fstat(stream.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise Invalid("It is a system file.")
        limits.check(limit, status.st_size)
        return stream.read()


def _open_directly(path: Path, flags: int) -> int:
    if sys.platform == "win32":
        if path.resolve() != path:
            raise Invalid("It is a link, and links are not followed.")
        return os.open(path, flags)
    # O_PATH, where there is one, passes through a folder that may be entered but not listed.
    through = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    with ExitStack() as opened:
        holder = None
        for name in path.parts[:-1]:
            holder = os.open(name, through, dir_fd=holder)
            opened.callback(os.close, holder)
        return os.open(path.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=holder)


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A UTF-8 byte order mark stays in the text, so that the same bytes can be written."""
    import chardet

    # The colour codes in pasted terminal output would make it pass for binary.
    encoding = chardet.detect(data.replace(b"\x1b", b" "), max_bytes=len(data) + 1, include_encodings=_ENCODINGS)[
        "encoding"
    ]
    try:
        encoding = codecs.lookup(encoding or "").name.removesuffix("-sig")
        big_endian = encoding in ("utf-16", "utf-32") and data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        return data.decode(encoding), f"{encoding}-be{_MARKED}" if big_endian else encoding
    except (LookupError, UnicodeDecodeError):
        raise Invalid("The file is not text in any known encoding. Save it as UTF-8.") from None


def encode(text: str, encoding: str) -> bytes:
    """In an encoding that `decode` named, or in UTF-8 if the text has characters which that one lacks."""
    codec = encoding.removesuffix(_MARKED)
    marked = text if codec == encoding else f"\ufeff{text}"
    data = marked.encode(codec, errors="ignore")
    return data if data.decode(codec) == marked else text.encode()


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


def numbered(path: str) -> Iterator[str]:
    """The path, then "name (2).md", "name (3).md" and so on."""
    yield path
    yield from (marked(path, str(number)) for number in count(2))


def marked(path: str, mark: str) -> str:
    stem = path.removesuffix(paths.name(path)) + paths.stem(path)
    return f"{stem} ({mark}){path[len(stem) :]}"


def portable(path: str) -> str:
    """A relative file path that Windows accepts too. What it would refuse is percent-encoded.

    So is the dot of a hidden folder, since other programs run what they find in folders such as .git.
    """
    return "".join(map(_portable_name, _NAME.findall(path)))


def from_portable(file: str) -> str:
    """The inverse of `portable`. Any other percent sign is part of the name."""
    return "".join(map(_plain_name, _NAME.findall(file)))


def _portable_name(name: str) -> str:
    """A folder's name comes with its slash."""
    escaped = _escape(name)
    reads_back = _plain_name(name) == name if escaped == name else _unescape(escaped) == name
    return escaped if reads_back else _escape(name.replace("%", "%25"))


def _plain_name(name: str) -> str:
    plain = _unescape(name)
    return plain if plain != name and _portable_name(plain) == name else name


def _escape(name: str) -> str:
    return _UNPORTABLE.sub(lambda found: f"%{ord(found.group()):02X}", name)


def _unescape(name: str) -> str:
    return re.sub("%[2-7][0-9A-F]", lambda found: unquote(found.group()), name)


def write_file(root: Path, file: str, data: bytes) -> None:
    """All at once, so that a crash leaves the old file or the new one."""
    path = root / file
    if not path.resolve().is_relative_to(root):
        raise Invalid("A link in the folder leads outside it, so nothing was written there.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".wellkept-{secrets.token_hex(4)}")
    try:
        draft.write_bytes(data)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_file(root: Path, file: str) -> None:
    """With the folders that this leaves empty."""
    (root / file).unlink()
    with suppress(OSError):
        for folder in Path(file).parents[:-1]:
            (root / folder).rmdir()
