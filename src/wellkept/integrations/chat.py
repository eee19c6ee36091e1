"""Memory for a product's own chat, on the OpenAI or the Anthropic SDK. It imports neither."""

import copy
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from wellkept.access.actor import DEFAULT
from wellkept.store.memory import Memory
from wellkept.store.store import Store
from wellkept.tools.replies import recalled
from wellkept.tools.tool import Reply
from wellkept.tools.toolbox import Toolbox
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.ids import digest
from wellkept.types.inputs import MessageInput
from wellkept.types.records import Receipt
from wellkept.types.text import check_label
from wellkept.types.vocabulary import AgentAccess

Json = dict[str, Any]

_SPEAKERS = ("user", "assistant")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
# Local model servers number their calls ("call_0") afresh in each reply, so a short id doesn't mark a retry.
_SHORTEST_UNIQUE_ID = 12


class Chat:
    """One conversation. It keeps nothing but its receipts, so a server can make one for each request."""

    def __init__(self, memory: Memory, conversation: str, person: Memory | None = None) -> None:
        """From a handle that is bound already, such as a remote one. `Chat.open` binds one."""
        check_label(conversation, "conversation")
        if memory.whoami().agent is None:
            raise Invalid("A chat needs a handle with an agent label, so that the model never passes for its user.")
        self.memory, self.conversation = memory, conversation
        self.person = person
        """The user acting directly, for a receipt's Change and Forget buttons."""
        self.receipts: list[Receipt] = []
        """What the model's calls have changed so far, to display."""
        self._toolbox = Toolbox(memory)

    @classmethod
    def open(
        cls,
        store: Store,
        *,
        org: str,
        conversation: str,
        user: str | None = None,
        agent_access: AgentAccess = "session",
        memory: Literal["workspace", "user", "session", False] | None = None,
        agent: str = "assistant",
        workspace: str = DEFAULT,
    ) -> Self:
        """`org` is the tenant. `memory` is where saves go, and follows `agent_access` unless it is given."""
        if memory is not False and memory not in (None, "workspace", "user", "session"):
            raise Invalid('memory must be "workspace", "user", "session" or False.')
        check_label(conversation, "conversation")
        labels: Json = {"org": org, "workspace": workspace, "user": user, "session": conversation}
        labels |= {"agent_access": agent_access, "scope": "off" if memory is False else memory or agent_access}
        return cls(store.memory(agent=agent, **labels), conversation, store.memory(**labels))

    def context(self, task: str | None = None, budget: int = 4_000) -> str:
        """The block to add to the system prompt. `task` is usually the user's latest message."""
        return self.memory.context(task, budget).text

    def history(self) -> list[Json]:
        """The recorded messages, as either SDK takes them. A long conversation starts with its summaries."""
        try:
            window = self.memory.conversations.window(self.conversation)
        except NotFound:
            return []
        summaries = "\n\n".join(summary.text for summary in window.summaries)
        earlier = [{"role": "user", "content": f"Earlier in this conversation:\n{recalled(summaries)}"}]
        said = [{"role": message.details.get("role"), "content": message.text} for message in window.messages]
        return [*(earlier if summaries else []), *(each for each in said if each["role"] in _SPEAKERS)]

    def openai_tools(self) -> list[Json]:
        """For Chat Completions."""
        return [{"type": "function", "function": tool} for tool in self._definitions("parameters")]

    def responses_tools(self) -> list[Json]:
        """For OpenAI's Responses API, whose strict mode would make every argument required."""
        return [{"type": "function", **tool, "strict": False} for tool in self._definitions("parameters")]

    def anthropic_tools(self) -> list[Json]:
        return self._definitions("input_schema")

    def run_openai(self, message: Any) -> list[Json]:
        """Run an assistant message's memory calls, and return the tool messages. Other calls are left to you."""
        return [
            {"role": "tool", "tool_call_id": call["id"], "content": reply.text}
            for call in _plain(message).get("tool_calls") or ()
            if (function := call.get("function"))
            and (reply := self._run(call["id"], function["name"], function.get("arguments")))
        ]

    def run_responses(self, response: Any) -> list[Json]:
        """Run a response's memory calls, and return their input items. Other calls are left to you."""
        return [
            {"type": "function_call_output", "call_id": item["call_id"], "output": reply.text}
            for item in _plain(response)["output"]
            if item["type"] == "function_call"
            and (reply := self._run(item["call_id"], item["name"], item["arguments"]))
        ]

    def run_anthropic(self, message: Any) -> list[Json]:
        """Run a message's memory calls, and return the tool_result blocks. Other calls are left to you."""
        return [
            {"type": "tool_result", "tool_use_id": block["id"], "content": reply.text, "is_error": reply.failed}
            for block in _blocks(_plain(message))
            if block["type"] == "tool_use" and (reply := self._run(block["id"], block["name"], block["input"]))
        ]

    def record(self, messages: Iterable[Any]) -> list[Receipt]:
        """Add what the user and the assistant said to the history, from dicts or from either SDK's objects.

        Prompts, reasoning and tool traffic are left out: Anthropic sends tool results under the user's role,
        and they must not be learned as the user's words.
        """
        said: list[MessageInput] = []
        for message in map(_plain, messages):
            text = "\n".join(block["text"] for block in _blocks(message) if block["type"] in _TEXT_BLOCKS)
            if text and message.get("role") in _SPEAKERS:
                ref, name = message.get("ref") or message.get("id"), message.get("name")
                said.append(
                    {"role": message["role"], "content": text, "name": name, "ref": ref, "at": message.get("at")}
                )
        return self.memory.conversations.add(self.conversation, said) if said else []

    def _definitions(self, schema_name: str) -> list[Json]:
        return [
            {"name": tool.name, "description": tool.description, schema_name: copy.deepcopy(tool.schema)}
            for tool in self._toolbox.offered()
            if tool.name != "memory_context"  # The host supplies the context itself.
        ]

    def _run(self, call_id: str, name: str, arguments: Any) -> Reply | None:
        if name not in self._toolbox.tools:
            return None
        unique = len(call_id) >= _SHORTEST_UNIQUE_ID
        key = digest(json.dumps([self.conversation, call_id, name, arguments])) if unique else None
        reply = self._toolbox.call(name, arguments or {}, key)
        self.receipts += reply.receipts
        return reply


def _plain(value: Any) -> Mapping[str, Any]:
    plain: Mapping[str, Any] = value if isinstance(value, Mapping) else value.model_dump(warnings=False)
    return plain


def _blocks(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else [_plain(block) for block in content]
