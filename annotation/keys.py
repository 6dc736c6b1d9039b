"""How keys reach a person: the warning first, then a call that stores the sight before it returns the keys."""

from collections.abc import Container, Sequence

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Member, User
from annotation import exposure, unrecorded  # not their functions, which others could then import from here
from annotation.enums import Via
from annotation.models import Exposure, Item
from annotation.records import Record
from sombench_core.errors import Invalid


def reveal(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> list[Record]:
    """The revisions' records with their keys, in the order asked."""
    exposure.record_exposure(viewer=viewer, revision_ids=revision_ids, via=via)
    return unrecorded.unrecorded_records(revision_ids)


def reveal_matches(*, viewer: User, items: QuerySet[Item], via: Via) -> list[str]:
    """The current revisions' ids, of items chosen by part of their key: being on the list gives that part away."""
    sights = Exposure.objects.filter(user=viewer, revision=OuterRef("current"))
    seen = dict(items.annotate(seen=Exists(sights)).values_list("current_id", "seen"))
    exposure.record_exposure(viewer=viewer, revision_ids=[each for each in seen if not seen[each]], via=via)
    return list(seen)


def accept_warning(viewer: User, revision_ids: Sequence[str]) -> None:
    """The person was warned on a page, and chose to open these keys. They count as seen from now on."""
    exposure.record_exposure(viewer=viewer, revision_ids=revision_ids, via=Via.PAGE)


def check_consent(member: Member, keys: bool | None) -> None:
    """The API's warning, for a reply that can't leave the keys out: someone who takes seats must ask for them."""
    if member.takes_seats and not keys:
        raise Invalid(
            {"keys": _("You take seats in this project, and this reply holds keys. Send keys=true to get it.")}
        )


def check_ticked(member: Member, posted: Container[str]) -> None:
    """The same for a download from a page, whose form has a box named `keys`."""
    if member.takes_seats and "keys" not in posted:
        raise Invalid({"keys": _("You take seats in this project, and this file holds keys. Tick the box to get it.")})


def has_seen(viewer: User, revision_ids: Sequence[str]) -> bool:
    return Exposure.objects.filter(user=viewer, revision_id__in=revision_ids).count() == len(set(revision_ids))
