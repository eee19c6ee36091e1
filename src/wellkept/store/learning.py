"""memory.learning"""

from typing import Annotated

from pydantic import Field

from wellkept.access.administration import configure_org, require_admin
from wellkept.entries.history import conversations
from wellkept.learning import control, models, requests, usage, workers
from wellkept.store.operations import Namespace, operation
from wellkept.types.conversations import Conversation, ConversationStatus
from wellkept.types.learning import (
    SECTION,
    Autonomy,
    Learned,
    LearningPolicy,
    LearningSettings,
    LearningSource,
    LearningWorker,
    ModelUsage,
)


class Learning(Namespace):
    """What is learned in the background, and the controls on it."""

    prefix = "learning."

    @operation()
    def settings(self) -> LearningSettings:
        """Show the organization's policy, the method in use, and whether this person takes part."""
        with self._caller.reading() as (conn, view):
            method = models.method(self._caller.core.settings)
            return LearningSettings(LearningPolicy.of(view.org_settings), method, control.takes_part(conn, view))

    @operation(writes=True)
    def configure(
        self,
        *,
        enabled: bool | None = None,
        sources: list[LearningSource] | None = None,
        daily_tokens: Annotated[int, Field(ge=0, le=10**12)] | None = None,
        segment_tokens: Annotated[int, Field(ge=50, le=100_000)] | None = None,
        idle_hours: Annotated[float, Field(gt=0, le=24 * 366)] | None = None,
    ) -> LearningSettings:
        """Set the organization's learning policy. For administrators; what is left out stays as it is."""
        given = {
            "enabled": enabled,
            "sources": sources and list(dict.fromkeys(sources)),
            "daily_tokens": daily_tokens,
            "segment_tokens": segment_tokens,
            "idle_hours": idle_hours,
        }
        with self._caller.writing() as (conn, view):
            configure_org(conn, view, SECTION, {name: value for name, value in given.items() if value is not None})
        return self.settings()

    @operation(writes=True)
    def opt_out(self) -> None:
        """Stop learning from your conversations. Your memories, history and explicit saves are left alone."""
        with self._caller.writing() as (conn, view):
            control.participate(conn, view, False)

    @operation(writes=True)
    def opt_in(self) -> None:
        """Let learning read your conversations again, from now on."""
        with self._caller.writing() as (conn, view):
            control.participate(conn, view, True)

    @operation(writes=True)
    def pay_attention(self, conversation: str, *, on: bool = True) -> Conversation:
        """Learn more eagerly from one conversation. It overrides no policy, permission or opt-out."""
        with self._caller.writing() as (conn, view):
            return conversations.attend(conn, view, conversation, on)

    @operation(writes=True)
    def learn(self, conversation: str) -> ConversationStatus:
        """Learn from the whole of a conversation, such as an imported one, in the background."""
        return requests.learn(self._caller, conversation)

    @operation()
    def receipts(self, conversation: str) -> list[Learned]:
        """List what was learned from a conversation, as it stands now, each with its quote."""
        with self._caller.reading() as (conn, view):
            return requests.receipts(conn, view, conversation)

    @operation(writes=True)
    def activate_worker(
        self,
        space: str = "workspace",
        *,
        autonomy: Autonomy = "ask",
        owner: str | None = None,
        sources: list[LearningSource] | None = None,
        skills: bool = True,
    ) -> LearningWorker:
        """Let learning write to a shared space, or replace its mandate. The owner defaults to you."""
        with self._caller.writing() as (conn, view):
            mandate = LearningPolicy.of(view.org_settings).sources if sources is None else sources
            return workers.activate(conn, self._caller.core, view, space, owner, autonomy, mandate, skills)

    @operation(writes=True)
    def deactivate_worker(self, space: str = "workspace") -> None:
        """Stop learning into a shared space. What was learned stays."""
        with self._caller.writing() as (conn, view):
            workers.deactivate(conn, view, space)

    @operation()
    def workers(self) -> list[LearningWorker]:
        """List the active learning workers."""
        with self._caller.reading() as (conn, view):
            return workers.listing(conn, view)

    @operation()
    def usage(self, *, days: Annotated[int, Field(ge=1, le=3_660)] = 30) -> list[ModelUsage]:
        """Show model requests and tokens by day, model and purpose. For administrators."""
        with self._caller.reading() as (conn, view):
            require_admin(view)
            return usage.recent(conn, view.org_id, days)
