"""Who became an author of a revision that someone else saved, because it holds the text that they proposed."""

from django.db.models import F, QuerySet

from annotation.enums import Via
from annotation.models import Exposure


def proposers() -> QuerySet[Exposure]:
    """Authorship is an exposure, so whatever keeps an author from a seat keeps these people from it too."""
    wrote = Exposure.objects.filter(via=Via.WROTE, revision__author__isnull=False)
    return wrote.exclude(user=F("revision__author")).order_by("pk")
