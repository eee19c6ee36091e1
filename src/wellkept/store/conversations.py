"""memory.conversations"""

import builtins

from wellkept.entries.history import conversations
from wellkept.store.operations import Namespace, operation
from wellkept.types.conversations import Conversation, ConversationStatus, Window
from wellkept.types.inputs import MessageInput, PageSize
from wellkept.types.records import Entry, Erasure, Receipt
from wellkept.types.results import Page

List = builtins.list  # The class has a method of this name.


class Conversations(Namespace):
    """History, private to the user or session that recorded it."""

    prefix = "conversations."

    @operation(writes=True)
    def add(
        self, conversation: str, messages: List[MessageInput], *, idempotency_key: str | None = None
    ) -> List[Receipt]:
        """Add messages to a conversation, which starts if it is new. Secrets in them are masked."""
        return conversations.add(self._caller, conversation, messages)

    @operation()
    def list(self, *, cursor: str | None = None, limit: PageSize = 100) -> Page[Conversation]:
        """List conversations, the most recently active first."""
        with self._caller.reading() as (conn, view):
            return conversations.listing(conn, view, cursor, limit)

    @operation()
    def messages(self, conversation: str, *, cursor: str | None = None, limit: PageSize = 200) -> Page[Entry]:
        """Read a conversation's messages, in order."""
        with self._caller.reading() as (conn, view):
            return conversations.messages_of(conn, view, conversation, cursor, limit)

    @operation(writes=True)
    def end(self, conversation: str) -> ConversationStatus:
        """Summarize a conversation and learn from it now, in the background. Later messages start a new segment."""
        return conversations.end(self._caller, conversation)

    @operation()
    def status(self, conversation: str) -> ConversationStatus:
        """Show a conversation's segments, and whether a summary is in progress."""
        with self._caller.reading() as (conn, view):
            return conversations.status_of(conn, conversations.find(conn, view, conversation))

    @operation()
    def window(self, conversation: str) -> Window:
        """Read what a model needs to carry on: the last three summaries, and up to 200 messages after them."""
        with self._caller.reading() as (conn, view):
            return conversations.window(conn, view, conversation)

    @operation(writes=True)
    def erase(self, conversation: str) -> Erasure:
        """Erase a conversation's messages and summaries. What was learned from it stays, and is listed in `copies`."""
        return conversations.erase_whole(self._caller, conversation)
