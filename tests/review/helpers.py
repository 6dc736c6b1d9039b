"""Small steps that several of these test files take."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import Member
from annotation.flags.raising import new_flag, raise_flags
from annotation.models import Item
from review.models import Assignment, Outcome
from tests.support import rows

OTHER_STORY = "小周以为会议改到了周五，其实没有人通知过他。"


def stored(seat):
    return Assignment.objects.get(pk=seat["id"])


def items_of(seat):
    """The ids of the seat's items, even while it is still at the story."""
    return {revision.rpartition(".")[0] for revision in stored(seat).revision_ids}


def family(cast):
    """Two items on two scenarios of one family. The queue offers the first one first."""
    original, variant = cast.load(rows.single(family_id="f"), rows.single(story=f"后来，{rows.STORY}", family_id="f"))
    bulk(cast, original, "priority", priority=1)
    return original, variant


def bulk(cast, item, action, **values):
    response = cast.lead.post("projects/som/items/bulk", action=action, filter={"q": item.pk}, **values)
    assert response.json() == {"changed": 1}


def open_key(person, item):
    assert "answer" in person.get(f"items/{item.pk}", keys=True).json()


def skip(person, seat):
    return person.step(seat, "skip", reason="不熟悉这个话题。")


def last_active(person, *, hours_ago):
    Member.objects.filter(pk=person.member.pk).update(active_at=timezone.now() - timedelta(hours=hours_ago))


def counted(item):
    """The names of those whose reviews the item's latest outcome rests on."""
    reviews = Outcome.objects.filter(revision__item=item).latest("pk").review_ids
    return set(Assignment.objects.filter(answers__in=reviews).values_list("member__user__username", flat=True))


def flag(item, reason, kind="wrong_key", screening=None):
    """A model's flag on the item's current revision."""
    current_id = Item.objects.get(pk=item.pk).current_id
    raise_flags([new_flag(current_id, kind, "model", reason=reason, screening=screening)])
