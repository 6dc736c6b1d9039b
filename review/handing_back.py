"""An editor's answer that an item needs no change. It goes to review again, as a new revision with the same content."""

from django.utils.translation import gettext as _

from accounts.enums import Role
from accounts.models import Member, User
from annotation.access import may_open
from annotation.changeset import Changeset
from annotation.editing import check_base, plan_sending_back
from annotation.enums import Change, Status, Via
from annotation.models import Item
from review.disputes.rulings import revisions_with_same_content
from review.enums import SEATS
from review.reviewers_left import reviewers_left
from sombench_core.errors import Conflict, NotFound
from sombench_core.text import clean_note


def _to_keep_away(editor: Member, item: Item) -> dict[User, Via]:
    """The reviewers who know this very key, and how they came by it. Nobody, if the team can't do without them."""
    team = editor.project.members
    sights = item.exposures.filter(
        revision__in=revisions_with_same_content(item.current), user__in=team.filter(is_reviewer=True).values("user")
    )
    knowing = {each.user: Via(each.via) for each in sights.select_related("user").order_by("-at") if each.user}
    authors = item.exposures.filter(via=Via.WROTE).values_list("user", flat=True)
    barred = {editor.user_id, *authors, *(user.pk for user in knowing)}
    adjudicators = set(team.filter(is_adjudicator=True, paused=False).values_list("user", flat=True)) - barred
    new = reviewers_left(editor, item).new
    if not any(len(new - {each}) >= SEATS[Role.REVIEWER] for each in adjudicators):
        return {}
    return knowing


def hand_back(*, member: Member, item: Item, base: int, note: str) -> None:
    # An editor who lost a race is told so, though the item has left their list.
    if not may_open(member, item) and base >= item.current.number:
        raise NotFound
    check_base(item, base)
    if item.status != Status.NEEDS_REVISION:
        raise Conflict(_("Only an item that needs revision can be handed back."))
    changes = Changeset(project=member.project, author=member.user, note=clean_note(note, required=True))
    knowing = _to_keep_away(member, item)
    plan_sending_back(changes, item, Change.HANDED_BACK)
    # The key is the one that they saw, and nobody gets a seat on a revision whose key they have seen.
    for user, via in knowing.items():
        changes.add_sight(user, [item], via)
    changes.store()
