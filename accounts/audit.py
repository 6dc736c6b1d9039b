"""The audit log. Leads who also review can read it, so an event's detail never holds a key."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from accounts.models import AuditEvent, Project, User


class Action(models.TextChoices):
    USER_CREATED = "user.created", _("Account created")
    PASSWORD_LINK = "user.password_link", _("Password link made")
    PASSWORD_SET = "user.password_set", _("Password set")
    TOKEN_CREATED = "token.created", _("API token made")
    TOKEN_REVOKED = "token.revoked", _("API token revoked")
    PROJECT_CREATED = "project.created", _("Project created")
    SETTINGS_CHANGED = "project.settings", _("Settings changed")
    INVITED = "invitation.created", _("Invitation made")
    INVITATION_REVOKED = "invitation.revoked", _("Invitation revoked")
    JOINED = "member.joined", _("Member joined")
    MEMBER_CHANGED = "member.changed", _("Member changed")
    IMPORTED = "bank.imported", _("Items imported")
    EXPORTED = "bank.exported", _("Items exported")
    ITEM_WRITTEN = "item.written", _("Item written")
    ITEM_REVISED = "item.revised", _("Item revised")
    ITEM_SENT = "item.sent", _("Sent to review")
    ITEM_DISCARDED = "item.discarded", _("Discarded by a lead")
    ITEM_RESTORED = "item.restored", _("Discard undone")
    ITEM_REOPENED = "item.reopened", _("Reopened")
    ITEM_HELD = "item.held", _("Put on hold")
    ITEM_UNHELD = "item.unheld", _("Taken off hold")
    ITEM_PRIORITY = "item.priority", _("Priority set")
    ITEM_META = "item.meta", _("Extra fields changed")
    TAXONOMY_EDITED = "taxonomy.edited", _("Taxonomy edited")
    TAXONOMY_SIGNED = "taxonomy.signed", _("Paradigm signed off")
    TAXONOMY_IMPORTED = "taxonomy.imported", _("Taxonomy imported")
    ENDPOINT_SAVED = "endpoint.saved", _("Endpoint saved")
    JOB_STARTED = "job.started", _("Job started")
    JOB_CANCELLED = "job.cancelled", _("Job cancelled")
    JOB_RESUMED = "job.resumed", _("Job resumed")
    PROMPT_EDITED = "prompt.edited", _("Prompt edited")
    GUIDELINES_EDITED = "guidelines.edited", _("Guidelines edited")
    CALIBRATION_OPENED = "calibration.opened", _("Calibration opened")
    CALIBRATION_CHANGED = "calibration.changed", _("Calibration changed")
    AUDIT_OPENED = "audit.opened", _("Audit sample drawn")
    AUDIT_CLOSED = "audit.closed", _("Audit sample closed")
    CATCHES_CHANGED = "catches.changed", _("Catch items changed")
    VOIDED = "member.voided", _("Work voided")
    REVIEWS_EXPORTED = "reviews.exported", _("Reviews exported")
    JUDGE_CHECK_OPENED = "judge_check.opened", _("Check of the judges opened")
    JUDGE_CHECK_CLOSED = "judge_check.closed", _("Check of the judges closed")
    DISPUTED = "dispute.entered", _("Released item disputed")
    DISPUTE_RULED = "dispute.ruled", _("Dispute decided")
    PROMPTS_EXPORTED = "prompts.exported", _("Prompts exported")
    RUN_EXPORTED = "run.exported", _("Run exported")
    RUN_CORRECTED = "run.corrected", _("Run took an endpoint’s corrected settings")
    RUN_WITHDRAWN = "run.withdrawn", _("Run withdrawn")
    RUN_RESTORED = "run.restored", _("Run restored")
    STUDY_OPENED = "study.opened", _("Study opened")
    STUDY_CLOSED = "study.closed", _("Study closed")
    STUDY_LINK = "study.link", _("Study link made")
    STUDY_LINK_REVOKED = "study.link_revoked", _("Study link revoked")
    ANSWERS_IMPORTED = "study.imported", _("Participants imported")
    PARTICIPANT_ERASED = "study.erased", _("Participant erased on request")
    FROZEN = "release.frozen", _("Release frozen")
    RELEASE_EXPORTED = "release.exported", _("Release exported")
    RELEASE_SIGNED = "release.signed", _("Earlier release signed")
    DISCLOSED = "release.disclosed", _("Item disclosed")


def event(
    action: Action, *, actor: User | None, project: Project | None, target: str = "", **detail: Any
) -> AuditEvent:
    return AuditEvent(action=action, actor=actor, project=project, target=target, detail=detail)


def record(action: Action, *, actor: User | None, project: Project | None, target: str = "", **detail: Any) -> None:
    event(action, actor=actor, project=project, target=target, **detail).save()
