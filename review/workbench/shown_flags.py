"""The flags that an adjudicator sees at stage 3, and the record of which those were."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import F, FilteredRelation, Q, QuerySet

from annotation.flags.wording import detail
from annotation.models import Flag
from annotation.records import Record
from review.models import Assignment, Outcome

_FIELDS = ("id", "kind", "source", "quote", "reason", "cause")


def with_open_flags(outcomes: QuerySet[Outcome]) -> QuerySet[Any]:
    """An outcome comes once for each open flag of its item. They are joined to save the step a query."""
    flags = FilteredRelation("revision__item__flags", condition=Q(revision__item__flags__closure=""))
    columns = {f"flag_{name}": F(f"flag__{name}") for name in _FIELDS}
    joined = outcomes.annotate(flag=flags).annotate(current_id=F("revision__item__current"), **columns)
    return joined.order_by("flag__raised_at", "flag_id")


def show_flags(adjudication: Assignment, outcomes: Sequence[Any]) -> dict[str, list[Record]]:
    """By revision id. `outcomes` are from `with_open_flags`."""
    shown: dict[str, list[Record]] = defaultdict(list)
    if not adjudication.can_submit:
        return shown
    seen = set(adjudication.flags_shown or ())
    for outcome in outcomes:
        # After an edit the flags are of a later revision, whose key this person hasn't seen.
        if outcome.flag_id and outcome.current_id == outcome.revision_id:
            flag = Flag(**{name: getattr(outcome, f"flag_{name}") for name in _FIELDS})
            shown[outcome.revision_id].append({"kind": flag.kind, "detail": detail(flag)})
            seen.add(flag.pk)
    if len(seen) > len(adjudication.flags_shown or ()):
        adjudication.flags_shown = sorted(seen)
        adjudication.save(update_fields=["flags_shown"])
    return shown
