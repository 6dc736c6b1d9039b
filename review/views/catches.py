from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from accounts.access import member_of
from accounts.models import Role
from annotation.views.filter_forms import optional_choice
from review.exercises import catches, tables
from sombench_core.table_responses import tables_page
from sombench_core.views import Form, errors_into, posted, whole_number


class AddForm(Form):
    count = forms.IntegerField(label=gettext_lazy("Scenarios"), min_value=1, max_value=catches.MAX_AT_ONCE, initial=5)
    batch = optional_choice(gettext_lazy("From the batch"))


@require_http_methods(["GET", "POST"])
def catches_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    names = member.project.batches.order_by("created_at").values_list("name", flat=True)
    form = AddForm(posted(request))
    form.fields["batch"] = optional_choice(form.fields["batch"].label, [(name, name) for name in names])
    if form.is_valid():
        with errors_into(form):
            catches.add_catches(member=member, **form.cleaned_data)
            messages.success(request, _("The scenarios have left the bank, and now serve as catch items."))
            return redirect("catches", slug)
    results = catches.catch_results(member.project)
    listed = tables.catch_list(member, results)
    return tables_page(
        request,
        "review/catches.html",
        [tables.noticing_table(member, results), tables.catches_table(listed)],
        status=400 if form.errors else 200,
        member=member,
        form=form,
        pool=catches.pool_of(member.project),
        catches=listed,
    )


@require_POST
def rate(request: HttpRequest, slug: str) -> HttpResponse:
    one_in = None if "stop" in request.POST else whole_number(request.POST.get("one_in")) or 0
    catches.set_rate(member=member_of(request, slug, Role.LEAD), one_in=one_in)
    messages.success(request, _("Saved."))
    return redirect("catches", slug)


@require_POST
def withdraw(request: HttpRequest, slug: str, catch_id: str) -> HttpResponse:
    if catches.withdraw(member=member_of(request, slug, Role.LEAD), catch_id=catch_id):
        messages.success(request, _("Nobody had been served it, so its items are back in the bank, as drafts."))
    else:
        messages.success(request, _("It is withdrawn, and counts against nobody."))
    return redirect("catches", slug)
