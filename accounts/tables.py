"""How a person is shown in a table."""

from django.utils.translation import gettext as _

from accounts.models import User
from sombench_core.tables import Word


def name_cell(user: User, *tags: str) -> Word:
    scripted = [_("Scripted")] if user.is_scripted else []
    return Word(user.username, tags=[*scripted, *tags])
