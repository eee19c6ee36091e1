"""Every error that Wellkept raises.

Error
├── Invalid          the input is malformed
├── NotFound         it doesn't exist, or the actor may not read it
├── Forbidden        the actor may not do this
├── Conflict         it changed since it was read, or the place is taken
├── SecretFound      the text holds a password, key or token
├── LimitExceeded    the input or the space is too large
└── Unavailable      the database or an outside service can't be reached
"""

from typing import ClassVar


class Error(Exception):
    """The message names the cause and what to do next. `code` is stable."""

    code: ClassVar[str] = "error"


class Invalid(Error):
    code = "invalid"


class NotFound(Error):
    code = "not_found"


class Forbidden(Error):
    code = "forbidden"


class Conflict(Error):
    code = "conflict"


class SecretFound(Error):
    code = "secret_found"


class LimitExceeded(Error):
    code = "limit_exceeded"


class Unavailable(Error):
    code = "unavailable"
