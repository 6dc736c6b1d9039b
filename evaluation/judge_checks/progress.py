"""How far each reviewer has come with a check, so that a lead knows whom to ask."""

from django.db.models import Count, Max, Q
from django.utils.translation import gettext as _

from evaluation.judge_checks.marking import unvoided_markings
from evaluation.models import JudgeCheck
from sombench_core.tables import Column, Table, Word


def progress_table(check: JudgeCheck) -> Table:
    """Everyone who may score, and anyone else who has. Voided marks don't count."""
    markings = unvoided_markings(check.project).filter(answer__judge_check=check).values("member")
    counts = markings.annotate(scored=Count("marked_at"), taken=Count("pk"), last=Max("marked_at"))
    by_member = {each["member"]: each for each in counts}
    members = check.project.members.filter(Q(is_reviewer=True, is_lead=False) | Q(pk__in=by_member))
    rows = []
    for member in members.select_related("user").order_by("user__username"):
        own = by_member.get(member.pk, {"scored": 0, "taken": 0, "last": None})
        tags = [_("Paused")] * member.paused + [_("Scripted")] * member.user.is_scripted
        rows.append(
            {
                "reviewer": Word(member.user.username, tags=tags),
                "scored": own["scored"],
                "in_hand": 0 if check.closed_at else own["taken"] - own["scored"],
                "last_scored_at": own["last"],
            }
        )
    columns = [
        Column("reviewer", _("Reviewer")),
        Column("scored", _("Answers scored"), "count"),
        Column("in_hand", _("Opened, and not yet scored"), "count"),
        Column("last_scored_at", _("Last scored")),
    ]
    return Table("progress", _("Progress by person"), columns, rows)
