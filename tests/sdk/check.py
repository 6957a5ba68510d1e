"""Checks a JSON list of `{"wire": ..., "body": ...}` against the makers' request types."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from anthropic.types import message_create_params as messages
from google.genai import types as gemini
from openai.types.chat import completion_create_params as chat
from openai.types.responses import response_create_params as responses
from pydantic import BaseModel, ConfigDict, TypeAdapter

Body = dict[str, Any]


class GeminiRequest(BaseModel):
    """The SDK has types for the parts of a request, and none for the whole."""

    model_config = ConfigDict(extra="forbid")
    systemInstruction: gemini.Content
    contents: list[gemini.Content]
    generationConfig: gemini.GenerationConfig


def exhaust(value: object) -> None:
    """Pydantic checks the items of an `Iterable` only as they are read."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | Iterator):
        for item in value:
            exhaust(item)


def checker(request_type: Any) -> Callable[[Body], None]:
    adapter = TypeAdapter(request_type)
    return lambda body: exhaust(adapter.validate_python(body, extra="forbid"))


CHECKS = {
    "Chat": checker(chat.CompletionCreateParamsStreaming),
    "Responses": checker(responses.ResponseCreateParamsStreaming),
    "Anthropic": checker(messages.MessageCreateParamsStreaming),
    "Gemini": checker(GeminiRequest),
}


def spoilt(body: Body) -> Iterator[Body]:
    """The body with an unknown field, at the top and in its first turn."""
    yield {**body, "unknown": 1}
    turns = next(name for name in ("messages", "input", "contents") if name in body)
    yield {**body, turns: [{**body[turns][0], "unknown": 1}]}


def main(path: Path) -> None:
    checked: Counter[str] = Counter()
    for request in json.loads(path.read_text(encoding="utf-8")):
        wire, body = request["wire"], request["body"]
        CHECKS[wire](body)
        for wrong in spoilt(body):
            try:
                CHECKS[wire](wrong)
            except ValueError:
                continue
            sys.exit(f"{wire}: the check let an unknown field pass")
        checked[wire] += 1
    for wire, count in checked.items():
        print(f"{wire}: {count} bodies fit")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
