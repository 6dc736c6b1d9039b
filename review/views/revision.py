"""The difference that a save made, and the variants that it left behind."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from accounts.enums import Role
from annotation.access import LEAD_OR_EDITOR, find_item
from annotation.blind_lists import keyless_title
from annotation.content import SCENARIO_FIELDS
from annotation.diff import diff_records
from annotation.enums import Change, Status, Variant, Via
from annotation.filters import ItemFilter
from annotation.keys import reveal
from annotation.listing import matching_items
from annotation.models import ItemRevision
from annotation.records import Record
from review.parent_fixes import variants_behind
from review.repair import MOST_ITEMS
from review.reviewers_left import is_stuck
from review.views.key_warning import key_warning
from sombench_core.errors import get_or_404
from sombench_core.views import paginate

_OPTIONAL = ("paradigm", "perspective", "length")


def scenario_diff(pairs: Sequence[tuple[Record, Record]]) -> list[dict[str, Any]]:
    """One diff over items of one scenario: the story's change once, then each item's own."""
    # A record has None where stored content has "".
    pairs = [(old, new | {name: new[name] or None for name in _OPTIONAL}) for old, new in pairs]
    parts: list[dict[str, Any]] = []
    for place, (old, new) in enumerate(pairs):
        shared = {name: new[name] for name in SCENARIO_FIELDS}
        story = {"diff": diff_records(old, old | shared)}
        if not parts or parts[0] != story:
            parts.append(story)
        parts.append(
            {
                "question": new["question"],
                "turn": new.get("turn"),
                "is_sibling": place > 0,
                "diff": diff_records(old | shared, new),
            }
        )
    return [part for part in parts if part["diff"]]


@require_http_methods(["GET", "POST"])
def revision(request: HttpRequest, item_id: str, number: int) -> HttpResponse:
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    own = item.revisions.filter(author=member.user, change__in=[Change.EDITED, Change.HANDED_BACK])
    found = get_or_404(item.revisions.all() if member.is_lead else own, number=number, number__gt=1)
    same_save = ItemRevision.objects.filter(
        item__scenario=item.scenario_id, author=found.author_id, created_at=found.created_at
    )
    edited = same_save.filter(change=Change.EDITED).exclude(pk=found.pk).order_by("turn", "item__position")
    saved = [found, *edited[:MOST_ITEMS]]
    carried = list(same_save.filter(change=Change.EARLIER_TURN).values_list("pk", flat=True)) if found.turn else []
    shown = [pk for each in saved for pk in (f"{each.item_id}.{each.number - 1}", each.pk)]
    if warning := key_warning(request, member, [*shown, *carried], keyless_title(item)):
        return warning
    records = reveal(viewer=member.user, revision_ids=shown, via=Via.PAGE)
    more = matching_items(member=member, wanted=ItemFilter(status=Status.NEEDS_REVISION), keys=not member.takes_seats)
    # Whoever edits a draft is writing, not working through the repairs.
    following = None if item.status == Status.DRAFT else more.filter(scenario=item.scenario).first() or more.first()
    parent = item.parent.item if member.is_lead and item.parent else None
    context = {
        "member": member,
        "record": records[1],
        "note": found.note,
        "handed_back": found.change == Change.HANDED_BACK,
        "stuck": is_stuck(member, item.pk),
        "parts": scenario_diff(list(zip(records[::2], records[1::2], strict=True))),
        "status": item.status,
        "stale": variants_behind(member, item.scenario_id).count(),
        "stale_parent_id": parent.pk if parent and variants_behind(member, parent.scenario_id).exists() else None,
        "carried": len(carried) if item.status != Status.DRAFT else 0,
        "next_id": following and following.pk,
        # Without keys, an episode's first turn stands for a later one that needs revision.
        "next_is_whole": following and following.status != Status.NEEDS_REVISION,
    }
    return render(request, "review/revision.html", context)


@require_http_methods(["GET", "POST"])
def stale_variants(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_item(request, item_id, Role.LEAD)
    stale = variants_behind(member, item.scenario_id)
    groups = stale.values("scenario").annotate(stale=Count("pk"), first=Min("position")).order_by("first")
    page = paginate(request, groups)
    counts = {group["first"]: group["stale"] for group in page}
    listed = stale.filter(scenario__in=[group["scenario"] for group in page]).order_by("position")
    revisions = dict(listed.values_list("position", "current_id"))
    if warning := key_warning(request, member, [item.current_id, *revisions.values()], keyless_title(item)):
        return warning
    _parent, *records = reveal(viewer=member.user, revision_ids=[item.current_id, *revisions.values()], via=Via.PAGE)
    page.object_list = [
        {
            "item_id": record["id"],
            "kind": Variant(record["variant"]).label,
            "text": record["story"] or record["question"],
            "language": record["language"],
            "stale": counts[position],
        }
        for position, record in zip(revisions, records, strict=True)
        if position in counts
    ]
    return render(request, "review/stale_variants.html", {"member": member, "page": page})
