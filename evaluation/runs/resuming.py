"""Resuming a run whose endpoint was corrected. It takes the change, unless it has replies from the old settings."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import F
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import User
from evaluation.models import Run
from evaluation.runs import endpoint_changes, item_sets
from evaluation.runs.protocol import ModelSettings
from evaluation.runs.starting import protocol_hash
from evaluation.runs.withdrawing import check_not_withdrawn
from jobs.enums import UnitState
from jobs.hooks import ResumeNote
from jobs.models import Job


class Correction(NamedTuple):
    judge: int | None  # its place among the judges; None for the model
    old: ModelSettings
    new: ModelSettings
    applies: bool  # the run has no reply that was made with `old`


def _corrections(run: Run) -> Iterator[Correction]:
    params = run.job.params
    for judge, stored in [(None, params["model"]), *enumerate(params["judges"])]:
        if stored and (new := endpoint_changes.as_corrected(old := ModelSettings(**stored), run)) != old:
            has_replies = endpoint_changes.has_answers(run) if judge is None else endpoint_changes.has_marks(run, judge)
            yield Correction(judge, old, new, not has_replies)


def _note(run: Run, correction: Correction) -> ResumeNote:
    said = endpoint_changes.change_in_words(correction.old, correction.new)
    if correction.applies:
        text = _("No reply rests on the old settings, so the run goes on with the new.")
        return ResumeNote(f"{said} {text}")
    if correction.judge is None:
        text = _("Replies rest on the old settings, so this run keeps them. To use the new, start a new run.")
        return ResumeNote(
            f"{said} {text}", f"{reverse('new-run', args=[run.project.slug])}?like={run.pk}", _("Start runs")
        )
    text = _("Marks rest on the old settings, so this run keeps them. To use the new, judge again, as a new run.")
    return ResumeNote(f"{said} {text}", reverse("rejudge", args=[run.pk]), _("Judge again"))


def _run_of(job: Job) -> Run:
    run = Run.objects.select_related("project").get(job=job)
    run.job = job
    return run


def _has_work(job: Job) -> bool:
    return job.units.exclude(state=UnitState.DONE).exists()


def resume_notes(job: Job) -> list[ResumeNote]:
    if not _has_work(job):
        return []
    run = _run_of(job)
    if run.withdrawn_at:
        return [ResumeNote(_("This run is withdrawn. Restore it first."), reverse("run", args=[run.pk]), _("Report"))]
    return [_note(run, correction) for correction in _corrections(run)]


def _apply(run: Run, correction: Correction, actor: User | None) -> None:
    params, manifest, (judge, old, new, _applies) = run.job.params, run.manifest, correction
    run.corrections += 1
    if judge is None:
        params["model"], manifest["model"] = vars(new), manifest["model"] | new.record()
    else:
        params["judges"][judge], manifest["judges"][judge] = vars(new), new.record()
    params.setdefault("corrected", {})[
        endpoint_changes.ANSWER if judge is None else endpoint_changes.judge_role(judge)
    ] = run.corrections
    detail = {"model": new.model, "changed": endpoint_changes.changed_settings(old, new)}
    audit.record(Action.RUN_CORRECTED, actor=actor, project=run.project, target=run.pk, **detail)


def before_resume(job: Job, actor: User | None) -> None:
    run = _run_of(job)
    check_not_withdrawn(run)
    if not any(each.applies for each in _corrections(run)):
        return
    # Calls in flight have the old settings. Their units are taken back, so that they can store no result.
    job.units.filter(state=UnitState.RUNNING).update(state=UnitState.WAITING, holder="", leased_until=None)
    # Checked again, since a reply may have been stored just before that.
    if _has_work(job) and (found := [each for each in _corrections(run) if each.applies]):
        for correction in found:
            _apply(run, correction, actor)
        items = item_sets.asked(run.item_set.items, run.manifest["protocol"])
        run.protocol_hash = protocol_hash(run.manifest, items.values(), run.rubrics)
        run.save(update_fields=["manifest", "protocol_hash", "corrections"])
        job.save(update_fields=["params"])
        # A failure under the old settings says nothing of the new.
        failed = job.units.filter(state=UnitState.FAILED)
        failed.update(state=UnitState.WAITING, retries=F("retries") + 1, crashes=0, cause="", detail="")
