"""A `sibling_giveaway` flag is mended in the other question, so it comes and goes with that one."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.enums import FlagClosure, FlagKind, Status
from annotation.flags.raising import close_by_id, raise_again
from annotation.models import Flag, Item, ItemRevision
from annotation.quotes import is_quoted
from sombench_core.db import chunks


def _quotes(flag: Flag, revision: ItemRevision) -> bool:
    texts = [revision.question, *revision.options]
    return any(all(is_quoted(part, text) for part in flag.quote.split("…")) for text in texts)


def keep_giveaways(item_ids: Sequence[str]) -> None:
    """After these items were revised or discarded: a flag is open while a sibling shows the words that it quotes.

    Not for a turn: only its path can give it away, and each of its flags follows the words that it quotes there.
    """
    giveaways = Flag.objects.filter(closure__in=("", FlagClosure.MENDED), kind=FlagKind.SIBLING_GIVEAWAY)
    for chunk in chunks(item_ids):
        scenarios = Item.objects.filter(pk__in=chunk, scenario__is_episode=False).values("scenario")
        flags = list(giveaways.filter(item__scenario__in=scenarios).select_related("item"))
        revisions = defaultdict(list)
        wanted = {flag.item.scenario_id for flag in flags}
        for revision in ItemRevision.objects.filter(item__scenario__in=wanted).select_related("item"):
            revisions[revision.item.scenario_id].append(revision)
        mended, back = [], []
        for flag in flags:
            others = [each for each in revisions[flag.item.scenario_id] if each.item_id != flag.item_id]
            quoted = [each for each in others if _quotes(flag, each)]
            shown = [
                each for each in quoted if each.item.current_id == each.pk and each.item.status != Status.DISCARDED
            ]
            if flag.closure and shown:
                back.append(flag)
            elif not flag.closure and quoted and not shown:
                mended.append(flag.pk)
        close_by_id(mended, FlagClosure.MENDED)
        raise_again(back)
