"""Reading the file of replies of a model that can't be called."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from evaluation.models import Reply
from evaluation.runs.protocol import hash_of
from gateway.provider_errors import read_body, read_error
from jobs.enums import Cause
from sombench_core.errors import Invalid
from sombench_core.ids import new_id
from sombench_core.reading.reasoning import split_reasoning
from sombench_core.text import printable, storable

MOST_BYTES = 500 * 2**20


def prompt_id(item_id: str, repeat: int, messages: list[dict[str, str]]) -> str:
    """With the prompt's hash, so that a reply to other wording or another option order can't be taken for this one."""
    return f"{item_id}-{repeat}-{hash_of(messages)[:10]}"


def _reply(row: Mapping[str, Any]) -> Reply | None:
    """None for a request that failed. One that moderation stopped is a refusal, as it is in a call."""
    if "reply" in row:
        if row["reply"] is None:
            return None
        text, reasoning = split_reasoning(row["reply"])
        finish_reason, served, refused = row.get("finish_reason") or "", row.get("model") or "", False
    else:
        response = row["response"] or {}
        status, body = response.get("status_code") or 200, response.get("body") or {"error": row.get("error")}
        read = read_body(body, {}) if status == 200 else read_error(status, body, {})
        if read.cause not in ("", Cause.REFUSED):
            return None
        text, reasoning, finish_reason, served = read.text, read.reasoning, read.finish_reason, read.served_model
        refused = read.cause == Cause.REFUSED
    return Reply(
        id=new_id("rp"),
        text=storable(text),
        reasoning=storable(reasoning),
        finish_reason=printable(finish_reason, 40),
        served_model=printable(served, 200),
        refused=refused,
    )


def _rows(data: bytes) -> Iterator[tuple[int, str, Reply | None]]:
    if len(data) > MOST_BYTES:
        raise Invalid({"replies": _("The file is larger than %(most)d MB.") % {"most": MOST_BYTES >> 20}})
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        try:
            if line.strip():
                row = json.loads(line)
                yield number, str(row["custom_id"]), _reply(row)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            message = _("Line %(line)d must be a JSON object with custom_id, and a reply or a batch response.")
            raise Invalid({"replies": message % {"line": number}}) from None


def answers_any(data: bytes, prompt_ids: set[str]) -> bool:
    return bool(prompt_ids) and any(custom_id in prompt_ids for _number, custom_id, _reply in _rows(data))


def read_replies(data: bytes, expected: set[str]) -> dict[str, Reply]:
    """Unsaved, by prompt id."""
    replies: dict[str, Reply] = {}
    for number, custom_id, reply in _rows(data):
        if custom_id not in expected:
            message = _("Line %(line)d answers no prompt of this run. Use the release and settings of the export.")
            raise Invalid({"replies": message % {"line": number}})
        if reply and custom_id in replies:
            raise Invalid({"replies": _("Line %(line)d answers a prompt a second time.") % {"line": number}})
        if reply:
            replies[custom_id] = reply
    if not replies:
        raise Invalid({"replies": _("The file holds no reply.")})
    return replies
