"""The page on which someone corrects one verdict of a round that they have finished."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from review.access import own_assignment
from review.enums import Stage
from review.views.verdict_form import form_of, verdict_from
from review.views.workbench_context import fill_in, round_context
from review.workbench.corrections import correct_verdicts
from sombench_core.errors import Conflict, Invalid, NotFound
from sombench_core.views import whole_number


@require_http_methods(["GET", "POST"])
def correction_page(request: HttpRequest, assignment_id: str) -> HttpResponse:
    assignment = own_assignment(request, assignment_id)
    if assignment.stage != Stage.DONE:
        raise Conflict(_("You can correct a verdict only after you have submitted it."))
    context = round_context(assignment, request.POST, {}, {})
    items = {item["id"]: item for item in context["assignment"]["items"]}
    if not (item := items.get(request.GET.get("item", next(iter(items))))):
        raise NotFound
    refusal: Invalid | Conflict | None = None
    if request.method == "POST":
        verdicts = {item["id"]: verdict_from(request.POST, item)}
        try:
            made = correct_verdicts(
                assignment=assignment,
                verdicts=verdicts,
                reason=request.POST.get("reason"),
                base=whole_number(request.POST.get("base")),
            )
        except (Invalid, Conflict) as error:
            refusal = error
        else:
            late = _("This can no longer change a result. Your correction is kept, and the lead is told.")
            messages.success(request, _("Your verdict is corrected.") if all(each.applied for each in made) else late)
            return redirect("assignment", assignment.pk)
    errors = refusal.fields if isinstance(refusal, Invalid) else {"verdicts": str(refusal)} if refusal else {}
    fill_in(item, request.POST if refusal else form_of(item), errors)
    context |= {"item": item, "errors": errors, "reason": request.POST.get("reason", "")}
    return render(request, "review/correction.html", context, status=refusal.status if refusal else 200)
