from django.contrib.auth import password_validation
from django.utils.translation import gettext as _


class MinimumLength(password_validation.MinimumLengthValidator):
    def get_error_message(self) -> str:
        # Django 5.2 has no Chinese for its own message.
        return _("At least 8 characters, and not only digits.")
