"""memory.website"""

from wellkept.learning.website import requests
from wellkept.store.operations import Namespace, operation
from wellkept.types.company import Study, WebsiteStatus
from wellkept.types.learning import Autonomy


class Website(Namespace):
    """Learning from the company's website."""

    prefix = "website."

    @operation()
    def status(self) -> WebsiteStatus:
        """Show the workspace's website, whether onboarding should ask for it, and how the last run went."""
        with self._caller.reading() as (conn, view):
            return requests.status(conn, view)

    @operation(writes=True)
    def learn(self, website: str | None = None, *, autonomy: Autonomy | None = None) -> Study:
        """Read the website in the background. If the workspace has no learning worker, `autonomy` activates one."""
        return requests.learn(self._caller, website, autonomy)

    @operation(writes=True)
    def configure(self, website: str) -> WebsiteStatus:
        """Change the workspace's website, or clear it with an empty one. This starts no run."""
        with self._caller.writing() as (conn, view):
            requests.configure(conn, view, website)
        return self.status()

    @operation(writes=True)
    def skip(self) -> None:
        """Answer onboarding's question with no website. It is not asked again."""
        with self._caller.writing() as (conn, view):
            requests.configure(conn, view, view.workspace.settings.get("website"))

    @operation(writes=True)
    def cancel(self) -> None:
        """Stop the run that is under way. It publishes nothing."""
        with self._caller.writing() as (conn, view):
            requests.cancel(conn, view)
