"""A graph that remembers across threads. Needs wellkept[langgraph], and no model."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

import wellkept
from wellkept.integrations.langgraph import WellkeptStore


class State(TypedDict):
    said: str


def remember(state: State, runtime: Runtime) -> None:
    runtime.store.put(("clients", "orvane"), "terms", {"text": state["said"], "days": 45})


with wellkept.open() as store, tracing_context(enabled=False):
    memories = WellkeptStore(store.memory(user="ana", agent="billing-graph"))
    graph = StateGraph(State).add_node(remember).add_edge(START, "remember").compile(store=memories)
    graph.invoke({"said": "Orvane pays in 45 days"})

    for item in memories.search(("clients",), query="When does Orvane pay?", filter={"days": {"$gt": 30}}):
        print(item.namespace, item.key, item.value)
