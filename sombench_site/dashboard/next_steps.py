"""What the lead might do next, in the order of a study: fill the bank, keep review going, check it, release."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.enums import Status
from releases.models import ReleaseItem
from review.enums import Purpose
from sombench_site.dashboard.summary import Advice, Dashboard

# With fewer results than this, figures on quality say little, and there is too little to make catch items from.
ENOUGH_RESULTS = 30


def next_steps(dashboard: Dashboard) -> list[Advice]:
    if not dashboard.funnel["candidates"]:
        text = _("The bank is empty. Import a file of items, or write the first one.")
        return [Advice("import", text, _("Import"), dashboard.url("import"))]
    # Whether one is still open, for each purpose that the project has ever had an exercise of.
    exercises: dict[str, bool] = {}
    for purpose, closed_at in dashboard.project.exercises.values_list("purpose", "closed_at"):
        exercises[purpose] = exercises.get(purpose, False) or closed_at is None
    return [
        *_review_steps(dashboard),
        *_calibration_steps(dashboard, exercises),
        *_release_steps(dashboard, exercises),
        *_quality_steps(dashboard, exercises),
        *_coverage_steps(dashboard),
    ]


def _review_steps(dashboard: Dashboard) -> Iterator[Advice]:
    if dashboard.team_warning and dashboard.funnel["pending"]:
        text = _("Invite more people, or review can't be finished.")
        yield Advice("invite", text, _("Build the team"), dashboard.url("team"))
    if count := dashboard.statuses[Status.NEEDS_REVISION]:
        text = _("Items that need revision: %(to_repair)s.") % {"to_repair": count}
        yield Advice("repair", text, _("Items to repair"), dashboard.url("bank", status=Status.NEEDS_REVISION))
    if count := dashboard.statuses[Status.DRAFT]:
        text = _("Drafts that nobody reviews until you send them: %(count)d.") % {"count": count}
        yield Advice("send_drafts", text, _("See the drafts"), dashboard.url("bank", status=Status.DRAFT))


def _calibration_steps(dashboard: Dashboard, exercises: dict[str, bool]) -> Iterator[Advice]:
    url = dashboard.url("calibrations")
    if exercises.get(Purpose.CALIBRATION):
        text = _("A calibration is open. When everyone has taken it, go through the debrief together.")
        yield Advice("debrief", text, _("Calibration"), url)
    elif Purpose.CALIBRATION not in exercises and dashboard.statuses[Status.IN_REVIEW]:
        text = _("The team has had no calibration. Have everyone judge the same few scenarios, and compare.")
        yield Advice("calibrate", text, _("Calibration"), url)


def _release_steps(dashboard: Dashboard, exercises: dict[str, bool]) -> Iterator[Advice]:
    verified = dashboard.funnel["verified"]
    nearly_done = verified >= ENOUGH_RESULTS and dashboard.remaining <= verified / 4
    if exercises.get(Purpose.AUDIT):
        text = _("An audit sample is open. See how far it has come before you release.")
        yield Advice("follow_audit", text, _("Audit samples"), dashboard.url("audits"))
    elif Purpose.AUDIT not in exercises and nearly_done:
        text = _("Most of the review is done. Audit a random sample, to learn how many errors are left.")
        yield Advice("audit", text, _("Audit samples"), dashboard.url("audits"))
    if verified and not dashboard.remaining and _some_are_unreleased(dashboard):
        text = _("Nothing is left in review, and there are verified items that no release holds.")
        yield Advice("freeze", text, _("Freeze a release"), dashboard.url("new-release"))


def _some_are_unreleased(dashboard: Dashboard) -> bool:
    released = ReleaseItem.objects.filter(revision=OuterRef("current"))
    return dashboard.project.items.filter(~Exists(released), status=Status.VERIFIED).exists()


def _quality_steps(dashboard: Dashboard, exercises: dict[str, bool]) -> Iterator[Advice]:
    funnel = dashboard.funnel
    if not dashboard.statuses[Status.IN_REVIEW] or funnel["verified"] + funnel["discarded"] < ENOUGH_RESULTS:
        return
    if Purpose.CATCH not in exercises:
        text = _("Two careless reviewers agree perfectly. Mix in catch items, and see who notices.")
        yield Advice("add_catches", text, _("Catch items"), dashboard.url("catches"))
    text = _("While review goes on, look for work that is implausibly fast or often wrong.")
    yield Advice("check_reviewers", text, _("Reviewers"), dashboard.url("reviewers"))


def _coverage_steps(dashboard: Dashboard) -> Iterator[Advice]:
    coverage = dashboard.coverage
    if coverage.empty and not coverage.verified_only:
        text = _("Empty cells in the coverage grid: %(count)d.") % {"count": coverage.empty}
        yield Advice("fill_cells", text, _("Plan to fill them"), dashboard.url("generate"))
