"""Adding an item in the editor."""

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
from annotation.editing import write_item
from annotation.enums import Status
from annotation.flags.revisions import doubts_of_new
from annotation.flags.wording import describe
from annotation.models import Item, Scenario
from annotation.views.item_forms import ItemForm
from sombench_core.text import to_json
from sombench_core.views import errors_into, posted, render_form


def _has_twin(item: Item) -> bool:
    """The back button, or a click on each of the two save buttons, sends the same item as a new one."""
    twins = item.project.items.filter(
        current__scenario_revision__story_hash=item.current.scenario_revision.story_hash,
        current__question=item.current.question,
    )
    return twins.exclude(pk=item.pk).exclude(status=Status.DISCARDED).exists()


def _save(request: HttpRequest, member: Member, form: ItemForm, scenario: Scenario | None) -> HttpResponse:
    item = write_item(member=member, values=form.values(), scenario=scenario, draft="draft" in request.POST)
    messages.success(request, _("The item is saved."))
    if _has_twin(item):
        message = _("The bank already had an item with this story and question. Discard the one not needed.")
        messages.warning(request, message)
    return redirect("item", item.pk)


@require_http_methods(["GET", "POST"])
def new_item(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    scenario = find_scenario(member, request.GET["scenario"]) if "scenario" in request.GET else None
    form = ItemForm(posted(request), project=member.project, with_scenario=scenario is None)
    warnings, warned = [], ""
    if form.is_valid():
        with errors_into(form):
            found = doubts_of_new(form.values(), language=member.project.language, scenario=scenario)
            # The form remembers which warnings it showed, so that a new one isn't saved unseen.
            warnings, warned = [describe(each) for each in found], story_hash(to_json(found))
            if not found or request.POST.get("warned") == warned:
                return _save(request, member, form, scenario)
    story = scenario and {"story": scenario.current.story, "language": scenario.current.language}
    return render_form(
        request, "annotation/new_item.html", form, member=member, scenario=story, warnings=warnings, warned=warned
    )
