"""Replies that another run has paid for. Those of a withdrawn run aren't reused: they may be why it was withdrawn."""

from collections.abc import Sequence

from evaluation.models import Reply
from jobs.models import Unit
from sombench_core.db import chunks, query

# Plain SQL, since every unit asks. A unit that has already paid for this step keeps its own reply.
_PAID_ELSEWHERE = """
    SELECT r.id FROM evaluation_reply r
      JOIN gateway_call c ON c.id = r.call_id JOIN jobs_unit u ON u.id = c.unit_id
      JOIN evaluation_run payer ON payer.job_id = u.job_id
    WHERE r.reuse_key = %(key)s AND u.job_id <> %(job)s AND payer.withdrawn_at IS NULL AND NOT EXISTS (
      SELECT 1 FROM gateway_call own WHERE own.unit_id = %(unit)s AND own.step = %(step)s AND own.cause = '')
    ORDER BY r.created_at DESC LIMIT 1"""


def reply_ids(keys: Sequence[str]) -> dict[str, str]:
    """The newest for each reuse key that has one."""
    replies = Reply.objects.filter(call__unit__job__run__withdrawn_at=None).order_by("created_at")
    rows = replies.values_list("reuse_key", "pk")
    return {key: pk for chunk in chunks(keys) for key, pk in rows.filter(reuse_key__in=chunk)}


def paid_elsewhere(unit: Unit, step: str, key: str) -> Reply | None:
    """Asked just before a call, since another run may have made it while this one was stopped."""
    rows = query(_PAID_ELSEWHERE, {"key": key, "job": unit.job_id, "unit": unit.pk, "step": step})
    return Reply.objects.get(pk=rows[0][0]) if rows else None
