"""Reading and changing the taxonomy. Every member reads it, so these pages say nothing about items."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import member_of
from accounts.enums import Language, Role
from annotation.taxonomy import editing, tree
from annotation.taxonomy.file_format import export_taxonomy
from annotation.taxonomy.importing import import_taxonomy
from annotation.taxonomy.shipped import sombench_codes
from annotation.views.taxonomy_forms import NodeEditForm, NodeForm, TaxonomyImportForm, diff_revisions, initial_of
from sombench_core.errors import Conflict, NotFound
from sombench_core.responses import attachment
from sombench_core.views import errors_into, posted, render_form, whole_number


@require_GET
def taxonomy(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    nodes = [
        {**tree.node_record(each), "level": len(each.path), **tree.text_of(each)}
        for each in tree.nodes_of(member.project, with_retired=True)
    ]
    paradigms = [each for each in nodes if each["level"] == 3 and not each["retired"]]
    context = {
        "member": member,
        "nodes": [each for each in nodes if not each["retired"]],
        "retired": [each for each in nodes if each["retired"]],
        "paradigms": len(paradigms),
        "has_sombench_names": bool(sombench_codes({each["code"]: each["zh"]["name"] for each in paradigms})),
        "counts": {
            mark: sum(each[mark] for each in paradigms) for mark in ("signed_off", "sign_off_scripted", "model_written")
        },
    }
    return render(request, "annotation/taxonomy.html", context)


@require_GET
def node(request: HttpRequest, slug: str, code: str) -> HttpResponse:
    member = member_of(request, slug)
    found = tree.find_node(member.project, code)
    revisions = tree.revisions_of(found)
    number = whole_number(request.GET.get("revision", str(found.current.number))) or 0
    if not 1 <= number <= len(revisions):
        raise NotFound
    shown = revisions[number - 1]
    paradigms = [each for each in tree.nodes_of(member.project) if each.is_paradigm and each.path > found.path]
    context = {
        "member": member,
        "node": found,
        "name": tree.text_of(found)["name"],
        "shown": tree.revision_record(shown),
        "is_current": shown.pk == found.current_id,
        "texts": [(language, shown.text[language]) for language in Language.values],
        "diff": diff_revisions(revisions[number - 2], shown) if number > 1 else [],
        "revisions": [(each, tree.is_shipped(each)) for each in reversed(revisions)],
        "following": paradigms[0].code if paradigms else None,
    }
    return render(request, "annotation/taxonomy_node.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, slug: str, code: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    found = tree.find_node(member.project, code)
    form = NodeEditForm(posted(request), paradigm=found.is_paradigm, initial=initial_of(found.current))
    conflict = {}
    if form.is_valid():
        base = form.cleaned_data["base"]
        with errors_into(form):
            try:
                changed = editing.edit_node(member=member, code=code, base=base, values=form.values())
            except Conflict:
                found = tree.find_node(member.project, code)
                old = found.revisions.filter(number=base).first() or found.current
                form = form.moved_onto(found.current, old=old)
                conflict = {"changed_meanwhile": True, "diff": diff_revisions(old, found.current)}
            else:
                messages.success(request, _("Saved as a new revision.") if changed else _("Nothing was changed."))
                return redirect("taxonomy-node", slug, code)
    draft = f"{found.current_id}:{member.pk}"
    context = {"member": member, "node": found, "title": tree.label_of(found), "draft": draft, **conflict}
    response = render_form(request, "annotation/taxonomy_edit.html", form, **context)
    if conflict:
        response.status_code = Conflict.status
    return response


@require_http_methods(["GET", "POST"])
def add(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    parent = tree.find_node(member.project, request.GET["parent"]) if request.GET.get("parent") else None
    if parent and (parent.is_paradigm or parent.retired):
        raise NotFound
    depth, code = (len(parent.path), parent.code) if parent else (0, "")
    form = NodeForm(posted(request), paradigm=depth == 2)
    if form.is_valid():
        with errors_into(form):
            added = editing.add_node(member=member, parent=code, values=form.values())
            messages.success(request, _("Added as %(code)s.") % {"code": added.code})
            return redirect("taxonomy-node", slug, added.code)
    title = (_("Add a dimension"), _("Add a sub-dimension"), _("Add a paradigm"))[depth]
    # Names the browser's copy of what was typed, so that it is dropped once the node is saved.
    draft = f"{code}:{member.pk}:{member.project.taxonomy.filter(revisions__author=member.user).count()}"
    context = {"member": member, "title": title, "under": parent and tree.label_of(parent), "draft": draft}
    return render_form(request, "annotation/taxonomy_edit.html", form, **context)


@require_POST
def sign_off(request: HttpRequest, slug: str, code: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    base = whole_number(request.POST.get("base")) or 0
    try:
        editing.sign_off(member=member, code=code, base=base)
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("taxonomy-node", slug, code)


@require_POST
def set_retired(request: HttpRequest, slug: str, code: str, retired: bool) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    try:
        editing.set_retired(member=member, code=code, retired=retired)
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("taxonomy-node", slug, code)


@require_GET
def export(request: HttpRequest, slug: str) -> HttpResponse:
    text = export_taxonomy(member_of(request, slug).project)
    return attachment(f"{slug}-taxonomy.json", text, "application/json")


@require_http_methods(["GET", "POST"])
def import_file(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    form = TaxonomyImportForm(posted(request), request.FILES or None)
    report = None
    if form.is_valid():
        dry_run = "check" in request.POST
        report = import_taxonomy(project=member.project, actor=member.user, dry_run=dry_run, **form.cleaned_data)
    # Only the report is swapped in: a browser can't refill a file field.
    name = "taxonomy_report" if request.headers.get("HX-Request") else "taxonomy_import"
    response = render_form(request, f"annotation/{name}.html", form, member=member, report=report)
    if report and report.problems:
        response.status_code = 400
    return response
