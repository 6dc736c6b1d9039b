"""Having a model write flagged items anew. Each group of them needs a job of its own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.models import Member
from annotation.enums import Status, Variant
from annotation.flag_actions import Shown, sort_out
from annotation.models import Item
from generation.hardening.planning import plan_hardening
from generation.plans import JobPlan, JobRequest
from generation.rewrites.regenerating import plan_regeneration
from generation.scenarios.replacing import plan_replacements
from sombench_core.db import chunks
from sombench_core.errors import Conflict, Invalid


class Group(models.TextChoices):
    ORIGINALS = "originals", gettext_lazy("Originals: a new scenario for the same paradigm, perspective and length")
    REWRITES = "rewrites", gettext_lazy("Rewrites: the whole scenario again, from its parent as it is now")
    HARDENED = "hardened", gettext_lazy("Hardened items: the parent as it is now is hardened again")
    EPISODES = "episodes", gettext_lazy("Episodes: a whole new episode for the same paradigm")


_GROUP_OF: dict[str, Group] = {Variant.ORIGINAL: Group.ORIGINALS, Variant.HARDENED: Group.HARDENED}


class Chosen:
    """The items that are still as the lead saw them, by group."""

    def __init__(self, member: Member, shown: Shown) -> None:
        found = sort_out(member, shown)
        self.passed_over = found.passed_over
        groups = defaultdict(list)
        for item in found.items:
            group = _GROUP_OF.get(item.scenario.variant, Group.REWRITES)
            groups[Group.EPISODES if group == Group.ORIGINALS and item.scenario.is_episode else group].append(item.pk)
        self.groups: dict[str, list[str]] = {group: groups[group] for group in Group if group in groups}

    def reasons(self) -> list[str]:
        return [reason.told(count) for reason, count in Counter(self.passed_over.values()).items()]


def _fate(plan: JobPlan, item_ids: Sequence[str]) -> str:
    replaced = [pk for _label, payload in plan.units for pk in payload["replaces"]]
    rows = [
        row for chunk in chunks(replaced) for row in Item.objects.filter(current__in=chunk).values_list("pk", "status")
    ]
    message = _(
        "Old items that are discarded once the new ones are stored: %(count)d, of which %(verified)d are verified and "
        "%(siblings)d only share a story with one that you chose. They stay if the writer fails or declines, or if "
        "they are edited or their flags are closed meanwhile. A discard can be undone."
    )
    return message % {
        "count": len(rows),
        "verified": sum(status == Status.VERIFIED for _pk, status in rows),
        "siblings": len({pk for pk, _status in rows}.difference(item_ids)),
    }


def plan_anew(
    job_request: JobRequest, *, chosen: Chosen, group: str = "", probe: Sequence[str] = (), **panel: Any
) -> JobPlan:
    """`probe` and `panel` are as for hardening, and serve only hardened items."""
    if not chosen.groups:
        raise Conflict(" ".join([_("There is nothing to do."), *chosen.reasons()]))
    if not group and len(chosen.groups) == 1:
        [group] = chosen.groups
    if group not in chosen.groups:
        raise Invalid({"group": _("Use one of: %(choices)s.") % {"choices": ", ".join(chosen.groups)}})
    items = job_request.project.items.filter(pk__in=chosen.groups[group])
    plan: JobPlan
    if group == Group.HARDENED:
        plan = plan_hardening(job_request, replacing=items, probe=probe, **panel)
    elif group == Group.REWRITES:
        plan = plan_regeneration(job_request, items=items)
    else:
        plan = plan_replacements(job_request, items=items, episodes=group == Group.EPISODES)
    if plan.units:
        plan.warnings.insert(0, _fate(plan, chosen.groups[group]))
    if others := sum(len(item_ids) for name, item_ids in chosen.groups.items() if name != group):
        message = _("Chosen items of another sort, which need a job of their own: %(count)d.")
        plan.warnings.append(message % {"count": others})
    plan.warnings += chosen.reasons()
    return plan
