"""The one way to ask a language model: masked and bounded input, a validated reply, and a paid-for budget."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, ValidationError

from wellkept.entries.caller import Core
from wellkept.entries.writing.secrets import mask_secrets
from wellkept.learning import usage
from wellkept.learning.providers import HOMES, PROVIDERS, Endpoint, Reply, Request, TooLong
from wellkept.storage.database import Database
from wellkept.types.errors import Invalid
from wellkept.types.settings import Settings
from wellkept.types.text import count_tokens

EXTRACTIVE = "extractive"

_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_HALVINGS = 2


class Shape(BaseModel):
    """The base of every reply. Give no field a default: strict servers want each one required."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


Answer = TypeVar("Answer", bound=Shape)
Item = TypeVar("Item")
Result = TypeVar("Result")


class BadReply(Invalid):
    """The model answered, but not with what was asked for."""


@dataclass(frozen=True)
class Model:
    endpoint: Endpoint
    input_tokens: int
    """The most material that one request carries."""
    output_tokens: int
    database: Database

    @property
    def name(self) -> str:
        return f"{self.endpoint.provider}:{self.endpoint.model}"

    @property
    def host(self) -> str:
        """Who receives the text."""
        return urlsplit(self.endpoint.url).netloc.rpartition("@")[2]

    def ask(self, org_id: str, purpose: str, instructions: str, material: str, shape: type[Answer]) -> Answer:
        """Call this from a job, with no transaction open. A bad reply is asked for once more.

        Raises Later when the day's budget is spent, Unavailable in an outage, TooLong, and BadReply.
        """
        material = clip(mask_secrets(material)[0], self.input_tokens)
        request = Request(instructions, material, shape.model_json_schema(), self.output_tokens)
        try:
            return self._ask(org_id, purpose, request, shape)
        except BadReply:
            reminder = "\nYour last reply could not be used. Reply with one short, complete JSON object and no more."
            return self._ask(org_id, purpose, replace(request, instructions=instructions + reminder), shape)

    def in_parts(
        self, items: Sequence[Item], show: Callable[[Item], str], work: Callable[[Sequence[Item]], Result]
    ) -> list[Result]:
        """Do `work` on runs of items that fit one request. A run that the model finds too long is halved, twice."""
        return [result for part in self._parts(items, show) for result in _halving(part, work, _HALVINGS)]

    def _parts(self, items: Sequence[Item], show: Callable[[Item], str]) -> Iterator[list[Item]]:
        part: list[Item] = []
        size = 0
        for item in items:
            tokens = count_tokens(show(item)) + 1
            if part and size + tokens > self.input_tokens:
                yield part
                part, size = [], 0
            part.append(item)
            size += tokens
        if part:
            yield part

    def _ask(self, org_id: str, purpose: str, request: Request, shape: type[Answer]) -> Answer:
        estimate = count_tokens(request.instructions + request.material)
        paid = usage.reserve(self.database, org_id, self.name, purpose, estimate, request.output_tokens)
        spent, failed = (estimate, 0), True
        try:
            reply = PROVIDERS[self.endpoint.provider](self.endpoint, request)
            spent = reply.input_tokens or estimate, reply.output_tokens or count_tokens(reply.text)
            answer = _parse(reply, shape)
            failed = False
            return answer
        finally:
            paid.settle(*spent, failed=failed)


def configured(core: Core) -> Model | None:
    """None means the extractive method."""
    settings = core.settings
    if (name := method(settings)) == EXTRACTIVE:
        return None
    provider, _, model = name.partition(":")
    if provider not in PROVIDERS or not model:
        raise Invalid("The model setting is 'openai:NAME' or 'anthropic:NAME'. Local servers take the first form.")
    url, variable = settings.get("model_url") or None, f"{provider.upper()}_API_KEY"
    # The provider's own key never goes to another address.
    key = settings.get("model_key") or ("none" if url else os.environ.get(variable))
    if not key:
        raise Invalid(f"The model needs a key. Set WELLKEPT_MODEL_KEY or {variable}.")
    endpoint = Endpoint(provider, model, url or HOMES[provider], key, settings.number("model_timeout", 120))
    limits = settings.number("model_input_tokens", 6_000), settings.number("model_output_tokens", 2_000)
    return Model(endpoint, *limits, core.database)


def method(settings: Settings) -> str:
    """The label of what this process learns with."""
    name = settings.get("model", "none")
    return EXTRACTIVE if name == "none" else name


def clip(text: str, tokens: int) -> str:
    text = text[: tokens * 4]
    while (size := count_tokens(text)) > tokens:
        text = text[: len(text) * tokens // size]
    return text


def _halving(items: Sequence[Item], work: Callable[[Sequence[Item]], Result], halvings: int) -> list[Result]:
    try:
        return [work(items)]
    except TooLong:
        if not halvings or len(items) < 2:
            raise
    middle = len(items) // 2
    return [result for half in (items[:middle], items[middle:]) for result in _halving(half, work, halvings - 1)]


def _parse(reply: Reply, shape: type[Answer]) -> Answer:
    """Small models think aloud and fence their JSON, whatever they are told."""
    text = reply.text if reply.text.lstrip().startswith("{") else _THINKING.sub("", reply.text)
    if reply.cut_short:
        raise BadReply("The model's reply was cut short. Raise model_output_tokens, then retry the job.")
    if not text.strip():
        raise BadReply("The model's reply was empty. Retry the job, or use another model.")
    try:
        value, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        return shape.model_validate(value)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise BadReply(
            f"The model's reply has a wrong or missing '{place}'. Retry the job, or use another model."
        ) from None
    except (ValueError, RecursionError):
        raise BadReply("The model's reply is not complete JSON. Retry the job, or use another model.") from None
