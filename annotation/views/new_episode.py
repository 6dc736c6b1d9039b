"""Writing a new episode: its story, and an item form for each turn."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.content import story_hash
from annotation.editing import TurnFault, has_twin, plan_episode, write_episode
from annotation.flags.wording import describe
from annotation.turns import FEWEST_TURNS, MOST_TURNS
from annotation.views.item_forms import ItemForm, StoryForm, new_record, paradigm_lists
from sombench_core.errors import Invalid
from sombench_core.text import to_json
from sombench_core.views import errors_into, posted, whole_number


def _turn_forms(data: Any, member: Member) -> tuple[list[ItemForm], list[ItemForm]]:
    """Those in use, in order, and the spare ones.

    The page always has every form, so that adding a turn needs no server, and the browser can restore any number.
    """
    options: dict[str, Any] = {"project": member.project, "paradigms": paradigm_lists(member.project)}
    prefixes = [f"t{slot}" for slot in range(1, MOST_TURNS + 1)]
    if data is None:
        sent: dict[str, int] = {prefix: place for place, prefix in enumerate(prefixes[:FEWEST_TURNS])}
    else:
        sent = {prefix: number for prefix in prefixes if (number := whole_number(data.get(f"{prefix}-turn")))}
        data = data.copy()
    used, spare = [], []
    for number, prefix in enumerate(sorted(sent, key=lambda each: sent[each]), 1):
        if data is not None:
            data[f"{prefix}-turn"] = str(number)
        record = new_record(member.project, turn=number)
        used.append(ItemForm(data, record=record, with_scenario=False, prefix=prefix, **options))
    for prefix in (each for each in prefixes if each not in sent):
        record = new_record(member.project, turn=MOST_TURNS)
        spare.append(ItemForm(None, record=record, with_scenario=False, prefix=prefix, **options))
        spare[-1].initial["turn"] = None
    return used, spare


def _warnings(member: Member, story: StoryForm, turns: list[ItemForm]) -> list[tuple[int | None, str]]:
    """The flags that saving would raise. A fault goes into its form."""
    with errors_into(story):
        try:
            changes = plan_episode(member=member, story=story.values(), turns=[each.values() for each in turns])
        except TurnFault as fault:
            for number, fields in fault.by_turn.items():
                with errors_into(turns[number - 1]):
                    raise Invalid(fields) from None
        else:
            found = changes.doubts()
            return [(item.current.turn, describe(each)) for item in changes.items for each in found.get(item.pk, ())]
    return []


def new_episode(request: HttpRequest, member: Member) -> HttpResponse:
    data = posted(request)
    story, (turns, spare) = StoryForm(data, record=new_record(member.project)), _turn_forms(data, member)
    forms = [story, *turns]
    warnings = _warnings(member, story, turns) if all(form.is_valid() for form in forms) else []
    faulty, warned = any(form.errors for form in forms), story_hash(to_json(warnings))
    if story.is_bound and not faulty and (not warnings or request.POST.get("warned") == warned):
        values = [each.values() for each in turns]
        first = write_episode(member=member, story=story.values(), turns=values, draft="draft" in request.POST)[0]
        messages.success(request, _("The episode is saved."))
        if has_twin(first):
            message = _("The bank already had an episode with this story and first question. Discard one of them.")
            messages.warning(request, message)
        return redirect("scenario", first.scenario_id)
    context = {"member": member, "form": story, "turns": [*turns, *spare], "warnings": warnings, "warned": warned}
    context |= {"fewest": FEWEST_TURNS, "most": MOST_TURNS}
    return render(request, "annotation/new_episode.html", context, status=400 if faulty else 200)
