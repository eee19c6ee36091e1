"""A scripted model on loopback, which speaks Chat Completions, the Responses API and Anthropic's Messages API."""

import json

from tests.support.loopback import Loopback, QuietHandler


class Model(Loopback):
    """Each step of `script` is a text to say, or the (name, arguments) of a tool to call."""

    def __init__(self):
        super().__init__(_Handler)
        self.script, self.requests = [], []


class _Handler(QuietHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        number, step = f"{len(self.server.requests):016}", self.server.script.pop(0)
        form = {"completions": _completion, "responses": _response, "messages": _message}
        answer = form[self.path.partition("?")[0].rpartition("/")[2]](number, step)
        body = json.dumps({"id": f"reply_{number}", "model": "scripted", **answer}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _completion(number, step):
    message, finish = {"role": "assistant", "content": step}, "stop"
    if not isinstance(step, str):
        call = {
            "id": f"call_{number}",
            "type": "function",
            "function": {"name": step[0], "arguments": json.dumps(step[1])},
        }
        message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }


def _response(number, step):
    if isinstance(step, str):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step, "annotations": []}],
        }
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step[0], "arguments": json.dumps(step[1])}
    output = [{"id": f"item_{number}", "status": "completed", **item}]
    return {"object": "response", "created_at": 1, "status": "completed", "output": output, "tools": []}


def _message(number, step):
    if isinstance(step, str):
        block, stop = {"type": "text", "text": step}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": step[1]}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"type": "message", "role": "assistant", "content": [block], "stop_reason": stop, "usage": usage}
