"""A scripted model server on loopback, which speaks the OpenAI and the Anthropic form.

with ModelServer() as server:
    server.script(Raw("not JSON"), {"facts": []}, when='"facts"')
    store = wellkept.open(location, **server.settings("anthropic"))
"""

import json
from dataclasses import dataclass

from tests.support.loopback import Loopback, QuietHandler


@dataclass(frozen=True)
class Raw:
    """The exact text of a reply."""

    text: str
    cut_short: bool = False


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str = "Something went wrong."


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Every word that the model was given."""
        return "\n".join([str(self.body.get("system", "")), *(str(m["content"]) for m in self.body["messages"])])


class ModelServer(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.requests = []
        self._scripts = {}

    def script(self, *replies, when=""):
        """Answer, in turn, the requests whose text holds `when`. The last reply is repeated; later scripts win.

        A reply is a value to send as JSON, a Raw, a Refusal, or a function from the Request to one of those.
        """
        self._scripts.pop(when, None)
        self._scripts[when] = list(replies)

    def asked(self, when=""):
        return [request for request in self.requests if when in request.text]

    def settings(self, provider="openai"):
        """For `wellkept.open`."""
        return {"model": f"{provider}:scripted", "model_url": self.url + ("/v1" if provider == "openai" else "")}

    def reply_to(self, request):
        self.requests.append(request)
        for when, replies in reversed(self._scripts.items()):
            if when in request.text:
                reply = replies.pop(0) if len(replies) > 1 else replies[0]
                reply = reply(request) if callable(reply) else reply
                return reply if isinstance(reply, Raw | Refusal) else Raw(json.dumps(reply))
        return Refusal(400, "No reply is scripted for this request.")


class _Handler(QuietHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, sent)
        reply = self.server.reply_to(request)
        if isinstance(reply, Refusal):
            status, body = reply.status, {"type": "error", "error": {"type": "error", "message": reply.message}}
        else:
            form = _anthropic if self.path.endswith("/messages") else _openai
            status, body = 200, form(reply, len(request.text) // 4, len(reply.text) // 4)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)


def _openai(reply, read, written):
    message = {"role": "assistant", "content": reply.text}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if reply.cut_short else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _anthropic(reply, read, written):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": reply.text}],
        "stop_reason": "max_tokens" if reply.cut_short else "end_turn",
        "usage": {"input_tokens": read, "output_tokens": written},
    }
