"""The files that a lead can download from a page or the API."""

import io

from django.http import FileResponse

from accounts import audit
from accounts.audit import Action
from accounts.models import User
from annotation.taxonomy.tree import reader_language
from evaluation.models import Run
from evaluation.reports.exporting import export_zip
from evaluation.reports.run_report import RunReport
from evaluation.reports.standalone import report_html
from evaluation.runs.planning import RunPlan
from evaluation.runs.prompt_export import export_prompts
from evaluation.runs.records import with_texts

FORMS = FOLDER, PUBLIC, HTML = "folder", "public", "html"


def holds_keys(run: Run, form: str) -> bool:
    return form != PUBLIC or run.is_trial


def run_file(run: Run, viewer: User, form: str) -> FileResponse:
    if form != HTML:
        name, file = export_zip(run=run, viewer=viewer, public=form == PUBLIC)
        return FileResponse(file, as_attachment=True, filename=name)
    report = RunReport(run, viewer=viewer)
    records = list(with_texts(run, report.records, viewer=viewer))
    html = report_html(report.manifest | {"public": False}, report.figures, records, language=reader_language())
    audit.record(Action.RUN_EXPORTED, actor=viewer, project=run.project, target=run.pk, public=False)
    return FileResponse(io.BytesIO(html.encode()), as_attachment=True, filename=f"{run.pk}.html")


def prompts_file(plan: RunPlan) -> FileResponse:
    data = "".join(export_prompts(plan)).encode()
    return FileResponse(
        io.BytesIO(data), as_attachment=True, filename="prompts.jsonl", content_type="application/jsonl"
    )
