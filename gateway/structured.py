"""Asking for JSON of a given shape. The server is asked to enforce it, and never trusted to have."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

import pydantic

from gateway import dialect
from gateway.calls import ask
from gateway.errors import Unusable
from gateway.models import Call, Endpoint
from gateway.replies import is_cut_off, parse_json
from jobs.models import Unit
from sombench_core.text import storable

Shape = TypeVar("Shape", bound=pydantic.BaseModel)

ATTEMPTS = 3
# So many whole replies in a row that aren't JSON show that the server ignores the format that it was sent.
IGNORED_AFTER = 10
_LONGEST_ECHO = 12_000
_MOST_STARTS = 50
_CHINESE = re.compile("[\u4e00-\u9fff]")
# In the prompt's language, or the model may switch to ours.
_WORDING = {
    "zh": {
        "schema": "只输出一个 json 对象，不要输出其他内容。它必须符合下面的 JSON Schema：\n{}",
        "again": "上一次的回复无法使用：{}\n请改正，并重新输出完整的 json 对象。",
    },
    "en": {
        "schema": "Reply with one json object and nothing else. It must fit this JSON Schema:\n{}",
        "again": "The last reply could not be used: {}\nCorrect that, and send the whole json object again.",
    },
}


@cache
def _schema_of(shape: type[pydantic.BaseModel]) -> tuple[dict[str, Any], str]:
    schema = shape.model_json_schema()
    return schema, json.dumps(schema, ensure_ascii=False, separators=(",", ":"))


def _wording(messages: list[dict[str, Any]]) -> dict[str, str]:
    return _WORDING["zh" if any(_CHINESE.search(each["content"]) for each in messages) else "en"]


def with_schema(shape: type[Shape], messages: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The prompt with the schema at its end, and the schema."""
    schema, schema_text = _schema_of(shape)
    return dialect.with_ending(messages, _wording(messages)["schema"].format(schema_text)), schema


def ask_for(
    shape: type[Shape],
    *,
    endpoint: Endpoint,
    unit: Unit | None,
    step: str,
    messages: list[dict[str, Any]],
    seed: int | None = None,
    read: Callable[[str], Shape] | None = None,
) -> tuple[Shape, list[Call]]:
    """`read` takes the place of the usual reading. It raises ValueError with the reason to ask again."""
    first, schema = with_schema(shape, messages)
    prompt, wording = first, _wording(messages)
    calls: list[Call] = []
    while True:
        number = len(calls)
        call = ask(
            endpoint=endpoint,
            unit=unit,
            step=f"{step}/{number + 1}" if number else step,
            messages=prompt,
            seed=None if seed is None else seed + number,
            schema=schema,
        )
        calls.append(call)
        found, problem = _read(shape, call, read)
        if found is not None:
            return found, calls
        _notice_if_ignored(endpoint, call)
        if len(calls) % ATTEMPTS:
            prompt = _again(first, call, wording["again"].format(problem))
        elif unit and call.unit_retries < unit.retries:
            # These replies are stored ones, from before "retry failed": it earns a new series.
            prompt = first
        else:
            raise Unusable(calls, problem)


def _again(first: list[dict[str, Any]], call: Call, complaint: str) -> list[dict[str, Any]]:
    # Sending back a runaway reply would overflow the context.
    if is_cut_off(call.finish_reason) or not call.text.strip() or len(call.text) > _LONGEST_ECHO:
        return dialect.with_ending(first, complaint)
    return [*first, {"role": "assistant", "content": call.text}, {"role": "user", "content": complaint}]


def json_objects(text: str) -> Iterator[Any]:
    """The JSON objects in a reply, which may wrap them in a code fence or in prose."""
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_STARTS):
        if (start := text.find("{", position)) < 0:
            return
        try:
            value, position = decoder.raw_decode(text, start)
            yield storable(value)
        except json.JSONDecodeError:
            # A broken object, not a brace in prose: its whole parts must not be taken for the reply.
            if text[start + 1 :].lstrip().startswith('"'):
                return
            position = start + 1
        except (ValueError, RecursionError):
            return


def read_object(shape: type[Shape], text: str) -> Shape | None:
    """A stored reply, read as `ask_for` read it."""
    return _read(shape, Call(text=text))[0]


def validated(shape: type[Shape], value: Any) -> Shape:
    """Raises ValueError, which quotes no value: the job's page shows it."""
    try:
        return shape.model_validate(value)
    except pydantic.ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)[:8]
        problem = "; ".join(f"{'.'.join(map(str, f['loc'])) or 'object'}: {f['msg']}" for f in faults)
        raise ValueError(problem) from None


def last_that_fits(shape: type[Shape], text: str) -> Shape:
    problems = []
    for value in reversed(list(json_objects(text))):
        try:
            return validated(shape, value)
        except ValueError as problem:
            problems.append(str(problem))
    raise ValueError(problems[0] if problems else "The reply holds no valid JSON object.")


def _read(shape: type[Shape], call: Call, read: Callable[[str], Shape] | None = None) -> tuple[Shape | None, str]:
    """The object, or the problem."""
    try:
        return (read(call.text) if read else last_that_fits(shape, call.text)), ""
    except ValueError as problem:
        cut_off = is_cut_off(call.finish_reason)
        return None, "The reply was cut off at the token limit; it must be shorter." if cut_off else str(problem)


def _ignores_format(call: Call) -> bool:
    return call.finish_reason == "stop" and bool(call.text.strip()) and parse_json(call.text) is None


def _notice_if_ignored(endpoint: Endpoint, call: Call) -> None:
    mode = dialect.mode_of(call.parameters)
    if not mode or not _ignores_format(call):
        return
    same = endpoint.calls.filter(cause="", parameters__response_format__type=mode, parameters__model=endpoint.model)
    latest = same.only("endpoint", "text", "finish_reason").order_by("-created_at")[:IGNORED_AFTER]
    if sum(map(_ignores_format, latest)) == IGNORED_AFTER:
        dialect.remember(endpoint, [dialect.WITHOUT_MODE[mode]])
