"""How far a study has come, for its lead. These are head counts: they tell nothing of what anyone answered."""

import math
from collections import Counter
from dataclasses import replace

from django.db.models import Count
from django.utils.translation import gettext as _

from annotation.records import Record
from evaluation.enums import Exclusion
from evaluation.models import Sheet, Study, StudyLink
from evaluation.studies.importing import questionnaire
from evaluation.studies.small_groups import SMALLEST_GROUP
from sombench_core.tables import Column, Table, Word


def study_record(study: Study) -> Record:
    """`items` and `scenarios` leave episodes out. How many turns an episode has is part of its key."""
    single = [item for item in study.items if "turn" not in item]
    return {
        "id": study.pk,
        "name": study.name,
        "release": study.release.version,
        "simulated": study.simulated,
        "consent": study.consent,
        "populations": study.populations,
        "with_episodes": False,  # a study from before episodes has none
        **study.design,
        "items": len(single),
        "scenarios": len({item["scenario"] for item in single}),
        "episodes": len({item["scenario"] for item in study.items if "turn" in item}),
        "created_at": study.created_at,
        "closed_at": study.closed_at,
    }


def link_record(link: StudyLink) -> Record:
    return {name: getattr(link, name) for name in ("id", "cap", "joined", "expires_at", "revoked")}


def with_simulated(study: Study, *tables: Table) -> list[Table]:
    """Every row says whether it is simulated, so that a file of one table does too."""
    column, cell = Column("simulated"), {"simulated": study.simulated}
    return [replace(each, columns=[*each.columns, column], rows=[row | cell for row in each.rows]) for each in tables]


def exclusions_table(study: Study) -> Table:
    """How many aren't counted, by the first rule that they broke. A total would give away a small population's size."""
    counts = Counter(withdrawn=study.withdrawals)
    for excluded, finished, count in study.participants.values_list("excluded", "finished").annotate(Count("pk")):
        if excluded or (study.design["finished_only"] and not finished):
            counts[excluded or Exclusion.UNFINISHED.value] += count
    labels = [*Exclusion.choices, ("withdrawn", _("Withdrew, and were erased"))]
    rows = [{"fate": Word(fate, label), "participants": counts[fate]} for fate, label in labels]
    columns = [Column("fate", _("What became of them")), Column("participants", _("Participants"), "count")]
    note = _("The rules were fixed before the study opened. None of them looks at whether an answer is right.")
    return Table("exclusions", _("Exclusions"), columns, rows, note)


def _progress_table(study: Study) -> Table:
    counted = study.participants.filter(excluded="", **({"finished": True} if study.design["finished_only"] else {}))
    people = dict(counted.values_list("population").annotate(Count("pk")))
    sheets = Sheet.objects.filter(participant__in=counted, answers__isnull=False)
    given = Counter(sheets.values_list("participant__population", "scenario"))
    families, rows = {item["scenario"]: item["family_id"] for item in study.items}, []
    for place, label in enumerate(study.populations):
        lacking: Counter[str] = Counter()
        short = {pk: max(0, study.design["target"] - given[place, pk]) for pk in families}
        for pk, count in short.items():
            lacking[families[pk]] += count
        # One person takes only so many scenarios, and one of each family.
        needed = max(math.ceil(lacking.total() / study.design["scenarios_each"]), *lacking.values())
        shown, hidden = people.get(place, 0) >= SMALLEST_GROUP, Word(None, "—")
        rows.append(
            {
                "population": label,
                "participants": people[place] if shown else Word(None, _("under five")),
                "scenarios_at_target": sum(not count for count in short.values()) if shown else hidden,
                "participants_needed": needed if shown or place not in people else hidden,
            }
        )
    columns = [
        Column("population", _("Population")),
        Column("participants", _("Participants"), "count"),
        Column("scenarios_at_target", _("Scenarios at the target"), "count"),
        Column("participants_needed", _("More participants needed, at least"), "count"),
    ]
    return Table("progress", _("Progress"), columns, rows)


def managing_tables(study: Study, file: str | None) -> list[Table]:
    """Two of them are long, and are made only when asked for as a `file`."""
    if file == "codes":
        # In alphabetical order and with nothing beside them, since a lead may learn whose a code is.
        codes = sorted(study.participants.exclude(code="").values_list("code", flat=True))
        return with_simulated(study, Table(file, "", [Column("code")], [{"code": code} for code in codes]))
    if file == "questions":
        columns = list(map(Column, ("item", "scenario", "family", "story", "type", "question", "options")))
        return [Table(file, "", columns, list(questionnaire(study)))]
    return with_simulated(study, _progress_table(study), exclusions_table(study))
