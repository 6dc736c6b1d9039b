"""Evaluation's fixed words."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class AnswerOutcome(models.TextChoices):
    """Unreadable, refused and cut-off replies are wrong, and counted apart. An unscored answer is in no accuracy."""

    CORRECT = "correct", pgettext_lazy("answer", "Right")
    WRONG = "wrong", pgettext_lazy("answer", "Wrong")
    UNREADABLE = "unreadable", pgettext_lazy("answer", "Unreadable")
    REFUSED = "refused", pgettext_lazy("answer", "Refused")
    CUT_OFF = "cut_off", pgettext_lazy("answer", "Cut off")
    UNSCORED = "unscored", pgettext_lazy("answer", "Unscored")


class Style(models.TextChoices):
    DIRECT = "direct", _("Answer directly")
    STEPS = "steps", _("Reason step by step")


class Split(models.TextChoices):
    TEST = "test", _("Test split")
    DEV = "dev", _("Dev split")


class Involvement(models.TextChoices):
    """What a model had to do with the items that it is scored on."""

    WROTE = "wrote", _("Wrote items")
    HARDENED = "hardened", _("Items were hardened on it")
    JUDGED = "judged", _("Judged answers")
