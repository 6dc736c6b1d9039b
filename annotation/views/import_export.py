"""Items in files: uploading, the preview, the template, and the export."""

from dataclasses import asdict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.access import member_of
from accounts.enums import Role
from annotation.exporting import CONTENT_TYPES, bank_download
from annotation.importing import files, uploads
from annotation.importing.files import SourceFile
from annotation.importing.importer import import_files
from annotation.importing.options import Options, for_a_page
from annotation.importing.parsing.field_labels import field_label
from annotation.importing.preview import edits_of, preview_of
from annotation.keys import check_ticked
from annotation.models import Upload
from annotation.spreadsheets import template_workbook
from annotation.taxonomy.tree import reader_language
from annotation.views.filter_forms import FilterForm
from annotation.views.import_forms import ImportForm, PreviewForm
from jobs.enums import JobState, UnitState
from jobs.progress import progress_of
from sombench_core.errors import Invalid, NotFound, get_or_404
from sombench_core.responses import attachment, csv_file
from sombench_core.tables import csv_lines
from sombench_core.views import errors_into, paginate, posted, render_form

_PROBLEM_COLUMNS = ("file", "sheet", "line", "column", "message")


@require_http_methods(["GET", "POST"])
def upload_files(request: HttpRequest, slug: str) -> HttpResponse:
    """The page posts `preview`. Without it, the files are imported at once, or with `check` only checked."""
    member = member_of(request, slug, Role.LEAD)
    uploads.remove_old_uploads()
    form = ImportForm(posted(request))
    result, dry_run = {}, "check" in request.POST
    if form.is_valid():
        with errors_into(form):
            sources = [SourceFile.read(str(file.name), file) for file in request.FILES.getlist("uploads")]
            if not sources:
                raise Invalid({"uploads": _("Choose at least one file.")})
            if "preview" in request.POST:
                upload = uploads.keep(member=member, sources=sources)
                uploads.run(upload, Options(dry_run=True, update=True))
                return redirect("upload", slug, upload.pk)
            options = form.options(dry_run=dry_run)
            with for_a_page():
                report = import_files(project=member.project, actor=member.user, sources=sources, options=options)
            result = preview_of(report)
    waiting = Upload.objects.filter(project=member.project, user=member.user, imported=False, removed=False)
    context = {
        "member": member,
        "result": result,
        "imported": not dry_run and not result.get("refused"),
        "page": paginate(request, result.get("problems", []), files.MAX_ROWS),
        "waiting": waiting.defer("preview").order_by("-created_at"),
        "limits": {"size": files.MAX_FILE_BYTES >> 20, "rows": files.MAX_ROWS},
    }
    response = render_form(request, "annotation/import.html", form, **context)
    if result.get("refused"):
        response.status_code = 400
    return response


@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, slug: str, upload_id: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    uploads.remove_old_uploads()
    upload = get_or_404(Upload.objects.select_related("job"), pk=upload_id, project=member.project, user=member.user)
    if "remove" in request.POST:
        uploads.remove(upload)
        return redirect("import", slug)
    result, job, polling = upload.preview, upload.job, request.headers.get("HX-Request")
    if job and uploads.is_busy(upload) and not upload.removed:
        page = "annotation/import_progress.html" if polling else "annotation/import_waiting.html"
        return render(request, page, {"member": member, "upload": upload, "progress": progress_of(job)})
    if polling:
        return HttpResponseClientRefresh()
    if "csv" in request.GET:
        rows = ([each[name] for name in _PROBLEM_COLUMNS] for each in result.get("problems", []))
        return csv_file("problems", csv_lines(_PROBLEM_COLUMNS, rows))
    unfinished = job is not None and (job.state != JobState.DONE or job.units.filter(state=UnitState.FAILED).exists())
    form = PreviewForm(posted(request), preview=result, chosen=upload.options)
    if form.is_valid():
        with errors_into(form):
            # Only what has been previewed is imported: other choices are checked first.
            chosen = asdict(form.options(dry_run=True))
            previewed = all(
                (chosen[name] or None) == (value or None)
                for name, value in upload.options.items()
                if name not in ("batch", "draft")
            )
            importing = "import" in request.POST and previewed and not unfinished and result.get("refused") is False
            uploads.run(upload, form.options(dry_run=not importing))
            if "import" in request.POST and not importing and not upload.imported:
                messages.warning(request, _("Nothing is imported yet. Look at this new preview first."))
            return redirect("upload", slug, upload.pk)
    context = {
        "member": member,
        "upload": upload,
        "result": result,
        "imported": upload.imported,
        "unfinished": unfinished and not upload.imported,
        "page": paginate(request, result.get("problems", [])),
        "edits": edits_of(result, member.user) if result.get("edits") else [],
        "layouts": [
            (layout["of"], [(field_label(field), field, header) for field, header in layout["fields"]])
            for layout in result.get("layouts", [])
        ],
    }
    return render_form(request, "annotation/import_preview.html", form, **context)


@require_GET
def template(request: HttpRequest, slug: str) -> HttpResponse:
    member_of(request, slug, Role.LEAD)
    return attachment("sombench-template.xlsx", template_workbook(reader_language()), CONTENT_TYPES["xlsx"])


@require_POST
def export(request: HttpRequest, slug: str) -> HttpResponse:
    """The filter is in the address, as on the list that the form was on."""
    member = member_of(request, slug, Role.LEAD)
    check_ticked(member, request.POST)
    if (file_format := request.POST.get("format", "xlsx")) not in CONTENT_TYPES:
        raise NotFound
    return bank_download(member, file_format, FilterForm(request.GET, project=member.project, keys=True).wanted())
