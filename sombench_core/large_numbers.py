"""Large whole numbers as people type them, and as the pages print them: 100,000."""

import re
import unicodedata
from argparse import ArgumentTypeError
from typing import Any

from django import forms

# In threes, or in fours as Chinese counts. Anything else, such as 1,5, is more likely a slip or a decimal.
_GROUPED = re.compile(r"[1-9]\d{0,2}([, ]\d{3})+|[1-9]\d{0,3}([, ]\d{4})+")


def plain_digits(text: str) -> str:
    """Removes full-width forms and group separators. Text that isn't a number doesn't become one."""
    narrow = unicodedata.normalize("NFKC", text).strip()
    # That also turns 10⁵ into 105.
    if any(each.isdigit() and not each.isdecimal() for each in text):
        return text
    return re.sub("[, ]", "", narrow) if _GROUPED.fullmatch(narrow) else narrow


class CountField(forms.IntegerField):
    # A browser's number box drops or refuses a comma before the server sees it.
    widget = forms.TextInput({"inputmode": "numeric"})

    def to_python(self, value: Any) -> int | None:
        if isinstance(value, str):
            value = plain_digits(value)
            # Django would read 100.000 as a hundred.
            if value.endswith(".000"):
                raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return super().to_python(value)


def count_argument(text: str) -> int:
    """The `type` of a command's flag."""
    try:
        return int(plain_digits(text))
    except ValueError:
        raise ArgumentTypeError("give a whole number, such as 100000 or 100,000") from None
