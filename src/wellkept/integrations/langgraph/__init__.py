"""A LangGraph store on a bound Memory."""

from wellkept.integrations import needs_extra

with needs_extra("langgraph"):
    from wellkept.integrations.langgraph.store import WellkeptStore

__all__ = ["WellkeptStore"]
