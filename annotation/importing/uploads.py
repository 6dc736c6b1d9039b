"""An import in the browser: the files are kept, checked as often as their uploader likes, imported and removed."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.importing.files import MAX_FILE_BYTES, RowError, SourceFile, over_limit
from annotation.importing.importer import ImportReport, import_files
from annotation.importing.options import Options, for_a_page
from annotation.importing.preview import preview_of
from annotation.models import Upload, UploadPiece
from jobs.control import start_job
from jobs.enums import JobState, Kind
from jobs.errors import Stopped
from jobs.models import Job, Unit
from sombench_core.errors import Conflict, Invalid, Refusal
from sombench_core.ids import new_id
from sombench_core.text import storable

KEPT_FOR = timedelta(hours=24)
# A larger upload is read by a worker. Workbooks and Parquet files are compressed, so their size counts several times.
LARGE_BYTES, _COMPRESSION = 8 << 20, 6
_PIECE_BYTES = 2 << 20


def remove(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).update(removed=True, preview={})
    upload.pieces.all().delete()


def remove_old_uploads() -> None:
    for upload in Upload.objects.filter(removed=False, created_at__lt=timezone.now() - KEPT_FOR).only("pk"):
        remove(upload)


def keep(*, member: Member, sources: Sequence[SourceFile]) -> Upload:
    for source in sources:
        if len(source.data) > MAX_FILE_BYTES:
            raise Invalid({"uploads": f"{source.name}: {over_limit('bytes')}"})
    files = [[source.name, len(source.data)] for source in sources]
    upload = Upload.objects.create(id=new_id("up"), project=member.project, user=member.user, files=files)
    for number, source in enumerate(sources):
        for start in range(0, len(source.data), _PIECE_BYTES):
            UploadPiece.objects.create(upload=upload, file=number, data=source.data[start : start + _PIECE_BYTES])
    return upload


def _sources(upload: Upload) -> list[SourceFile]:
    sources = []
    for number, (name, size) in enumerate(upload.files):
        data = b"".join(upload.pieces.filter(file=number).order_by("pk").values_list("data", flat=True))
        if len(data) != size:
            raise Conflict(_("These files are no longer kept. Upload them again."))
        sources.append(SourceFile(name, data))
    return sources


def _is_large(upload: Upload) -> bool:
    packed = (".xlsx", ".xlsm", ".parquet")
    return (
        sum(size * (_COMPRESSION if name.lower().endswith(packed) else 1) for name, size in upload.files) > LARGE_BYTES
    )


def is_busy(upload: Upload) -> bool:
    return upload.job is not None and upload.job.state == JobState.RUNNING and not upload.imported


class _StalePreview(Exception):
    """The bank has changed, so that the import would now make a change that its preview didn't show."""


def _changes(preview: dict[str, Any]) -> list[tuple[Any, ...]]:
    return [(edit["line"], edit["revision"], edit.get("meta")) for edit in preview.get("edits", [])]


def _check_or_import(upload: Upload, options: Options, job_id: str | None = None, notices: Sequence[str] = ()) -> None:
    # This filter stops a second click, or a job that another has replaced, from overwriting the result.
    open_upload = Upload.objects.filter(pk=upload.pk, imported=False, removed=False, job=job_id)

    def progress(done: int, found: int) -> None:
        if not Job.objects.filter(pk=job_id, state=JobState.RUNNING).exists():
            raise Stopped
        if not open_upload.update(rows_read=done, rows_found=found):
            raise Conflict(_("These files are no longer kept. Upload them again."))

    def save(report: ImportReport) -> None:
        imported = not options.dry_run and not report.refused
        preview = preview_of(report) | ({"sample": [], "edits": []} if imported else {})
        preview["warnings"] = [*notices, *report.warnings]
        open_upload.update(preview=storable(preview), imported=imported)

    def save_if_previewed(report: ImportReport) -> None:
        changes, shown = _changes(storable(preview_of(report))), _changes(upload.preview)
        if report.updated > upload.preview.get("updated", 0) or any(change not in shown for change in changes):
            raise _StalePreview
        save(report)

    try:
        sources = _sources(upload)
        with for_a_page():
            report = import_files(
                project=upload.project,
                actor=upload.user,
                sources=sources,
                options=options,
                progress=progress if job_id else None,
                also=save_if_previewed,
            )
        save(report)
    except _StalePreview:
        notice = _("The bank has changed since the preview, so nothing was imported. Look at the changes again.")
        _check_or_import(upload, replace(options, dry_run=True), job_id, [notice])
    except Refusal as refusal:
        fault = asdict(RowError(upload.files[0][0], 0, "", refusal.wording))
        open_upload.update(preview=storable({**upload.preview, "refused": True, "invalid": 1, "problems": [fault]}))
    UploadPiece.objects.filter(upload=upload, upload__imported=True).delete()


def run(upload: Upload, options: Options) -> None:
    """Check the files, or import them. The result is in the upload's `preview`, at once or when its job ends."""
    if upload.imported or upload.removed or is_busy(upload):
        return
    chosen = storable({name: value for name, value in asdict(options).items() if name != "dry_run"})
    row = Upload.objects.filter(pk=upload.pk)
    if not _is_large(upload):
        row.update(options=chosen)
        _check_or_import(upload, options)
        return

    def attach(job: Job) -> None:
        row.update(options=chosen, job=job, rows_read=0, rows_found=0)

    start_job(
        project=upload.project,
        actor=upload.user,
        kind=Kind.IMPORT,
        handler=f"{__name__}.work_unit",
        params={"upload": upload.pk, "dry_run": options.dry_run, "language": translation.get_language()},
        units=[("", {})],
        width=1,
        token_budget=None,
        also=attach,
    )


def work_unit(unit: Unit) -> dict[str, Any]:
    params = unit.job.params
    upload = Upload.objects.select_related("project", "user").get(pk=params["upload"])
    if upload.job_id == unit.job_id and not upload.imported and not upload.removed:
        # The problems are for one person to read, in the language in which they asked.
        with translation.override(params["language"]):
            _check_or_import(upload, Options(**upload.options, dry_run=params["dry_run"]), unit.job_id)
    return {}
