from django.urls import path

from accounts.enums import Role
from review.api import bulk as bulk_api
from review.api import discussion as discussion_api
from review.api import exercises as exercises_api
from review.api import figures as figures_api
from review.api import guidelines as guidelines_api
from review.api import queue as queue_api
from review.api import repair as repair_api
from review.api import voiding as voiding_api
from review.api import workbench as workbench_api
from review.views import (
    bulk,
    corrections,
    discussion,
    exercises,
    figures,
    guidelines,
    queue,
    repair,
    revision,
    voiding,
    workbench,
)

pages = [
    path("p/<slug:slug>/reviews/next", workbench.next_round, {"role": Role.REVIEWER}, name="next-reviewer"),
    path("p/<slug:slug>/adjudications/next", workbench.next_round, {"role": Role.ADJUDICATOR}, name="next-adjudicator"),
    path("p/<slug:slug>/items/bulk", bulk.bulk, name="bulk"),
    path("p/<slug:slug>/team/<int:member_id>/void", voiding.void, name="void"),
    path("p/<slug:slug>/calibrations", exercises.calibrations_page, name="calibrations"),
    path("p/<slug:slug>/calibrations/new", exercises.new_calibration, name="new-calibration"),
    path("p/<slug:slug>/calibrations/<slug:calibration_id>", exercises.debrief_page, name="calibration"),
    path("p/<slug:slug>/catches", exercises.catches_page, name="catches"),
    path("p/<slug:slug>/catches/rate", exercises.catch_rate, name="catch-rate"),
    path("p/<slug:slug>/catches/<slug:catch_id>/withdraw", exercises.withdraw_catch, name="withdraw-catch"),
    path("p/<slug:slug>/audits", exercises.audits_page, name="audits"),
    path("p/<slug:slug>/audits/<slug:audit_id>", exercises.sample_page, name="audit-sample"),
    path("p/<slug:slug>/agreement", figures.quality_page, {"tab": "agreement"}, name="agreement"),
    path("p/<slug:slug>/reviewers", figures.quality_page, {"tab": "reviewers"}, name="reviewers"),
    path("p/<slug:slug>/problems", figures.quality_page, {"tab": "problems"}, name="problems"),
    path("p/<slug:slug>/flag-accuracy", figures.quality_page, {"tab": "flag_accuracy"}, name="flag-accuracy"),
    path("p/<slug:slug>/reviews/export", figures.export_reviews, name="export-reviews"),
    path("p/<slug:slug>/queue", queue.queue, name="queue"),
    path("assignments/<slug:assignment_id>", workbench.assignment_page, name="assignment"),
    path("assignments/<slug:assignment_id>/scenario-check", workbench.scenario_check, name="scenario-check"),
    path("assignments/<slug:assignment_id>/answers", workbench.answers, name="answers"),
    path("assignments/<slug:assignment_id>/turns", workbench.turns, name="turns"),
    path("assignments/<slug:assignment_id>/verdicts", workbench.verdicts, name="verdicts"),
    path("assignments/<slug:assignment_id>/skip", workbench.skip, name="skip"),
    path("assignments/<slug:assignment_id>/corrections", corrections.correction_page, name="corrections"),
    path("assignments/<slug:assignment_id>/questions", discussion.questions_page, name="questions"),
    path("threads/<slug:thread_id>", discussion.thread_page, name="thread"),
    path("items/<slug:item_id>/discussion", discussion.discussion_page, name="discussion"),
    path("assignments/<slug:assignment_id>/draft", workbench.draft, name="draft"),
    path("p/<slug:slug>/my-work", workbench.my_work, name="my-work"),
    path("p/<slug:slug>/guidelines", guidelines.guidelines_page, name="guidelines"),
    path("p/<slug:slug>/guidelines/edit", guidelines.edit_page, name="edit-guidelines"),
    path("items/<slug:item_id>/edit", repair.edit, name="edit"),
    path("items/<slug:item_id>/edit-scenario", repair.edit, {"whole": True}, name="edit-scenario"),
    path("items/<slug:item_id>/hand-back", repair.hand_back, name="hand-back"),
    path("items/<slug:item_id>/revisions/<int:number>", revision.revision, name="revision"),
    path("items/<slug:item_id>/stale-variants", revision.stale_variants, name="stale-variants"),
]

api_routes = [
    path("projects/<slug:slug>/reviews/next", workbench_api.next_review, name="api-next-reviewer"),
    path("projects/<slug:slug>/adjudications/next", workbench_api.next_adjudication, name="api-next-adjudicator"),
    path("projects/<slug:slug>/items/bulk", bulk_api.bulk, name="api-bulk"),
    path("projects/<slug:slug>/members/<int:member_id>/void", voiding_api.void, name="api-void"),
    path("projects/<slug:slug>/calibrations", exercises_api.calibration_list, name="api-calibrations"),
    path(
        "projects/<slug:slug>/calibrations/<slug:calibration_id>",
        exercises_api.calibration_detail,
        name="api-calibration",
    ),
    path("projects/<slug:slug>/catches", exercises_api.catch_pool, name="api-catches"),
    path(
        "projects/<slug:slug>/catches/<slug:catch_id>/withdraw", exercises_api.withdraw_catch, name="api-withdraw-catch"
    ),
    path("projects/<slug:slug>/audits", exercises_api.audit_samples, name="api-audits"),
    path("projects/<slug:slug>/audits/<slug:audit_id>", exercises_api.audit_sample, name="api-audit-sample"),
    path("projects/<slug:slug>/audits/<slug:audit_id>/close", exercises_api.close_audit, name="api-close-audit"),
    path("projects/<slug:slug>/audits/<slug:audit_id>/reopen", exercises_api.reopen_flagged, name="api-reopen-flagged"),
    path("projects/<slug:slug>/agreement", figures_api.agreement, name="api-agreement"),
    path("projects/<slug:slug>/reviewers", figures_api.reviewers, name="api-reviewers"),
    path("projects/<slug:slug>/problems", figures_api.problems, name="api-problems"),
    path("projects/<slug:slug>/flag-accuracy", figures_api.flag_accuracy, name="api-flag-accuracy"),
    path("projects/<slug:slug>/reviews/export", figures_api.export_reviews, name="api-export-reviews"),
    path("projects/<slug:slug>/status", figures_api.status, name="api-status"),
    path("projects/<slug:slug>/queue", queue_api.queue, name="api-queue"),
    path("assignments/<slug:assignment_id>", workbench_api.assignment_detail, name="api-assignment"),
    path("assignments/<slug:assignment_id>/scenario-check", workbench_api.scenario_check, name="api-scenario-check"),
    path("assignments/<slug:assignment_id>/answers", workbench_api.answers, name="api-answers"),
    path("assignments/<slug:assignment_id>/turns", workbench_api.turns, name="api-turns"),
    path("assignments/<slug:assignment_id>/verdicts", workbench_api.verdicts, name="api-verdicts"),
    path("assignments/<slug:assignment_id>/corrections", workbench_api.corrections, name="api-corrections"),
    path("assignments/<slug:assignment_id>/questions", discussion_api.questions, name="api-questions"),
    path("threads/<slug:thread_id>", discussion_api.thread, name="api-thread"),
    path("items/<slug:item_id>/discussion", discussion_api.discussion, name="api-discussion"),
    path("assignments/<slug:assignment_id>/skip", workbench_api.skip, name="api-skip"),
    path("projects/<slug:slug>/my-work", workbench_api.my_progress, name="api-my-work"),
    path("projects/<slug:slug>/guidelines", guidelines_api.in_force, name="api-guidelines"),
    path("projects/<slug:slug>/guidelines/versions", guidelines_api.versions, name="api-guidelines-versions"),
    path("items/<slug:item_id>/revisions", repair_api.revisions, name="api-revisions"),
    path("items/<slug:item_id>/proposals", repair_api.proposals, name="api-proposals"),
    path("items/<slug:item_id>/proposals/take", repair_api.take_proposals, name="api-take-proposals"),
    path("items/<slug:item_id>/hand-back", repair_api.hand_back, name="api-hand-back"),
    path("items/<slug:item_id>/scenario", repair_api.scenario, name="api-item-scenario"),
]
