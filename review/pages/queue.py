from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.access import member_of
from accounts.models import Role
from annotation.models import Item
from review.waiting import describe, team_warning, waits_of
from sombench_core.pages import paginate


@require_GET
def queue(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    project = member.project
    waits = [*waits_of(project, Role.ADJUDICATOR), *waits_of(project, Role.REVIEWER)]
    page = paginate(request, sorted(waits, key=lambda wait: (not wait.stuck, not wait.round_id)))
    shown = describe(project, list(page))
    texts = Item.objects.filter(pk__in=[wait.item_id for wait in shown]).values_list(
        "pk", "current__scenario_revision__story", "current__question"
    )
    titles = {item_id: story or question for item_id, story, question in texts}
    context = {
        "member": member,
        "page": page,
        "rows": [(wait, titles[wait.item_id]) for wait in shown],
        "held": project.items.filter(held=True).count(),
        "team_warning": team_warning(project),
    }
    return render(request, "review/queue.html", context)
