"""The questions that every item type answers. The defaults suit a type with lettered options."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase as LETTERS
from typing import ClassVar

from django.utils.translation import gettext as _

from sombench_core.errors import Invalid
from sombench_core.text import clean_list, clean_text


class TypeRules:
    code: str
    someval_code: str
    key_field = "answer"  # the field of an item that holds its key
    has_options = True  # an answer is letters; without options it is text
    is_judged = False  # code can't score an answer: a person or the judges compare it with the reference
    allows_several = False  # more than one option may be chosen
    reacts_to_each_option = False  # as a turn of an episode. Else one reaction follows any answer
    fixed_options: ClassVar[Mapping[str, list[str]]] = {}  # by language. They are never shuffled or rewritten
    is_yes_no = False  # the options mean yes, no and cannot tell, in that order
    cannot_tell = ""  # the letter of the option which says that the story leaves it open
    public_fields = ("type", "question", "options")  # all that someone who solves the item may see

    @property
    def has_own_options(self) -> bool:
        """Its author writes them."""
        return self.has_options and not self.fixed_options

    def clean_options(self, options: list[str], language: str) -> list[str]:
        if "" in options:
            raise Invalid({"options": _("Option %(letter)s is empty.") % {"letter": LETTERS[options.index("")]}})
        if len(options) < 2:
            raise Invalid({"options": _("Give at least two options.")})
        return options

    def clean_key(self, value: object, option_count: int) -> list[str]:
        """An item's `answer` field."""
        return list(self.clean_answer(value, "answer", option_count))

    def clean_answer(self, value: object, field: str, option_count: int) -> list[str] | str:
        """A person's answer. The messages depend on nothing that a blind reviewer may not know."""
        letters = sorted({clean_text(letter, field).upper() for letter in clean_list(value, field)})
        allowed = list(LETTERS[:option_count])
        for letter in letters:
            if letter not in allowed:
                message = _("“%(letter)s” isn't one of the options A–%(last)s.")
                raise Invalid({field: message % {"letter": letter[:40], "last": allowed[-1]}})
        if not self.allows_several and len(letters) != 1:
            raise Invalid({field: _("Choose exactly one option.")})
        if not letters:
            raise Invalid({field: _("Choose at least one option.")})
        return letters

    def matches(self, answer: Sequence[str], key: Sequence[str]) -> bool | None:
        """Of a clean answer and key. None if the type is judged."""
        return answer == key

    def chance(self, option_count: int) -> float:
        """How often a guess is right."""
        return 1 / option_count
