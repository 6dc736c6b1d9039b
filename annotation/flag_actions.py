"""What a lead does about flags. It touches only the flags and revisions that they were shown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts import audit, inbox
from accounts.enums import Action
from accounts.models import Member, Project
from annotation.changeset import Changeset
from annotation.content import clean_choice
from annotation.editing import plan_sending_back
from annotation.enums import Change, FlagKind, FlagSource, Status
from annotation.flags.dismissing import dismiss_flags
from annotation.flags.raising import new_flag, open_flags, raise_flags
from annotation.flags.withholding import withheld_items
from annotation.models import Family, Item
from annotation.status import SetStatus, change_status
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of
from sombench_core.text import clean_note

ACTIONS = ("dismiss", "reopen", "repair")
MOST_SHOWN = 1000
# By the id of the revision that was shown, the ids of the flags that were shown with it.
Shown = Mapping[str, set[str]]


class Skip(models.TextChoices):
    UNKNOWN = "unknown", gettext_lazy("it isn’t in this project’s bank")
    CHANGED = "changed", gettext_lazy("it has changed since you saw it")
    DISCARDED = "discarded", gettext_lazy("it is discarded")
    CLOSED = "closed", gettext_lazy("its flags are already closed")
    OWN_ROUND = "own_round", gettext_lazy("your own verdict on it is still to come")
    DRAFT = "draft", gettext_lazy("it is still a draft")
    IN_REVIEW = "in_review", gettext_lazy("it is still being reviewed")
    NEEDS_REVISION = "needs_revision", gettext_lazy("it already waits for a repair")

    def told(self, count: int) -> str:
        return _("Items passed over: %(count)d. For each, %(reason)s.") % {"count": count, "reason": self.label}


_SKIPPED_IN: dict[str, dict[str, Skip]] = {
    "dismiss": {},
    "reopen": {Status.DRAFT: Skip.DRAFT, Status.IN_REVIEW: Skip.IN_REVIEW, Status.IN_ADJUDICATION: Skip.IN_REVIEW},
    "repair": {Status.DRAFT: Skip.DRAFT, Status.NEEDS_REVISION: Skip.NEEDS_REVISION},
}


@dataclass
class Selection:
    items: list[Item] = field(default_factory=list)
    flag_ids: dict[str, list[str]] = field(default_factory=dict)  # by item, those shown that are still open
    passed_over: dict[str, Skip] = field(default_factory=dict)  # by item


def shown_of(entries: Iterable[tuple[str, Iterable[str]]]) -> Shown:
    """From (revision id, flag ids) pairs, in which a revision may repeat."""
    shown: dict[str, set[str]] = defaultdict(set)
    for revision_id, flag_ids in entries:
        shown[revision_id].update(flag_ids)
    if not shown:
        raise Invalid({"items": _("Choose at least one flagged item.")})
    if len(shown) > MOST_SHOWN:
        raise Invalid({"items": _("Choose at most %(most)d items at a time.") % {"most": MOST_SHOWN}})
    return dict(shown)


def sort_out(member: Member, shown: Shown, skipped_in: Mapping[str, Skip] | None = None) -> Selection:
    """Which of the items are still as they were shown, and why the others aren't."""
    bank = member.project.items.select_related("current__paradigm", "scenario__current")
    items, withheld = bank.in_bulk(map(owner_of, shown)), withheld_items(member)
    still_open = set(open_flags().filter(item__in=items).values_list("item_id", "pk"))
    by_status = {Status.DISCARDED: Skip.DISCARDED, **(skipped_in or {})}
    result = Selection()
    for revision_id, flag_ids in shown.items():
        item_id = owner_of(revision_id)
        left = sorted(pk for pk in flag_ids if (item_id, pk) in still_open)
        if (item := items.get(item_id)) is None:
            result.passed_over[item_id] = Skip.UNKNOWN
        elif item.current_id != revision_id:
            result.passed_over[item_id] = Skip.CHANGED
        elif item.status in by_status:
            result.passed_over[item_id] = by_status[item.status]
        elif item_id in withheld:
            result.passed_over[item_id] = Skip.OWN_ROUND
        elif not left:
            result.passed_over[item_id] = Skip.CLOSED
        else:
            result.items.append(item)
            result.flag_ids[item_id] = left
    return result


def _reopen(member: Member, items: list[Item], note: str) -> None:
    changes = Changeset(project=member.project, author=member.user, note=note)
    for item in items:
        plan_sending_back(changes, item, Change.REOPENED)
    changes.store()


def _send_for_repair(member: Member, items: list[Item], note: str) -> None:
    change_status([SetStatus(Status.NEEDS_REVISION, item.current_id) for item in items])
    project, user = member.project, member.user
    if items:
        inbox.tell_of_repairs(project.pk, but=[member.pk])
    if note:
        # As a flag it reaches the editor and the writer of a draft, and no reviewer.
        doubt = partial(new_flag, kind=FlagKind.LEAD_DOUBT, source=FlagSource.PERSON, reason=note, author=user)
        raise_flags([doubt(item.current_id) for item in items])
    Insert([audit.event(Action.ITEM_TO_REPAIR, actor=user, project=project, target=item.pk) for item in items]).run()


def act_on_flags(*, member: Member, shown: Shown, action: str, note: str = "") -> Selection:
    """Reopening and sending for repair leave the flags open, for the adjudicator or the editor to see."""
    clean_choice(action, "action", ACTIONS, required=True)
    note = clean_note(note, required=action != "repair")
    with transaction.atomic():
        lock_rows(Project, member.project_id)
        lock_rows(Family, *member.project.items.filter(pk__in=map(owner_of, shown)).values_list("family_id", flat=True))
        found = sort_out(member, shown, _SKIPPED_IN[action])
        if not found.items:
            return found
        if action == "dismiss":
            flag_ids = [pk for each in found.flag_ids.values() for pk in each]
            dismiss_flags(member=member, flags=open_flags().filter(pk__in=flag_ids), note=note)
        elif action == "reopen":
            _reopen(member, found.items, note)
        else:
            _send_for_repair(member, found.items, note)
    return found
