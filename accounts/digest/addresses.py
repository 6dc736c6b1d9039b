"""Adding, changing and removing the addresses that get a digest."""

from typing import Any

from django.db import transaction
from django.db.models import IntegerChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts import audit, encryption
from accounts.digest.services import check_address
from accounts.enums import Action
from accounts.models import DigestAddress, User
from sombench_core.errors import Invalid

MOST_ADDRESSES = 10


class Interval(IntegerChoices):
    HOURLY = 1, gettext_lazy("At most once an hour")
    FOUR_HOURLY = 4, gettext_lazy("At most every four hours")
    DAILY = 24, gettext_lazy("At most once a day")
    WEEKLY = 168, gettext_lazy("At most once a week")


def add_address(*, address: str, hours: int, language: str, actor: User) -> DigestAddress:
    url, service, hint = check_address(address)
    encrypted = encryption.encrypt(url)
    with transaction.atomic():
        known = [encryption.decrypt(each) for each in DigestAddress.objects.values_list("encrypted", flat=True)]
        if url in known:
            raise Invalid({"address": _("This address gets the digest already.")})
        if len(known) >= MOST_ADDRESSES:
            message = _("The digest goes to at most %(most)d addresses. Remove one first.")
            raise Invalid({"address": message % {"most": MOST_ADDRESSES}})
        row = DigestAddress.objects.create(
            service=service, encrypted=encrypted, hint=hint, hours=hours, language=language
        )
        _record(row, actor, added=True)
    return row


@transaction.atomic
def change_address(*, address: DigestAddress, hours: int, language: str, actor: User) -> None:
    changed = {
        name: new for name, new in {"hours": hours, "language": language}.items() if getattr(address, name) != new
    }
    if changed and DigestAddress.objects.filter(pk=address.pk).update(**changed):
        _record(address, actor, changed=list(changed))


@transaction.atomic
def remove_address(*, address: DigestAddress, actor: User) -> None:
    if DigestAddress.objects.filter(pk=address.pk).delete()[0]:
        _record(address, actor, retired=True)


def _record(address: DigestAddress, actor: User, **detail: Any) -> None:
    audit.record(Action.DIGEST_SAVED, actor=actor, project=None, target=str(address), **detail)
