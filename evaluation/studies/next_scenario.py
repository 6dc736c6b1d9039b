"""Which scenario a participant gets next. Nothing here looks at a key, so the order hints at none."""

import random
from datetime import timedelta

from django.db.models import Count, Q
from django.utils import timezone

from evaluation.models import Participant, Sheet
from sombench_core.ids import new_id

# After this, someone is taken to have left, and their scenarios are given to others too.
_AWAY = timedelta(hours=1)


def _times_given(participant: Participant) -> dict[str, int]:
    """By scenario, in the participant's population: the answers that count, or are about to."""
    peers = participant.study.participants.filter(population=participant.population, excluded="")
    present = Q(participant__in=peers.filter(finished=False, sheets__shown_at__gt=timezone.now() - _AWAY))
    kept = Q(participant__finished=True) if participant.study.design["finished_only"] else Q(answers__isnull=False)
    sheets = Sheet.objects.filter(present | kept, participant__in=peers)
    return dict(sheets.values_list("scenario").annotate(Count("pk")))


def give_next_scenario(participant: Participant) -> None:
    """Gives the least answered scenario of a family that they haven't had. The caller holds the study's lock."""
    had = set(participant.sheets.values_list("family", flat=True))
    families = {item["scenario"]: item["family_id"] for item in participant.study.items if item["family_id"] not in had}
    given = _times_given(participant)
    scenario = min(families, key=lambda pk: (given.get(pk, 0), random.random()))
    participant.sheets.create(
        id=new_id("sh"), number=len(had) + 1, scenario=scenario, family=families[scenario], shown_at=timezone.now()
    )
