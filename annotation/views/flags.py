"""The list of a project's flagged items, and the buttons under it and on an item's page."""

from collections import Counter
from collections.abc import Iterable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from accounts.access import member_of
from accounts.enums import Role
from annotation.enums import FlagKind, FlagSource, Status, Via
from annotation.episodes import NOT_A_LATER_TURN
from annotation.flag_actions import Shown, Skip, act_on_flags, shown_of, sort_out
from annotation.flags.listing import FlagFilter, flagged_rows
from annotation.keys import accept_warning, has_seen
from annotation.views.filter_forms import optional_choice
from sombench_core.errors import Conflict, Invalid
from sombench_core.text import printable
from sombench_core.views import Form, paginate

_NAMED = 3
_DONE = {
    "dismiss": gettext_lazy("Items whose flags you dismissed: %(count)d."),
    "reopen": gettext_lazy("Items reopened: %(count)d. Their flags stay open."),
    "repair": gettext_lazy("Items sent for repair: %(count)d."),
}


class FlagFilterForm(Form):
    kind = optional_choice(gettext_lazy("Kind of flag"), FlagKind.choices)
    source = optional_choice(gettext_lazy("Raised by"), FlagSource.choices)
    status = optional_choice(gettext_lazy("Status"), [each for each in Status.choices if each[0] != Status.DISCARDED])

    def wanted(self) -> FlagFilter:
        if not self.is_valid():
            raise Invalid({name: " ".join(map(str, errors)) for name, errors in self.errors.items()})
        return FlagFilter(**self.cleaned_data)


def ticked(values: Iterable[str]) -> Shown:
    """A box's value is a revision's id and then its flags' ids, with spaces between."""
    return shown_of((ids[0], ids[1:]) for value in values if (ids := value.split()))


@require_http_methods(["GET", "POST"])
def flag_list(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    form = FlagFilterForm(request.GET)
    wanted = form.wanted()
    page = paginate(request, wanted.items(member))
    revision_ids = [item.current_id for item in page]
    filtered = wanted != FlagFilter()
    if request.method == "POST" and revision_ids:
        if "open_key" in request.POST:
            accept_warning(member.user, revision_ids)
        return redirect(request.get_full_path())
    # The usual warning would say whether the round in hand is on the list, and so whether it is flagged.
    # So would a count, or a warning that came only if the filter matched something.
    unasked = not has_seen(member.user, revision_ids) if revision_ids else filtered and request.method == "GET"
    warned = member.takes_seats and unasked
    rows = [] if warned else flagged_rows(member=member, items=list(page), wanted=wanted, via=Via.PAGE)
    context = {"member": member, "form": form, "page": page, "rows": rows, "warned": warned}
    return render(request, "annotation/flag_list.html", context | {"filtered": filtered})


def _tell_passed_over(request: HttpRequest, passed_over: dict[str, Skip], questions: dict[str, str]) -> None:
    for reason, count in Counter(passed_over.values()).items():
        named = [printable(questions[pk], 30) for pk in questions if passed_over[pk] == reason][:_NAMED]
        more = ["…"] if 0 < len(named) < count else []
        messages.warning(
            request, " ".join([reason.told(count), *(f"“{each}”" for each in named), *more]), extra_tags="warn"
        )


@require_POST
def flag_actions(request: HttpRequest, slug: str) -> HttpResponse:
    """The list's filter is in the address. From an item's own page, the address has `item` instead."""
    member, action = member_of(request, slug, Role.LEAD), request.POST.get("action", "")
    items = member.project.items
    own_page = items.filter(pk=request.GET.get("item", "")).values_list("pk", flat=True).first()
    back = reverse("item", args=[own_page]) if own_page else reverse("flags", args=[slug], query=request.GET)
    try:
        shown = ticked(request.POST.getlist("shown"))
        if action == "draft":
            found = sort_out(member, shown)
            if found.items:
                back = reverse("draft-repairs", args=[slug], query={"item": [item.pk for item in found.items]})
        else:
            found = act_on_flags(member=member, shown=shown, action=action, note=request.POST.get("note", ""))
            if found.items:
                messages.success(request, _DONE[action] % {"count": len(found.items)})
    except (Invalid, Conflict) as refusal:
        messages.error(request, refusal.wording)
        return redirect(back)
    named = items.filter(NOT_A_LATER_TURN) if member.takes_seats else items.all()
    questions = dict(named.filter(pk__in=found.passed_over).values_list("pk", "current__question"))
    _tell_passed_over(request, found.passed_over, questions)
    return redirect(back)
