"""What a lead sees before freezing. Flagged items' ids, later turns and disputes' reasons are part of a key."""

from collections import Counter
from typing import Any

from django.db.models import Q

from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.episodes import NOT_A_LATER_TURN
from annotation.filters import ItemFilter
from annotation.keys import reveal_matches
from releases.errata.entries import earlier_errata_notes, unmended
from releases.errata.summaries import unsettled, with_reasons
from releases.freezing.episodes import keep_whole, live_episodes
from releases.freezing.flagged import flags_on, with_doubted_parent
from releases.freezing.held import on_hold
from releases.freezing.naming import TurnNames, held_back_records
from releases.freezing.selection import fingerprint
from releases.freezing.since import since_last
from releases.layout import GROUPINGS, UNSPECIFIED, Counts
from review.figures.funnel import by_status
from review.models import Tally
from sombench_core.db import chunks
from sombench_core.ids import owner_of

_COLUMNS = (
    *("scenario_id", "family_id", "type", "paradigm", "perspective", "length", "variant", "language"),
    *("model_written", "exposed", "first_member", "second_member", "adjudicator"),
)


def _counts(project: Project, revision_ids: list[str]) -> tuple[Counts, set[str]]:
    """What freezing would count in its files, read from the tallies; and the revisions that nobody solved blind."""
    chosen, counts = set(revision_ids), Counts()
    solved = Q(first_matched=True) | Q(second_matched=True) | Q(adjudicator_matched=True)
    tallies = Tally.objects.filter(project_id=project.pk, result=Status.VERIFIED).annotate(solved=solved)
    rows = [row for row in tallies.values_list("pk", "solved", *_COLUMNS) if row[0] in chosen]
    unsolved = {row[0] for row in rows if not row[1]}
    # Counted a column at a time, which is much faster than a row at a time.
    column = {name: [row[index] for row in rows] for index, name in enumerate(_COLUMNS, 2)}
    column["dimension"] = [code.partition(".")[0] for code in column["paradigm"]]
    counts.by = {name: Counter(value or UNSPECIFIED for value in column[name]) for name in GROUPINGS}
    counts.scenarios, counts.families = set(column["scenario_id"]), set(column["family_id"])
    adjudicators = [member_id for member_id in column["adjudicator"] if member_id]
    reviews = Counter(column["first_member"] + column["second_member"] + adjudicators)
    scripted = sum(reviews[member.pk] for member in project.members.filter(user__is_scripted=True))
    counts.totals.update(items=len(rows), adjudicated=len(adjudicators), model_written=sum(column["model_written"]))
    counts.totals["unsolved_blind"] = len(unsolved)
    counts.reviews.update(total=reviews.total(), exposed=sum(column["exposed"]), scripted=scripted)
    return counts, unsolved


def chosen_revisions(member: Member, wanted: ItemFilter) -> list[str]:
    chosen = wanted.apply(member.project.items.filter(status=Status.VERIFIED)).order_by("position")
    if wanted == wanted.without_keys():
        return list(chosen.values_list("current_id", flat=True))
    # Being on this list tells an item's paradigm or variant kind.
    return reveal_matches(viewer=member.user, items=chosen, via=Via.RELEASE)


def _named(member: Member, revision_ids: list[str]) -> list[str] | None:
    """The ids of items that a flag has picked out, which is a sight. Someone who takes seats gets none."""
    if member.takes_seats:
        return None
    for chunk in chunks(revision_ids):
        reveal_matches(viewer=member.user, items=member.project.items.filter(current__in=chunk), via=Via.RELEASE)
    return [owner_of(each) for each in revision_ids]


def _pending(member: Member, wanted: ItemFilter) -> dict[str, int]:
    items = member.project.items.all()
    if not member.takes_seats:
        items = wanted.apply(items)
    elif wanted.given():
        # A count of what waits in one paradigm, or of later turns of one type, would tell something to a lead who may
        # yet review it. So no paradigm is heeded, and an episode's turns count if its first matches.
        matching = wanted.without_keys().apply(items.filter(NOT_A_LATER_TURN))
        episodes = matching.filter(scenario__is_episode=True).values("scenario")
        items = items.filter(Q(pk__in=matching.values("pk")) | Q(scenario__in=episodes))
    pending = by_status(items.exclude(status=Status.VERIFIED))
    del pending[Status.VERIFIED], pending[Status.DISCARDED]
    return pending


def preview(*, member: Member, wanted: ItemFilter, without_flagged: bool = False) -> dict[str, Any]:
    project, names, episodes = member.project, TurnNames(member), live_episodes(member.project)
    verified_matches = chosen_revisions(member, wanted)
    matching, _held_back = keep_whole(verified_matches, episodes)
    flags = flags_on(project, matching)
    flagged = set(flags.values())
    revision_ids, held_back = keep_whole(verified_matches, episodes, flagged if without_flagged else ())
    doubted = with_doubted_parent(project, revision_ids)
    # For someone who takes seats the lists pay no heed to flags, or a gap in one would tell which item has one.
    listed = matching if member.takes_seats else revision_ids
    counts, unsolved = _counts(project, revision_ids)
    scenario_of = {turn.revision_id: turn.scenario_id for turns in episodes.values() for turn in turns}
    counts.turns.update(scenario_of[each] for each in revision_ids if each in scenario_of)
    if listed != revision_ids:
        _with_flagged, unsolved = _counts(project, listed)
    turns_listed = Counter(scenario_of[each] for each in listed if each in scenario_of)
    held = on_hold(project, listed)
    last = project.releases.order_by("-created_at").first()
    if member.takes_seats and wanted.given():
        # Otherwise a filter would tell them what the later turns of a named episode are like.
        matches = set(verified_matches)
        held_back = [each for each in held_back if each.turns[0].revision_id in matches]
    verified = project.items.filter(status=Status.VERIFIED)
    return {
        **counts.as_manifest(),
        "held_back": held_back_records(project, member, held_back),
        "selection": fingerprint(revision_ids, () if without_flagged else flags),
        "flagged": len(flagged),
        "flagged_items": _named(member, [each for each in matching if each in flagged]),
        "doubted_parent": len(doubted),
        "doubted_parent_items": _named(member, [each for each in revision_ids if each in doubted]),
        "held": len(held),
        "held_items": list(held),
        "unmended_errata": names.listed(unmended(earlier_errata_notes(project, listed))),
        **{name: with_reasons(member, cases, Via.RELEASE) for name, cases in unsettled(project, listed).items()},
        "pending": _pending(member, wanted),
        "left_out": verified.count() - len(verified_matches) if wanted.given() else 0,
        "unsolved_blind": names.listed(owner_of(each) for each in listed if each in unsolved),
        **since_last(last, listed, turns_listed, names),
    }
