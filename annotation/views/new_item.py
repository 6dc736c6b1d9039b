"""Adding an item in the editor."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from annotation.access import find_scenario
from annotation.editing import write_item
from annotation.enums import Status
from annotation.models import Item
from annotation.views.item_forms import ItemForm
from sombench_core.views import errors_into, posted, render_form


def _has_twin(item: Item) -> bool:
    """The back button, or a click on each of the two save buttons, sends the same item as a new one."""
    twins = item.project.items.filter(
        current__scenario_revision__story_hash=item.current.scenario_revision.story_hash,
        current__question=item.current.question,
    )
    return twins.exclude(pk=item.pk).exclude(status=Status.DISCARDED).exists()


@require_http_methods(["GET", "POST"])
def new_item(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    scenario = find_scenario(member, request.GET["scenario"]) if "scenario" in request.GET else None
    form = ItemForm(posted(request), project=member.project, with_scenario=scenario is None)
    if form.is_valid():
        with errors_into(form):
            item = write_item(member=member, values=form.values(), scenario=scenario, draft="draft" in request.POST)
            messages.success(request, _("The item is saved."))
            if _has_twin(item):
                message = _("The bank already had an item with this story and question. Discard the one not needed.")
                messages.warning(request, message)
            return redirect("item", item.pk)
    story = scenario and {"story": scenario.current.story, "language": scenario.current.language}
    return render_form(request, "annotation/new_item.html", form, member=member, scenario=story)
