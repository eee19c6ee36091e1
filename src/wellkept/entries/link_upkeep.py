"""Wikilinks between notes."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.change import Change
from wellkept.types.records import Receipt


def after_applying(conn: Connection, view: View, applied: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    return False


def before_erasing(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    """Runs while the entries' revisions and evidence can still be read."""
