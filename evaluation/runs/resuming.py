"""Resuming a run whose endpoint was corrected. It takes the change, unless it has replies from the old settings."""

from collections.abc import Iterator

from django.db.models import F
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import User
from evaluation.models import Run
from evaluation.runs.endpoint_changes import CalledModel, change_in_words, changed_settings, judges_of, model_of
from evaluation.runs.starting import protocol_hash
from evaluation.runs.withdrawing import check_not_withdrawn
from jobs.enums import UnitState
from jobs.hooks import ResumeNote
from jobs.models import Job


def _changed(run: Run) -> Iterator[CalledModel]:
    return (each for each in (model_of(run), *judges_of(run)) if each and each.corrected != each.settings)


def _note(run: Run, called: CalledModel) -> ResumeNote:
    said = change_in_words(called.settings, called.corrected)
    if not called.has_replies():
        text = _("No reply rests on the old settings, so the run goes on with the new.")
        return ResumeNote(f"{said} {text}")
    if called.judge is None:
        text = _("Replies rest on the old settings, so this run keeps them. To use the new, start a new run.")
        start_page = reverse("new-run", args=[run.job.project.slug])
        return ResumeNote(f"{said} {text}", f"{start_page}?like={run.pk}", _("Start runs"))
    text = _("Marks rest on the old settings, so this run keeps them. To use the new, judge again, as a new run.")
    return ResumeNote(f"{said} {text}", reverse("rejudge", args=[run.pk]), _("Judge again"))


def _has_work(job: Job) -> bool:
    return job.units.exclude(state=UnitState.DONE).exists()


def resume_notes(job: Job) -> list[ResumeNote]:
    if not _has_work(job):
        return []
    run = job.run
    if run.withdrawn_at:
        return [ResumeNote(_("This run is withdrawn. Restore it first."), reverse("run", args=[run.pk]), _("Report"))]
    return [_note(run, each) for each in _changed(run)]


def _correct(run: Run, called: CalledModel, actor: User | None) -> None:
    params, manifest, new = run.job.params, run.manifest, called.corrected
    run.corrections += 1
    if called.judge is None:
        params["model"], manifest["model"] = vars(new), manifest["model"] | new.record()
    else:
        params["judges"][called.judge], manifest["judges"][called.judge] = vars(new), new.record()
    params.setdefault("corrected", {})[called.role] = run.corrections
    detail = {"model": new.model, "changed": changed_settings(called.settings, new)}
    audit.record(Action.RUN_CORRECTED, actor=actor, project=run.job.project, target=run.pk, **detail)


def before_resume(job: Job, actor: User | None) -> None:
    run = job.run
    check_not_withdrawn(run)
    if all(each.has_replies() for each in _changed(run)):
        return
    # Calls in flight have the old settings. Their units are taken back, so that they can store no result.
    job.units.filter(state=UnitState.RUNNING).update(state=UnitState.WAITING, holder="", leased_until=None)
    # Checked again, since a reply may have been stored just before that.
    if _has_work(job) and (found := [each for each in _changed(run) if not each.has_replies()]):
        for each in found:
            _correct(run, each, actor)
        run.protocol_hash = protocol_hash(run)
        run.save(update_fields=["manifest", "protocol_hash", "corrections"])
        job.save(update_fields=["params"])
        # A failure under the old settings says nothing of the new.
        failed = job.units.filter(state=UnitState.FAILED)
        failed.update(state=UnitState.WAITING, retries=F("retries") + 1, crashes=0, cause="", detail="")
