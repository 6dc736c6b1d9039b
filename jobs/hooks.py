"""What a handler's module may define beside the handler, for a job that is to go on."""

from importlib import import_module
from typing import Any, NamedTuple

from accounts.models import User
from jobs.models import Job


class ResumeNote(NamedTuple):
    """Something to know before resuming, and perhaps a page to go to instead."""

    text: str
    href: str = ""
    label: str = ""


def _hook(job: Job, name: str) -> Any:
    return getattr(import_module(job.handler.rpartition(".")[0]), name, None)


def resume_notes(job: Job) -> list[ResumeNote]:
    hook = _hook(job, "resume_notes")
    return hook(job) if hook else []


def note_texts(job: Job) -> list[str]:
    """Ask before the job is resumed: a note about a change is gone once the change is made."""
    return [note.text for note in resume_notes(job)]


def before_resume(job: Job, actor: User | None) -> None:
    """Runs under the job's lock. It may refuse, or change what the job works with."""
    if hook := _hook(job, "before_resume"):
        hook(job, actor)
