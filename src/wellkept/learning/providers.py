"""One request to a model, in the OpenAI form or the Anthropic form."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from wellkept.types.errors import Invalid, LimitExceeded, Unavailable

HOMES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_RETRIES = 2
_TOO_LONG = re.compile(r"too long|too large|context[ _](length|size|window)|maximum context|too many tokens", re.I)


class TooLong(LimitExceeded):
    """The model's context is smaller than the request."""


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str
    key: str = field(repr=False)
    timeout: float


@dataclass(frozen=True)
class Request:
    instructions: str
    material: str
    schema: dict[str, Any]
    output_tokens: int


@dataclass(frozen=True)
class Reply:
    text: str
    cut_short: bool
    input_tokens: int | None
    output_tokens: int | None


def _openai(endpoint: Endpoint, request: Request) -> Reply:
    # OpenAI's reasoning models refuse the older options, and local servers ignore the newer one.
    length = request.output_tokens
    local = endpoint.url != HOMES["openai"]
    options = {"max_tokens": length, "temperature": 0} if local else {"max_completion_tokens": length}
    with _client(endpoint, "OpenAI") as client:
        reply = client.chat.completions.create(
            model=endpoint.model,
            messages=[
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": request.material},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema, "strict": True},
            },
            **options,
        )
        choice, used = reply.choices[0], reply.usage
        counts = (used.prompt_tokens, used.completion_tokens) if used else (None, None)
        return Reply(choice.message.content or "", choice.finish_reason == "length", *counts)


def _anthropic(endpoint: Endpoint, request: Request) -> Reply:
    with _client(endpoint, "Anthropic") as client:
        schema = import_module("anthropic").transform_schema(request.schema)
        reply = client.messages.create(
            model=endpoint.model,
            system=request.instructions,
            messages=[{"role": "user", "content": request.material}],
            max_tokens=request.output_tokens,
            output_config={"format": {"type": "json_schema", "schema": schema}},
        )
        text = "".join(block.text for block in reply.content if block.type == "text")
        return Reply(text, reply.stop_reason == "max_tokens", reply.usage.input_tokens, reply.usage.output_tokens)


PROVIDERS: dict[str, Callable[[Endpoint, Request], Reply]] = {"openai": _openai, "anthropic": _anthropic}


@contextmanager
def _client(endpoint: Endpoint, name: str) -> Iterator[Any]:
    """Errors never carry the server's words, which may quote the request."""
    provider = endpoint.provider
    try:
        sdk = import_module(provider)
    except ImportError:
        raise Invalid(f"This model needs the {provider} extra: pip install 'wellkept[{provider}]'.") from None
    options = {"base_url": endpoint.url, "api_key": endpoint.key, "timeout": endpoint.timeout, "max_retries": _RETRIES}
    try:
        with getattr(sdk, name)(**options) as client:
            yield client
    except sdk.APIConnectionError:
        raise Unavailable("The model can't be reached, or took too long. Check model_url and its server.") from None
    except sdk.APIStatusError as error:
        status = error.status_code
        if status == 413 or (status != 429 and _TOO_LONG.search(str(error))):
            raise TooLong("The model says that the request is too long. Lower model_input_tokens.") from None
        if status in (408, 409, 429) or status >= 500:
            raise Unavailable(f"The model's server answered {status}. Retry the job when it has recovered.") from None
        raise Invalid(f"The model's server refused the request with {status}. Check model and model_key.") from None
    except (AttributeError, IndexError, TypeError, ValueError):
        raise Invalid(f"The server's answer is not in the {name} form. Check model and model_url.") from None
