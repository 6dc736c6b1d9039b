"""Which turns a seat on an episode plays: those that it judges, and the others on the way to the last of them."""

from collections.abc import Sequence

from annotation.episodes import live_turns, paths_to
from annotation.models import ItemRevision


def turns_to_play(judged_ids: Sequence[str]) -> list[str]:
    """The revisions from turn 1 on. `judged_ids` are revisions of one episode's turns."""
    rows = ItemRevision.objects.filter(pk__in=judged_ids).order_by("turn").values_list("pk", "turn", "item__scenario")
    judged = {turn: pk for pk, turn, _scenario in rows}
    *_earlier, (last, _turn, scenario_id) = rows
    live = [item.current_id for item in live_turns([scenario_id])[scenario_id]]
    # A turn that was reopened unchanged has a newer revision than the path names, and that is the key to record.
    path = live[: live.index(last)] if last in live else paths_to([last])[last]
    return [judged.get(turn, revision_id) for turn, revision_id in enumerate([*path, last], 1)]
