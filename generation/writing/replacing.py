"""A unit may write something anew. Its payload's "replaces" names the revisions that then leave the bank."""

from django.utils import translation
from django.utils.translation import gettext as _

from accounts.models import Member, Project
from annotation.episodes import live_turns
from annotation.models import Family, Flag, Item
from annotation.triage import discard_all
from generation.plans import pending_payloads
from jobs.models import Unit
from sombench_core.db import lock_rows


def being_replaced(project: Project, kind: str) -> set[str]:
    """The revisions that unfinished jobs of this kind will replace."""
    return {pk for payload in pending_payloads(project, kind) for pk in payload.get("replaces", [])}


def to_replace(unit: Unit) -> list[str]:
    """The ids of its items that are still unchanged and flagged. A rewrite goes whole if one of its items is.

    So does an episode, unless someone has edited or added a turn: a discard would take that turn along.
    """
    unchanged = Item.objects.filter(current__in=unit.payload["replaces"]).values_list("pk", flat=True)
    # Not `open_flags`: a lead who has discarded the old item already still wants the new one.
    flagged = list(unchanged.filter(pk__in=Flag.objects.filter(closure="").values("item")))
    episodes = Item.objects.filter(pk__in=flagged, scenario__is_episode=True).values_list("scenario", flat=True)
    if turns := [turn for each in live_turns(episodes).values() for turn in each]:
        return list(unchanged) if all(turn.current_id in unit.payload["replaces"] for turn in turns) else []
    return list(unchanged) if flagged and unit.job.kind == "rewrite" else flagged


def discard_replaced(unit: Unit, locale: str) -> None:
    """Call in the transaction that stores the new items."""
    if not (revision_ids := unit.payload.get("replaces")):
        return
    job = unit.job
    lock_rows(Family, *Item.objects.filter(current__in=revision_ids).values_list("family_id", flat=True))
    with translation.override(locale):
        note = _("Written anew by job #%(number)d.") % {"number": job.number}
    # It is the act of the lead who started the job, even if they have since left the project.
    lead = Member(project=job.project, user=job.created_by)
    discard_all(member=lead, item_ids=to_replace(unit), note=note)
