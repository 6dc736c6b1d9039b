"""Adding an item in the editor, or a turn at the end of an episode."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.access import find_scenario
from annotation.content import story_hash
from annotation.editing import has_twin, write_item
from annotation.enums import Via
from annotation.episodes import live_turns
from annotation.flags.revisions import doubts_of_new
from annotation.flags.wording import describe
from annotation.keys import has_seen
from annotation.listing import item_rows
from annotation.models import Scenario
from annotation.turns import MOST_TURNS
from annotation.views.item_forms import ItemForm, new_record
from annotation.views.new_episode import new_episode
from sombench_core.errors import Conflict
from sombench_core.text import to_json
from sombench_core.views import errors_into, posted, render_form


def _save(request: HttpRequest, member: Member, form: ItemForm, scenario: Scenario | None) -> HttpResponse:
    item = write_item(member=member, values=form.values(), scenario=scenario, draft="draft" in request.POST)
    messages.success(request, _("The item is saved."))
    if has_twin(item):
        message = _("The bank already had an item with this story and question. Discard the one not needed.")
        messages.warning(request, message)
    return redirect("scenario", item.scenario_id) if form.is_turn else redirect("item", item.pk)


def _new_turn(request: HttpRequest, member: Member, scenario: Scenario) -> HttpResponse:
    turns = live_turns([scenario.pk])[scenario.pk]
    revision_ids, after = [each.current_id for each in turns], request.POST.get("after", "")
    if member.takes_seats and not (has_seen(member.user, revision_ids) or has_seen(member.user, [after])):
        # That page warns before it opens the keys.
        return redirect("scenario", scenario.pk)
    data, last = posted(request), "".join(revision_ids[-1:])
    if data is not None:
        data = data.copy()
        data["turn"] = str(len(turns) + 1)
    elif len(turns) >= MOST_TURNS:
        raise Conflict(_("This episode already has %(most)d turns, which is the most.") % {"most": MOST_TURNS})
    record = new_record(member.project, len(turns) + 1) | {"language": scenario.current.language}
    record["paradigm"] = turns[-1].current.paradigm.code if turns and turns[-1].current.paradigm else ""
    form = ItemForm(data, project=member.project, record=record, with_scenario=False)
    if form.is_bound and after != last:
        form.add_error(None, _("The episode has changed since you opened this. Read its turns, and save again."))
    rows = item_rows(viewer=member.user, items=turns, keys=True, via=Via.PAGE)
    return _write(request, member, form, scenario, turns=rows, after=last)


@require_http_methods(["GET", "POST"])
def new_item(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    if "episode" in request.GET:
        return new_episode(request, member)
    scenario = find_scenario(member, request.GET["scenario"]) if "scenario" in request.GET else None
    if scenario and scenario.is_episode:
        return _new_turn(request, member, scenario)
    form = ItemForm(posted(request), project=member.project, with_scenario=scenario is None)
    return _write(request, member, form, scenario)


def _write(
    request: HttpRequest, member: Member, form: ItemForm, scenario: Scenario | None, **context: Any
) -> HttpResponse:
    warnings, warned = [], ""
    if form.is_valid():
        with errors_into(form):
            found = doubts_of_new(form.values(), language=member.project.language, scenario=scenario)
            # The form remembers which warnings it showed, so that a new one isn't saved unseen.
            warnings, warned = [describe(each) for each in found], story_hash(to_json(found))
            if not found or request.POST.get("warned") == warned:
                return _save(request, member, form, scenario)
    story = scenario and {"story": scenario.current.story, "language": scenario.current.language}
    context |= {"member": member, "scenario": story, "warnings": warnings, "warned": warned}
    return render_form(request, "annotation/new_item.html", form, **context)
