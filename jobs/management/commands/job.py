from typing import Any

from django.core.management.base import CommandParser
from django.utils.module_loading import import_string

from accounts.access import acting_lead, project_named
from jobs import control, foreground, hooks
from jobs.access import job_named
from jobs.enums import JobState
from jobs.models import Job
from jobs.progress import failed_units, failure_record, progress_of, progress_of_all
from sombench_core import commands
from sombench_core.large_numbers import count_argument
from sombench_core.text import printable


class Command(commands.Command):
    help = "List a project's jobs, or show, resume, retry or cancel one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.subcommand(actions, "list", "a project's jobs").add_argument("slug", metavar="SLUG")
        show = self.subcommand(actions, "show", "a job's progress, spending and failures")
        resume = self.subcommand(actions, "resume", "work a job that hasn't finished to its end")
        retry = self.subcommand(actions, "retry", "send the failed units back, and work the job to its end")
        cancel = self.subcommand(actions, "cancel", "stop a job; what is done is kept")
        for command in (show, resume, retry, cancel):
            command.add_argument("job_id", metavar="ID")
        for command in (resume, retry, cancel):
            commands.add_as_flag(command)
        for command in (resume, retry):
            command.add_argument(
                "--token-budget", type=count_argument, metavar="N", help="a new total for the whole job"
            )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            self.list_jobs(options["slug"])
            return
        job = job_named(options["job_id"])
        actor = acting_lead(job.project, options.get("as_user"))
        if action == "cancel":
            control.cancel(job=job, actor=actor)
        for note in hooks.note_texts(job):
            self.warn(printable(note, 1000))
        if action in ("show", "cancel"):
            self.show(job)
            return
        if action == "retry":
            control.retry_failed(job=job, actor=actor, token_budget=options["token_budget"], wake=False)
        elif job.state != JobState.DONE:
            control.resume(job=job, actor=actor, token_budget=options["token_budget"], wake=False)
        summary = foreground.work_to_the_end(self, job)
        # What the command that started the job would have done at its end.
        if afterwards := job.params.get("afterwards"):
            summary |= import_string(afterwards)(self, job, actor)
        foreground.report(self, summary)

    def list_jobs(self, slug: str) -> None:
        jobs = progress_of_all(list(project_named(slug).jobs.select_related("created_by").order_by("number")))
        lines = [
            f"{each.job.pk}  {each.job.kind:<10}{each.job.state:<11}{each.ended}/{each.total} units, "
            f"{each.units['failed']} failed, {each.job.tokens:,} tokens"
            for each in jobs
        ]
        self.result({"jobs": [each.record() for each in jobs]}, "\n".join(lines) or "This project has no jobs.")

    def show(self, job: Job) -> None:
        progress = progress_of(job)
        failed = [failure_record(unit, blind=False) for unit in failed_units(job)]
        lines = [printable("{number:>5}  {label}: {cause}  {detail}".format(**each), 500).rstrip() for each in failed]
        text = "\n".join([foreground.describe(progress), *lines, foreground.what_next(progress)])
        self.result({**progress.record(), "failed_units": failed}, text.rstrip())
