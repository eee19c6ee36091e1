"""A store as one actor sees it."""

from functools import cached_property
from typing import TYPE_CHECKING

from wellkept.store.entries import Entries

if TYPE_CHECKING:
    from wellkept.store.admin import Admin
    from wellkept.store.claims import Claims
    from wellkept.store.conversations import Conversations
    from wellkept.store.documents import Documents
    from wellkept.store.instructions import Instructions
    from wellkept.store.learning import Learning
    from wellkept.store.notes import Notes
    from wellkept.store.profile import Profile
    from wellkept.store.proposals import Proposals
    from wellkept.store.research import Research
    from wellkept.store.runs import Runs
    from wellkept.store.skills import Skills
    from wellkept.store.sources import Sources
    from wellkept.store.tokens import Tokens
    from wellkept.store.website import Website


class Memory(Entries):
    """Made by `Store.memory`, `Store.owner` or `wellkept.connect`. Threads may share one."""

    # Each group is imported on first use, so that a search doesn't wait for parsers and model clients to load.

    @cached_property
    def notes(self) -> "Notes":
        from wellkept.store.notes import Notes

        return Notes(self._binding)

    @cached_property
    def conversations(self) -> "Conversations":
        from wellkept.store.conversations import Conversations

        return Conversations(self._binding)

    @cached_property
    def documents(self) -> "Documents":
        from wellkept.store.documents import Documents

        return Documents(self._binding)

    @cached_property
    def sources(self) -> "Sources":
        from wellkept.store.sources import Sources

        return Sources(self._binding)

    @cached_property
    def claims(self) -> "Claims":
        from wellkept.store.claims import Claims

        return Claims(self._binding)

    @cached_property
    def skills(self) -> "Skills":
        from wellkept.store.skills import Skills

        return Skills(self._binding)

    @cached_property
    def instructions(self) -> "Instructions":
        from wellkept.store.instructions import Instructions

        return Instructions(self._binding)

    @cached_property
    def profile(self) -> "Profile":
        from wellkept.store.profile import Profile

        return Profile(self._binding)

    @cached_property
    def proposals(self) -> "Proposals":
        from wellkept.store.proposals import Proposals

        return Proposals(self._binding)

    @cached_property
    def runs(self) -> "Runs":
        from wellkept.store.runs import Runs

        return Runs(self._binding)

    @cached_property
    def learning(self) -> "Learning":
        from wellkept.store.learning import Learning

        return Learning(self._binding)

    @cached_property
    def website(self) -> "Website":
        from wellkept.store.website import Website

        return Website(self._binding)

    @cached_property
    def research(self) -> "Research":
        from wellkept.store.research import Research

        return Research(self._binding)

    @cached_property
    def tokens(self) -> "Tokens":
        from wellkept.store.tokens import Tokens

        return Tokens(self._binding)

    @cached_property
    def admin(self) -> "Admin":
        from wellkept.store.admin import Admin

        return Admin(self._binding)
