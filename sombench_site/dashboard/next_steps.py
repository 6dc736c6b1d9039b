"""What the lead might do next, in the order of a study: fill the bank, keep review going, check it, release."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.enums import Status
from releases.models import ReleaseItem
from review.enums import Purpose
from sombench_site.dashboard.advice import Advice
from sombench_site.dashboard.status import ProjectStatus

# With fewer results than this, figures on quality say little, and there is too little to make catch items from.
ENOUGH_RESULTS = 30


def next_steps(standing: ProjectStatus) -> list[Advice]:
    if not standing.funnel["candidates"]:
        text = _("The bank is empty. Import a file of items, or write the first one.")
        return [Advice("import", text, _("Import"), standing.url("import"))]
    # Whether one is still open, for each purpose that the project has ever had an exercise of.
    exercises: dict[str, bool] = {}
    for purpose, closed_at in standing.project.exercises.values_list("purpose", "closed_at"):
        exercises[purpose] = exercises.get(purpose, False) or closed_at is None
    return [
        *_keep_going(standing),
        *_calibrate(standing, exercises),
        *_finish(standing, exercises),
        *_check(standing, exercises),
        *_fill(standing),
    ]


def _keep_going(standing: ProjectStatus) -> Iterator[Advice]:
    if standing.team_warning and standing.funnel["pending"]:
        text = _("Invite more people, or review can't be finished.")
        yield Advice("invite", text, _("Build the team"), standing.url("team"))
    if count := standing.statuses[Status.NEEDS_REVISION]:
        text = _("Items that need revision: %(to_repair)s.") % {"to_repair": count}
        yield Advice("repair", text, _("Items to repair"), standing.url("bank", status=Status.NEEDS_REVISION))
    if count := standing.statuses[Status.DRAFT]:
        text = _("Drafts that nobody reviews until you send them: %(count)d.") % {"count": count}
        yield Advice("send_drafts", text, _("See the drafts"), standing.url("bank", status=Status.DRAFT))


def _calibrate(standing: ProjectStatus, exercises: dict[str, bool]) -> Iterator[Advice]:
    url = standing.url("calibrations")
    if exercises.get(Purpose.CALIBRATION):
        text = _("A calibration is open. When everyone has taken it, go through the debrief together.")
        yield Advice("debrief", text, _("Calibration"), url)
    elif Purpose.CALIBRATION not in exercises and standing.statuses[Status.IN_REVIEW]:
        text = _("The team has had no calibration. Have everyone judge the same few scenarios, and compare.")
        yield Advice("calibrate", text, _("Calibration"), url)


def _finish(standing: ProjectStatus, exercises: dict[str, bool]) -> Iterator[Advice]:
    verified = standing.funnel["verified"]
    nearly_done = verified >= ENOUGH_RESULTS and standing.remaining <= verified / 4
    if exercises.get(Purpose.AUDIT):
        text = _("An audit sample is open. See how far it has come before you release.")
        yield Advice("follow_audit", text, _("Audit samples"), standing.url("audits"))
    elif Purpose.AUDIT not in exercises and nearly_done:
        text = _("Most of the review is done. Audit a random sample, to learn how many errors are left.")
        yield Advice("audit", text, _("Audit samples"), standing.url("audits"))
    if verified and not standing.remaining and _some_are_unreleased(standing):
        text = _("Nothing is left in review, and there are verified items that no release holds.")
        yield Advice("freeze", text, _("Freeze a release"), standing.url("new-release"))


def _some_are_unreleased(standing: ProjectStatus) -> bool:
    released = ReleaseItem.objects.filter(revision=OuterRef("current"))
    return standing.project.items.filter(~Exists(released), status=Status.VERIFIED).exists()


def _check(standing: ProjectStatus, exercises: dict[str, bool]) -> Iterator[Advice]:
    funnel = standing.funnel
    if not standing.statuses[Status.IN_REVIEW] or funnel["verified"] + funnel["discarded"] < ENOUGH_RESULTS:
        return
    if Purpose.CATCH not in exercises:
        text = _("Two careless reviewers agree perfectly. Mix in catch items, and see who notices.")
        yield Advice("add_catches", text, _("Catch items"), standing.url("catches"))
    text = _("While review goes on, look for work that is implausibly fast or often wrong.")
    yield Advice("check_reviewers", text, _("Reviewers"), standing.url("reviewers"))


def _fill(standing: ProjectStatus) -> Iterator[Advice]:
    coverage = standing.coverage
    if coverage.empty and not coverage.verified_only:
        text = _("Empty cells in the coverage grid: %(count)d.") % {"count": coverage.empty}
        yield Advice("fill_cells", text, _("Plan to fill them"), standing.url("generate"))
