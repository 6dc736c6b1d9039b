from django.db import models
from django.utils.translation import gettext_lazy as _


class Fate(models.TextChoices):
    ACCEPTED = "accepted", _("Entered the bank")
    REJECTED = "rejected", _("Rejected by the checks")
    NOT_SELECTED = "not_selected", _("Not selected")
    DRAFT_REPAIR = "draft_repair", _("Draft repair")
    DECLINED = "declined", _("Declined by the writer")
