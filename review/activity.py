"""The record of when people were at work, which the timesheet adds up."""

from datetime import datetime, timedelta

from review.models import WorkPeriod
from sombench_core.db import Insert, execute

# Stored periods were joined by this, so changing it would pay earlier weeks by one rule and later ones by another.
LONGEST_PAUSE = timedelta(minutes=10)
# Plain SQL, since it runs under the write lock at every step. The CASE is for two tabs whose requests cross.
_EXTEND = """
    UPDATE review_workperiod SET ended_at = CASE WHEN ended_at < %(at)s THEN %(at)s ELSE ended_at END
    WHERE id = (
      SELECT id FROM review_workperiod WHERE member_id = %(member)s AND ended_at >= %(since)s
      ORDER BY ended_at DESC LIMIT 1)"""


def note_action(member_id: int, at: datetime) -> None:
    """The person has done a step of their work. Never call it for what a page does by itself, such as polling."""
    if not execute(_EXTEND, {"member": member_id, "at": at, "since": at - LONGEST_PAUSE}):
        Insert([WorkPeriod(member_id=member_id, started_at=at, ended_at=at)]).run()
