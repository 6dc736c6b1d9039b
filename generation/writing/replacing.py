"""A unit may write something anew. Its payload's "replaces" names the revisions that then leave the bank."""

from django.utils import translation
from django.utils.translation import gettext as _

from accounts.models import Member, Project
from annotation.models import Family, Item
from annotation.triage import discard_all
from generation.plans import pending_payloads
from jobs.models import Unit
from sombench_core.db import lock_rows


def being_replaced(project: Project, kind: str) -> set[str]:
    """The revisions that unfinished jobs of this kind will replace."""
    return {pk for payload in pending_payloads(project, kind) for pk in payload.get("replaces", [])}


def discard_replaced(unit: Unit, locale: str) -> None:
    """Call in the transaction that stores the new items. An item that was edited in the meantime stays."""
    if not (revision_ids := unit.payload.get("replaces")):
        return
    job, unchanged = unit.job, Item.objects.filter(current__in=revision_ids)
    lock_rows(Family, *unchanged.values_list("family_id", flat=True))
    with translation.override(locale):
        note = _("Written anew by job #%(number)d.") % {"number": job.number}
    # It is the act of the lead who started the job, even if they have since left the project.
    lead = Member(project=job.project, user=job.created_by)
    discard_all(member=lead, item_ids=list(unchanged.values_list("pk", flat=True)), note=note)
