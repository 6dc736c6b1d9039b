"""How far a study has come, for its lead. These are head counts: they tell nothing of what anyone answered."""

import math
from collections import Counter
from typing import Any

from django.db.models import Count

from annotation.records import Record
from evaluation.enums import Exclusion
from evaluation.models import Sheet, Study, StudyLink
from evaluation.studies.small_groups import SMALLEST_GROUP


def study_record(study: Study) -> Record:
    return {
        "id": study.pk,
        "name": study.name,
        "release": study.release.version,
        "simulated": study.simulated,
        "consent": study.consent,
        "populations": study.populations,
        **study.design,
        "items": len(study.items),
        "scenarios": len({item["scenario"] for item in study.items}),
        "created_at": study.created_at,
        "closed_at": study.closed_at,
    }


def link_record(link: StudyLink) -> Record:
    return {name: getattr(link, name) for name in ("id", "cap", "joined", "expires_at", "revoked")}


def head_counts(study: Study) -> dict[str, int]:
    """How many aren't counted, by the first rule that they broke. A total would give away a small population's size."""
    counts = dict.fromkeys(Exclusion.values, 0)
    for excluded, finished, count in study.participants.values_list("excluded", "finished").annotate(Count("pk")):
        if excluded or (study.design["finished_only"] and not finished):
            counts[excluded or Exclusion.UNFINISHED.value] += count
    return counts | {"withdrawn": study.withdrawals}


def progress(study: Study) -> list[dict[str, Any]]:
    counted = study.participants.filter(excluded="", **({"finished": True} if study.design["finished_only"] else {}))
    people = dict(counted.values_list("population").annotate(Count("pk")))
    sheets = Sheet.objects.filter(participant__in=counted, answers__isnull=False)
    given = {
        (row[0], row[1]): row[2]
        for row in sheets.values_list("participant__population", "scenario").annotate(Count("pk"))
    }
    families, rows = {item["scenario"]: item["family_id"] for item in study.items}, []
    for place, label in enumerate(study.populations):
        lacking: Counter[str] = Counter()
        short = {pk: max(0, study.design["target"] - given.get((place, pk), 0)) for pk in families}
        for pk, count in short.items():
            lacking[families[pk]] += count
        # One person takes only so many scenarios, and one of each family.
        needed = max(math.ceil(lacking.total() / study.design["scenarios_each"]), *lacking.values())
        shown = people.get(place, 0) >= SMALLEST_GROUP
        rows.append(
            {
                "population": label,
                "participants": people[place] if shown else None,
                "scenarios_at_target": sum(not count for count in short.values()) if shown else None,
                "participants_needed": needed if shown or place not in people else None,
            }
        )
    return rows


def completion_codes(study: Study) -> list[str]:
    """In alphabetical order and with nothing beside them, since a lead may learn whose a code is."""
    return sorted(study.participants.exclude(code="").values_list("code", flat=True))
