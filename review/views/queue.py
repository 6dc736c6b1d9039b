from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.access import member_of
from accounts.enums import Role
from annotation.models import Item
from review.rounds.waiting import add_people, hide_later_turns, queue_table, team_warning, whole_queue
from sombench_core.responses import tables_page
from sombench_core.views import paginate


@require_GET
def queue(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    project = member.project
    if "csv" in request.GET:
        return tables_page(request, "review/queue.html", [queue_table(project, member)])
    page = paginate(request, whole_queue(project))
    shown = hide_later_turns(member, add_people(project, list(page)))
    texts = Item.objects.filter(pk__in=[wait.item_id for wait in shown]).values_list(
        "pk", "current__scenario_revision__story", "current__question"
    )
    titles = {item_id: story or question for item_id, story, question in texts}
    context = {
        "member": member,
        "page": page,
        "rows": [(wait, titles.get(wait.item_id, "")) for wait in shown],
        "held": project.items.filter(held=True).count(),
        "team_warning": team_warning(project),
    }
    return render(request, "review/queue.html", context)
