"""Accounts and their passwords."""

import re

from axes.utils import reset as forget_failed_logins
from django.contrib.auth.password_validation import MinimumLengthValidator, validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.access import names_like
from accounts.enums import Action
from accounts.known_browsers import known_name
from accounts.links import make_link, spend_link
from accounts.models import OPERATOR, PasswordLink, User
from sombench_core.errors import Invalid


class MinimumLength(MinimumLengthValidator):
    def get_error_message(self) -> str:
        # Django 5.2 has no Chinese for its own message.
        return _("At least 8 characters, and not only digits.")


def new_user(*, name: str, password: str | None = None, admin: bool = False, scripted: bool = False) -> User:
    """A checked user, not yet saved. Hashing a password is slow, so it happens here, before any transaction."""
    name = User.normalize_username(name.strip())
    if not re.fullmatch(r"\w[\w.@+-]{0,59}", name):
        raise Invalid({"username": _("Use up to 60 letters, Chinese characters, digits or . @ + - _, with no spaces.")})
    if name.lower() == OPERATOR or names_like(name):
        raise Invalid({"username": _("This name is taken.")})
    user = User(username=name, is_admin=admin, is_scripted=scripted)
    if password is not None:
        _check_password(password, user)
    user.set_password(password)
    return user


def save_user(user: User, *, actor: User | None) -> User:
    try:
        with transaction.atomic():
            user.save()
            audit.record(
                Action.USER_CREATED,
                actor=actor,
                project=None,
                target=user.username,
                admin=user.is_admin,
                scripted=user.is_scripted,
            )
    except IntegrityError:
        raise Invalid({"username": _("This name is taken.")}) from None
    return user


def _check_password(password: str, user: User) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid({"password": " ".join(error.messages)}) from None


def _end_password_links(user: User) -> None:
    PasswordLink.objects.filter(user=user, spent_at=None).update(spent_at=timezone.now())


@transaction.atomic
def make_password_link(*, user: User, actor: User | None) -> str:
    """Returns the link's secret. Earlier links for the user stop working."""
    _end_password_links(user)
    audit.record(Action.PASSWORD_LINK, actor=actor, project=None, target=user.username)
    return make_link(PasswordLink, user=user)


def set_password(*, user: User, password: str, link: PasswordLink | None = None) -> None:
    _check_password(password, user)
    user.set_password(password)
    with transaction.atomic():
        if link:
            spend_link(link)
        # Or whoever holds a link made earlier could replace this password.
        _end_password_links(user)
        user.save(update_fields=["password"])
        audit.record(Action.PASSWORD_SET, actor=user, project=None, target=user.username)
    for name in (user.username, known_name(user.username)):
        forget_failed_logins(username=name)
