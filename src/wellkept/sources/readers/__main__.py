"""The parser's process. It reads a file from standard input, and writes its text or an error as JSON."""

import json
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import Any

from wellkept.types.errors import Error, Invalid, LimitExceeded
from wellkept.types.limits import MIB, Limits

_LEAST_MEMORY = 1024 * MIB


def main(form: str, size: str, pages: str, seconds: str) -> None:
    limits = Limits(document=int(size), document_pages=int(pages))
    memory = max(_LEAST_MEMORY, 30 * limits.document)
    _confine(memory, int(seconds))
    try:
        reply = _parse(form, limits, memory)
    except Error as error:
        reply = {"code": error.code, "error": str(error)}
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))


def _parse(form: str, limits: Limits, memory: int) -> dict[str, Any]:
    reader = import_module(f"wellkept.sources.readers.{form}_files")
    try:
        with redirect_stdout(sys.stderr):
            found = reader.read(sys.stdin.buffer.read(), limits)
    except Error:
        raise
    except MemoryError:
        pass  # Raised below, once the parser's objects have been freed.
    except Exception as error:
        # Only the type: a parser's message may quote the file.
        raise Invalid(f"The file is damaged ({type(error).__name__}). Open it and save it again.") from None
    else:
        if (size := len(found.text.encode(errors="replace"))) > limits.document:
            raise LimitExceeded(
                f"The file's text has {size:,} bytes, and the document limit is {limits.document:,}. Split the file."
            )
        return dict(vars(found))
    raise LimitExceeded(f"Reading the file needs more than {memory // MIB:,} MiB of memory. Split it.")


def _confine(memory: int, seconds: int) -> None:
    """The limit on processor time ends a parser whose parent was killed. No core dump may hold the file."""
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds + 5), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError, OSError):  # The limit is lower already, or this system has none of the kind.
                resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    main(*sys.argv[1:])
