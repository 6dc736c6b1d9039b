"""How a freeze would differ from the last release."""

from collections import Counter
from typing import Any

from annotation.models import Scenario
from releases.freezing.naming import TurnNames
from releases.models import Release
from sombench_core.db import chunks
from sombench_core.ids import owner_of


def _shortened(last: Release, turns_now: Counter[str]) -> list[dict[str, str]]:
    """The episodes that would go in again, with fewer turns."""
    turns = last.entries.filter(revision__turn__isnull=False)
    turns_before = Counter(turns.values_list("revision__item__scenario", flat=True))
    shorter = sorted(pk for pk, count in turns_before.items() if 0 < turns_now[pk] < count)
    stories = Scenario.objects.order_by("pk").values_list("pk", "current__story")
    return [
        {"scenario_id": pk, "story": story} for chunk in chunks(shorter) for pk, story in stories.filter(pk__in=chunk)
    ]


def since_last(
    last: Release | None, revision_ids: list[str], turns_now: Counter[str], names: TurnNames
) -> dict[str, Any]:
    """`turns_now` is by episode. The counts are of items, though a list may name an episode for several turns."""
    if last is None:
        return {"since": None, "since_counts": None, "shortened": []}
    before = set(last.entries.values_list("revision_id", flat=True))
    new = [owner_of(each) for each in revision_ids if each not in before]
    gone = {owner_of(each) for each in before.difference(revision_ids)}
    item_ids = {
        "added": [item_id for item_id in new if item_id not in gone],
        "changed": [item_id for item_id in new if item_id in gone],
        "removed": names.in_order(gone.difference(new)),
    }
    return {
        "since": {"version": last.version, **{name: names.listed(ids) for name, ids in item_ids.items()}},
        "since_counts": {name: len(ids) for name, ids in item_ids.items()},
        "shortened": _shortened(last, turns_now),
    }
