"""Links that work once, such as password links and invitations. Only the hash of a link's secret is stored."""

from datetime import timedelta
from typing import Any, TypeVar

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import OneTimeLink
from sombench_core.errors import NotFound
from sombench_core.ids import hash_secret, new_secret

Link = TypeVar("Link", bound=OneTimeLink)

LIFETIME = timedelta(days=7)
_USED_OR_EXPIRED = _(
    "This link has been used or has expired. If it was you who used it, you no longer need it: go to the home "
    "page. Otherwise ask for a new one."
)


def make_link(model: type[OneTimeLink], **fields: Any) -> str:
    """Returns the link's secret."""
    secret, secret_hash = new_secret()
    model._default_manager.create(secret_hash=secret_hash, expires_at=timezone.now() + LIFETIME, **fields)
    return secret


def find_link(model: type[Link], secret: str) -> Link:
    link = model._default_manager.filter(model.usable(), secret_hash=hash_secret(secret)).first()
    if link is None:
        raise NotFound(str(_USED_OR_EXPIRED))
    return link


def spend_link(link: OneTimeLink) -> None:
    # Conditional, so that of two people who hold one link only the first gets in.
    if not type(link)._default_manager.filter(link.usable(), pk=link.pk).update(spent_at=timezone.now()):
        raise NotFound(str(_USED_OR_EXPIRED))
