"""A project's runs, and a release's leaderboard."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.access import member_of
from accounts.models import Role
from evaluation.asking.reading import READER_VERSION
from evaluation.reports.board_tables import BoardTables
from evaluation.reports.doubtful_items import left_out
from evaluation.reports.labels import protocol_words
from evaluation.reports.leaderboard import leaderboard
from evaluation.runs.listing import run_records, runs_of
from jobs.enums import JobState
from jobs.progress import progress_of
from releases.exporting import find_release
from sombench_core.table_responses import tables_page
from sombench_core.views import paginate


@require_GET
def run_list(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    page = paginate(request, runs_of(member.project).order_by("-job__number"))
    records = run_records(list(page))
    running = next((run.job for run in page if run.job.state == JobState.RUNNING), None)
    context = {
        "member": member,
        "page": page,
        "rows": [(run.job, record) for run, record in zip(page, records, strict=True)],
        "live": running and progress_of(running),
        "versions": member.project.releases.filter(item_set__isnull=False)
        .order_by("-created_at")
        .values_list("version", flat=True),
    }
    return render(request, "evaluation/runs.html", context)


@require_GET
def leaderboard_page(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    release = find_release(member.project, version)
    omitted = left_out(release, request.GET.get("without"))
    found = leaderboard(release, omitted.ids)
    boards = [
        {
            "protocol": list(protocol_words(board["protocol"], judged=bool(board["judges"]))),
            "judges": board["judges"],
            "earlier_reader": board["reader"] < READER_VERSION,
            "hash": board["protocol_hash"][:8],
            "tables": BoardTables(board, found["names"], omitted.choice).all(),
        }
        for board in found["boards"]
    ]
    tables = [table for board in boards for table in board["tables"]]
    context = {"member": member, "release": found["release"], "boards": boards, "left_out": omitted}
    return tables_page(request, "evaluation/leaderboard.html", tables, **context)
