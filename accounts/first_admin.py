"""The link that makes a new site's first admin. Every server prints its own, and the first account ends them all."""

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import users
from accounts.links import find_link, make_link
from accounts.models import FirstAdminLink, User
from sombench_core.db import lock_rows
from sombench_core.errors import NotFound


def new_link() -> str | None:
    """Its secret, or None if the site has an account."""
    return None if User.objects.exists() else make_link(FirstAdminLink)


def check_link(secret: str) -> None:
    if User.objects.exists():
        raise NotFound(_("This site has an account already, so this link no longer works. Log in from the home page."))
    try:
        find_link(FirstAdminLink, secret)
    except NotFound:
        raise NotFound(_("This link is incomplete or has expired. Start the server again for a new one.")) from None


def create(*, secret: str, name: str, password: str) -> User:
    user = users.new_user(name=name, password=password, admin=True)
    with transaction.atomic():
        # All of them, since two people may hold different links. The second then finds the first's account.
        lock_rows(FirstAdminLink, *FirstAdminLink.objects.values_list("pk", flat=True))
        check_link(secret)
        FirstAdminLink.objects.all().delete()
        return users.save_user(user, actor=user)
