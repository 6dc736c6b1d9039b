from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.models import Role
from annotation.enums import Status
from review.access import find_exercise
from review.enums import Purpose
from review.exercises import audits, tables
from review.views.key_warning import key_warning
from sombench_core.large_numbers import CountField
from sombench_core.table_responses import tables_page
from sombench_core.views import Form, errors_into, posted


class SampleForm(Form):
    size = CountField(label=gettext_lazy("Items"), min_value=1, max_value=audits.MAX_SAMPLE_SIZE)


@require_http_methods(["GET", "POST"])
def audits_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    verified = member.project.items.filter(status=Status.VERIFIED).count()
    form = SampleForm(posted(request), initial={"size": min(verified, 200)})
    if form.is_valid():
        with errors_into(form):
            return redirect("audit-sample", slug, audits.open_audit(member=member, **form.cleaned_data).pk)
    exercises = audits.audits_of(member.project)
    return tables_page(
        request,
        "review/audits.html",
        [tables.audits_table(slug, [audits.findings_of(each) for each in exercises])],
        status=400 if form.errors else 200,
        member=member,
        form=form,
        verified=verified,
        running=any(each.closed_at is None for each in exercises),
    )


@require_http_methods(["GET", "POST"])
def sample_page(request: HttpRequest, slug: str, audit_id: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    exercise = find_exercise(member, Purpose.AUDIT, audit_id)
    findings = audits.findings_of(exercise)
    if "keys" in request.GET:
        warning = key_warning(request, member, findings.flagged_revision_ids, _("Items that weren't passed"))
        return warning or redirect(request.path)
    if request.method == "POST":
        if "reopen" in request.POST:
            count = audits.reopen_flagged(member=member, exercise=exercise)
            messages.success(request, _("Items sent back to review: %(count)d.") % {"count": count})
        if "close" in request.POST:
            audits.close_audit(member=member, exercise=exercise)
        return redirect(request.path)
    flagged = tables.flagged_table(member, findings)
    return tables_page(
        request,
        "review/audit_sample.html",
        [tables.audits_table(slug, [findings]), *([flagged] if flagged else [])],
        member=member,
        exercise=exercise,
        figures=findings.figures(),
        to_reopen=len(audits.still_verified(findings)),
    )
