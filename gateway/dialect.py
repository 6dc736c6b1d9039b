"""Writing a request the way one server wants it, and learning that way from its complaints."""

import re
from collections.abc import Collection
from typing import Any

from django.db import transaction

from gateway.enums import JsonMode, Quirk
from gateway.models import Endpoint
from gateway.replies import ProviderReply
from jobs.enums import Cause
from sombench_core.db import lock_rows

_DROPPED = {
    "temperature": Quirk.NO_TEMPERATURE,
    "top_p": Quirk.NO_TOP_P,
    "seed": Quirk.NO_SEED,
    "stream_options": Quirk.NO_STREAM_OPTIONS,
}
WITHOUT_MODE = {JsonMode.SCHEMA.value: Quirk.NO_JSON_SCHEMA, JsonMode.OBJECT.value: Quirk.NO_JSON_OBJECT}
# To a request that doesn't stream, any mention of streaming asks for it. "Upstream" is none.
_ABOUT_STREAMING = re.compile(r"(?<![a-z])stream(ing)?(?![a-z_])(?! (error|closed|disconnected))|流式")
_ABOUT_FORMAT = re.compile(r"response.format|json.(object|mode)|schema|grammar|structured.output|guided")


def _closed(schema: Any, open_objects: list[Any]) -> Any:
    """The schema as strict mode wants it: every field required, no others allowed, no defaults."""
    if not isinstance(schema, dict):
        return schema
    closed = {name: value for name, value in schema.items() if name != "default"}
    for name in ("properties", "$defs"):
        if name in closed:
            closed[name] = {field: _closed(each, open_objects) for field, each in closed[name].items()}
    for name in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if name in closed:
            closed[name] = [_closed(each, open_objects) for each in closed[name]]
    if "items" in closed:
        closed["items"] = _closed(closed["items"], open_objects)
    if "properties" in closed:
        closed |= {"required": list(closed["properties"]), "additionalProperties": False}
    elif closed.get("type") == "object":
        open_objects.append(closed)
    return closed


def _response_format(endpoint: Endpoint, quirks: Collection[str], schema: dict[str, Any]) -> dict[str, Any] | None:
    if endpoint.json_mode == JsonMode.SCHEMA and Quirk.NO_JSON_SCHEMA not in quirks:
        open_objects: list[Any] = []
        closed = _closed(schema, open_objects)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", schema.get("title", "reply"))[:64]
        return {"type": "json_schema", "json_schema": {"name": name, "schema": closed, "strict": not open_objects}}
    if endpoint.json_mode != JsonMode.NONE and Quirk.NO_JSON_OBJECT not in quirks:
        return {"type": "json_object"}
    return None


def request_body(
    endpoint: Endpoint,
    quirks: Collection[str],
    *,
    messages: list[dict[str, Any]],
    seed: int | None,
    schema: dict[str, Any] | None,
) -> dict[str, Any]:
    stream = endpoint.stream or Quirk.STREAM_ONLY in quirks
    optional = {
        "temperature": endpoint.temperature,
        "top_p": endpoint.top_p,
        # Some servers take only 31 bits.
        "seed": None if seed is None else seed % 2**31,
        # Ollama silently ignores the newer name, whereas OpenAI complains of the older: so start with the older.
        "max_completion_tokens" if Quirk.COMPLETION_TOKENS in quirks else "max_tokens": endpoint.max_tokens,
        "stream_options": {"include_usage": True} if stream else None,
        "enable_thinking": False if Quirk.THINKING_OFF in quirks else None,
        "response_format": _response_format(endpoint, quirks, schema) if schema else None,
    }
    body: dict[str, Any] = {
        name: value for name, value in optional.items() if value is not None and _DROPPED.get(name) not in quirks
    }
    body |= {**endpoint.extra_body, "model": endpoint.model, "messages": messages, "stream": stream}
    if mode_of(body) == JsonMode.OBJECT and not any("json" in str(each["content"]).lower() for each in messages):
        # DeepSeek, Qwen and OpenAI refuse this mode unless the prompt has the word.
        body["messages"] = with_ending(messages, "Reply in json.")
    return body


def with_ending(messages: list[dict[str, Any]], ending: str) -> list[dict[str, Any]]:
    """Added to the last message, because some chat templates refuse two user turns in a row."""
    *earlier, last = messages
    if last["role"] != "user":
        return [*messages, {"role": "user", "content": ending}]
    return [*earlier, {**last, "content": f"{last['content']}\n\n{ending}"}]


def mode_of(body: dict[str, Any]) -> str:
    return body.get("response_format", {}).get("type", "")


def quirk_shown(reply: ProviderReply, body: dict[str, Any]) -> Quirk | None:
    """The change that this complaint asks for, if it is about something that we sent."""
    if reply.cause != Cause.BAD_REQUEST and (reply.cause != Cause.SERVER_ERROR or reply.status not in (500, 501)):
        return None
    said = reply.detail.lower()
    if "max_tokens" in body and re.search(r"max_completion_tokens|unsupported.*max_tokens", said):
        return Quirk.COMPLETION_TOKENS
    if "enable_thinking" in said and "enable_thinking" not in body:
        return Quirk.THINKING_OFF
    for name, quirk in _DROPPED.items():
        if name in body and re.search(rf"(?<![a-z]){name}(?![a-z])", said):
            return quirk
    if mode_of(body) and _ABOUT_FORMAT.search(said):
        return WITHOUT_MODE.get(mode_of(body))
    return Quirk.STREAM_ONLY if not body["stream"] and _ABOUT_STREAMING.search(said) else None


def remember(endpoint: Endpoint, quirks: Collection[str]) -> None:
    # An admin may have pointed the endpoint at another server meanwhile.
    same = Endpoint.objects.filter(pk=endpoint.pk, base_url=endpoint.base_url, model=endpoint.model)
    with transaction.atomic():
        lock_rows(Endpoint, endpoint.pk)
        for known in same.values_list("quirks", flat=True):
            same.update(quirks=sorted({*known, *map(str, quirks)}))
