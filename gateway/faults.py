"""What a provider's error means, and whether to try again. Pure rules."""

import math
import random
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from django.utils import timezone

from gateway.replies import Reply
from jobs.vocabulary import Cause

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 60.0
# A server that asks for more than this pauses the job, so that no worker sleeps for hours.
LONGEST_RETRY_AFTER = 300.0
# For failures that are slow or paid for, and for those that seldom pass.
FEW_RETRIES = 2

_MODERATION = re.compile(
    r"data_?inspection_?failed|content_?filter|content_policy|content management policy|content exists risk"
    r"|inappropriate content|invalid_prompt|flagged|敏感内容"
)
_NO_CREDIT = re.compile(
    r"arrearage|insufficient[ _](balance|credit|funds)|credit balance|billing_(hard_limit|not_active)"
    r"|freetieronly|余额不足|欠费"
)
_BAD_KEY = re.compile(r"invalid_?api_?key|(incorrect|invalid) api key|api key not valid")
_NO_MODEL = re.compile(
    r"model_?not_?found|model not exist|(unknown|invalid) model|model \S+ (does not exist|not found)"
)
_QUOTA = "insufficient_quota"


def describe(body: Any) -> str:
    """The code and message of an error, in any of the usual layouts."""
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error or "")
    parts = (error.get(name) for name in ("code", "type", "param", "message", "detail"))
    return ": ".join(dict.fromkeys(_without_input(part) for part in parts if part)) or str(error)


def _without_input(part: Any) -> str:
    """FastAPI's validation errors quote the request, whose every field would then look refused."""
    if isinstance(part, list):
        return "; ".join(f"{each.get('loc')} {each.get('msg')}" for each in part if isinstance(each, dict))
    return str(part)


def cause_of(status: int, description: str) -> Cause:
    said = description.lower()
    if status == 402 or _NO_CREDIT.search(said) or (_QUOTA in said and status != 429):
        return Cause.NO_CREDIT
    if status == 429:
        return Cause.THROTTLED
    if status == 401 or _BAD_KEY.search(said):
        return Cause.BAD_KEY
    if _MODERATION.search(said):
        return Cause.REFUSED
    if status == 404 or 300 <= status < 400 or status == 405 or _NO_MODEL.search(said):
        return Cause.NO_MODEL
    if status == 403:
        return Cause.BAD_KEY
    if status == 408:
        return Cause.TIMEOUT
    return Cause.BAD_REQUEST if 400 <= status < 500 and status != 409 else Cause.SERVER_ERROR


def read_error(status: int, body: Any, headers: Mapping[str, str]) -> Reply:
    """`status` is 200 for an error inside a reply or a stream, which may name its real status as its code."""
    error = body.get("error", body) if isinstance(body, dict) else None
    if status == 200 and isinstance(error, dict) and re.fullmatch(r"[45][0-9][0-9]", str(error.get("code"))):
        status = int(error["code"])
    description = describe(body)
    if 300 <= status < 400:
        description = "The server redirects, and redirects are not followed. Correct the base URL."
    return Reply(
        cause=cause_of(status, description),
        detail=f"HTTP {status}: {description}",
        status=status,
        retry_after=retry_after(headers),
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * scale
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    try:
        return max((parsedate_to_datetime(headers.get("retry-after", "")) - timezone.now()).total_seconds(), 0)
    except (ValueError, TypeError, OverflowError):
        return None


def out_of_quota(reply: Reply) -> bool:
    """At OpenAI this means no credit; at Qwen it can be throttling. Only its lasting tells them apart."""
    return reply.cause == Cause.THROTTLED and _QUOTA in reply.detail.lower()


def asks_too_long_a_wait(reply: Reply) -> bool:
    return reply.cause in (Cause.THROTTLED, Cause.SERVER_ERROR) and (reply.retry_after or 0) > LONGEST_RETRY_AFTER


def pauses_the_job(reply: Reply) -> bool:
    """Every other unit would fail in the same way."""
    return reply.cause in (Cause.BAD_KEY, Cause.NO_CREDIT, Cause.NO_MODEL) or asks_too_long_a_wait(reply)


def retries_for(reply: Reply, *, most: int, base_url: str) -> int:
    if pauses_the_job(reply) or reply.cause in (Cause.REFUSED, Cause.BAD_REQUEST):
        return 0
    at_qwen = (urlsplit(base_url).hostname or "").endswith(".aliyuncs.com")
    if reply.cause in (Cause.TIMEOUT, Cause.BAD_REPLY) or (out_of_quota(reply) and not at_qwen):
        return min(most, FEW_RETRIES)
    return most


def wait_after(reply: Reply, failures: int) -> float:
    """Doubles each time. Five waits after throttling outlast a limit that is counted by the minute."""
    first = FIRST_WAIT * (4 if reply.cause == Cause.THROTTLED and reply.retry_after is None else 1)
    backoff = min(first * 2**failures, LONGEST_BACKOFF) * random.uniform(1, 1.25)
    return max(backoff, reply.retry_after or 0)
