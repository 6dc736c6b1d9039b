from django.urls import path

from evaluation import api
from evaluation.judge_checks import urls as judge_checks
from evaluation.pages import lists, reports, starting, suspects, withdrawing
from evaluation.studies import urls as studies

pages = [
    *studies.pages,
    *judge_checks.pages,
    path("p/<slug:slug>/runs", lists.run_list, name="runs"),
    path("p/<slug:slug>/runs/new", starting.start_page, {"kind": "endpoints"}, name="new-run"),
    path("p/<slug:slug>/runs/from-manifest", starting.start_page, {"kind": "manifest"}, name="run-from-manifest"),
    path("p/<slug:slug>/runs/offline", starting.start_page, {"kind": "offline"}, name="offline-run"),
    path("p/<slug:slug>/releases/<str:version>/leaderboard", lists.leaderboard_page, name="leaderboard"),
    path("p/<slug:slug>/releases/<str:version>/suspects", suspects.suspects_page, name="suspects"),
    path("runs/<slug:run_id>", reports.report_page, name="run"),
    path("runs/<slug:run_id>/answers", reports.answers_page, name="run-answers"),
    path("runs/<slug:run_id>/diagnosis", reports.diagnosis_page, name="run-diagnosis"),
    path("runs/<slug:run_id>/download", reports.download, name="run-download"),
    path("runs/<slug:run_id>/rejudge", starting.follow_up_page, {"kind": "rejudge"}, name="rejudge"),
    path("runs/<slug:run_id>/retry-cut-off", starting.follow_up_page, {"kind": "retry"}, name="retry-cut-off"),
    path("runs/<slug:run_id>/withdraw", withdrawing.withdraw_page, name="withdraw-run"),
    path("runs/<slug:run_id>/restore", withdrawing.restore, name="restore-run"),
]

api_routes = [
    *studies.api_routes,
    *judge_checks.api_routes,
    path("projects/<slug:slug>/runs", api.runs, name="api-runs"),
    path("projects/<slug:slug>/run-prompts", api.prompts, name="api-run-prompts"),
    path("projects/<slug:slug>/releases/<str:version>/leaderboard", api.release_leaderboard, name="api-leaderboard"),
    path("projects/<slug:slug>/releases/<str:version>/suspects", api.suspects, name="api-suspects"),
    path("runs/<slug:run_id>", api.run_detail, name="api-run"),
    path("runs/<slug:run_id>/answers", api.answers, name="api-run-answers"),
    path("runs/<slug:run_id>/diagnosis", api.diagnosis, name="api-run-diagnosis"),
    path("runs/<slug:run_id>/download", api.download, name="api-run-download"),
    path("runs/<slug:run_id>/rejudge", api.rejudge, name="api-rejudge"),
    path("runs/<slug:run_id>/retry-cut-off", api.retry_cut_off, name="api-retry-cut-off"),
    path("runs/<slug:run_id>/withdraw", api.withdraw, name="api-withdraw-run"),
    path("runs/<slug:run_id>/restore", api.restore, name="api-restore-run"),
]
