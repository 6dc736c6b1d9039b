"""A bulk action in words: which items it takes, what it did, and why it passed some over."""

from collections import Counter
from urllib.parse import urlsplit

from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.views.filter_forms import FilterForm
from jobs.models import Job
from review.bulk import NEED_A_REASON, BulkAction


def scope_of(plan: BulkAction, form: FilterForm, back: str) -> list[tuple[str, str]]:
    """Labels and values. A job's results page filters by its batch, and a scenario's page searches for its id."""
    project, words = plan.member.project, form.in_words()
    if plan.wanted.q and (item := project.items.filter(scenario=plan.wanted.q).first()):
        words["q"] = (_("Scenario"), Truncator(item.scenario.current.story or item.current.question).chars(60))
    for batch in project.batches.filter(name__in=plan.wanted.batch):
        for job in Job.objects.filter(project=project, params__batch=batch.pk):
            if urlsplit(back).path == reverse("job-results", args=[job.pk]):
                words = {"job": (_("Job"), f"{job.kind_label} #{job.number}")} | words
    return list(words.values())


def what_was_done(plan: BulkAction, changed: int) -> str:
    if not changed:
        return _("No item was changed.")
    sentences = {
        "send": _("Drafts sent to review: %(count)d."),
        "hold": _("Items put on hold: %(count)d."),
        "unhold": _("Items taken off hold: %(count)d."),
        "priority": _("Items given priority %(priority)s: %(count)d."),
        "paradigm": _("Items given paradigm %(paradigm)s, which go to review again: %(count)d."),
        "discard": _("Items discarded: %(count)d."),
    }
    return sentences[plan.action] % {"count": changed, "priority": plan.priority, "paradigm": plan.paradigm}


def about_episodes(plan: BulkAction) -> list[str]:
    if plan.member.takes_seats and plan.has_episodes:
        if plan.action in NEED_A_REASON:
            return [_("In an episode this takes the later turns too, which aren't counted here.")]
        return [_("This takes an episode whole. Its other turns aren't counted here.")]
    sentences = {
        "discard": _("Later turns of their episodes, which are discarded with them: %(count)d."),
        "paradigm": _("Later turns of their episodes, which keep their paradigm and are reviewed again: %(count)d."),
    }
    sentence = sentences.get(plan.action, _("Other turns of their episodes, which go with them: %(count)d."))
    return [sentence % {"count": plan.other_turns}] if plan.other_turns else []


def why_passed_over(plan: BulkAction, chosen: Counter[str], changed: int) -> list[str]:
    """`chosen` counts the items by their status before the action."""
    if plan.action == "send":
        others = Counter({status: count for status, count in chosen.items() if status != Status.DRAFT})
        statuses = ", ".join(f"{status.label} {others[status]}" for status in Status if others[status])
        sentence = _("Passed over, since only drafts can be sent: %(count)d (%(statuses)s).")
        return [sentence % {"count": others.total(), "statuses": statuses}] if others else []
    already = {
        "hold": _("Passed over, since they are on hold already: %(count)d."),
        "unhold": _("Passed over, since they aren't on hold: %(count)d."),
        "priority": _("Passed over, since they have this priority already: %(count)d."),
        "paradigm": _("Passed over, since they have this paradigm already: %(count)d."),
        "discard": _("Passed over, since they are discarded already: %(count)d."),
    }
    discarded = chosen[Status.DISCARDED] if plan.action == "paradigm" else 0
    reasons = [(already[plan.action], chosen.total() - changed - discarded), (already["discard"], discarded)]
    return [sentence % {"count": count} for sentence, count in reasons if count > 0]
