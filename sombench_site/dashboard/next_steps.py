"""What the lead might do next, in the order of a study: fill the bank, keep review going, check it, release."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.flags.raising import open_flags
from releases.models import ReleaseItem
from review.enums import Purpose
from sombench_site.dashboard.summary import Advice, Dashboard

# With fewer results than this, figures on quality say little, and there is too little to make catch items from.
ENOUGH_RESULTS = 30


def next_steps(dashboard: Dashboard) -> Iterator[Advice]:
    if not dashboard.funnel["candidates"]:
        text = _("The bank is empty. Import a file of items, or write the first one.")
        yield Advice("import", text, _("Import"), dashboard.url("import"))
        return
    exercises = list(dashboard.project.exercises.values_list("purpose", "closed_at"))
    ever_held = {purpose for purpose, _closed_at in exercises}
    still_open = {purpose for purpose, closed_at in exercises if closed_at is None}
    verified, in_review = dashboard.funnel["verified"], dashboard.statuses[Status.IN_REVIEW]

    if dashboard.team_warning and dashboard.funnel["pending"]:
        text = _("Invite more people, or review can't be finished.")
        yield Advice("invite", text, _("Build the team"), dashboard.url("team"))
    if count := dashboard.project.items.filter(status=Status.VERIFIED, pk__in=open_flags().values("item")).count():
        text = _("Verified items with an open flag: %(count)d. Settle them before you release.") % {"count": count}
        yield Advice("flagged", text, _("See the flags"), dashboard.url("flags", status=Status.VERIFIED))
    if count := dashboard.statuses[Status.NEEDS_REVISION]:
        text = _("Items that need revision: %(to_repair)s.") % {"to_repair": count}
        yield Advice("repair", text, _("Items to repair"), dashboard.url("bank", status=Status.NEEDS_REVISION))
    if count := dashboard.statuses[Status.DRAFT]:
        text = _("Drafts that nobody reviews until you send them: %(count)d.") % {"count": count}
        yield Advice("send_drafts", text, _("See the drafts"), dashboard.url("bank", status=Status.DRAFT))

    if Purpose.CALIBRATION in still_open:
        text = _("A calibration is open. When everyone has taken it, go through the debrief together.")
        yield Advice("debrief", text, _("Calibration"), dashboard.url("calibrations"))
    elif Purpose.CALIBRATION not in ever_held and in_review:
        text = _("The team has had no calibration. Have everyone judge the same few scenarios, and compare.")
        yield Advice("calibrate", text, _("Calibration"), dashboard.url("calibrations"))

    nearly_done = verified >= ENOUGH_RESULTS and dashboard.remaining <= verified / 4
    if Purpose.AUDIT in still_open:
        text = _("An audit sample is open. See how far it has come before you release.")
        yield Advice("follow_audit", text, _("Audit samples"), dashboard.url("audits"))
    elif Purpose.AUDIT not in ever_held and nearly_done:
        text = _("Most of the review is done. Audit a random sample, to learn how many errors are left.")
        yield Advice("audit", text, _("Audit samples"), dashboard.url("audits"))

    released = Exists(ReleaseItem.objects.filter(revision=OuterRef("current")))
    unreleased = dashboard.project.items.filter(~released, status=Status.VERIFIED)
    if verified and not dashboard.remaining and unreleased.exists():
        text = _("Nothing is left in review, and there are verified items that no release holds.")
        yield Advice("freeze", text, _("Freeze a release"), dashboard.url("new-release"))

    if in_review and verified + dashboard.funnel["discarded"] >= ENOUGH_RESULTS:
        if Purpose.CATCH not in ever_held:
            text = _("Two careless reviewers agree perfectly. Mix in catch items, and see who notices.")
            yield Advice("add_catches", text, _("Catch items"), dashboard.url("catches"))
        text = _("While review goes on, look for work that is implausibly fast or often wrong.")
        yield Advice("check_reviewers", text, _("Reviewers"), dashboard.url("reviewers"))

    if dashboard.coverage.empty and not dashboard.coverage.verified_only:
        text = _("Empty cells in the coverage grid: %(count)d.") % {"count": dashboard.coverage.empty}
        yield Advice("fill_cells", text, _("Plan to fill them"), dashboard.url("generate"))
