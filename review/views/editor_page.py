"""What the editor shows: its forms, beside the reviews, the flags, and what there is to confirm."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotation.access import may_edit, may_open
from annotation.enums import Change, Status
from annotation.flags.withholding import withheld_items
from annotation.flags.wording import flag_records
from annotation.models import Item
from review.parent_fixes import key_in_words
from review.repair import MOST_ITEMS, Repair, live_siblings
from review.reviewers_left import reviewers_left
from review.rounds.history import review_history
from review.views.editor import Editor, revision_id_of
from review.views.proposals import left_out_offers, proposal_offers, proposals_query
from review.views.revision import scenario_diff
from sombench_core.text import MAX_NOTE

# A story may have thousands of items, and the confirm button is below their list.
_MAX_LISTED = 20


def _moved_key(editor: Editor, item_id: str) -> dict[str, Any]:
    fix, record = editor.fixes[item_id], editor.records[item_id]
    keys = {"was": fix.before, "now": fix.after, "own": record}
    return {"question": record["question"]} | {name: key_in_words(each) for name, each in keys.items()}


def _left_out(editor: Editor, repair: Repair) -> list[dict[str, Any]]:
    if not (reviews := editor.left_out(repair)):
        return []
    left = reviewers_left(editor.member, editor.item)
    return left_out_offers(editor.member, reviews, editor.taken(), editor.records, left)


def _asking(editor: Editor, repair: Repair) -> dict[str, Any]:
    records = editor.records
    others = repair.others if repair.changes.scenario_revisions else repair.later_turns
    listed = sorted(others, key=lambda each: each.current.turn or each.status != Status.NEEDS_REVISION)[:_MAX_LISTED]
    revised = {each.pk: each.current for each, _old in repair.changes.revised_items}
    return {
        "asking": True,
        "repair": repair,
        "to_confirm": " ".join(sorted(editor.confirmations(repair))),
        "others": [
            {
                "id": each.pk,
                "question": each.current.question,
                "turn": each.current.turn,
                "status": each.status,
                "in_form": each.pk in records,
            }
            for each in listed
        ],
        "leaves_repairs": any(each.status == Status.NEEDS_REVISION for each in repair.later_turns),
        "left_out": _left_out(editor, repair),
        "may_add": editor.may_add,
        "unlisted": len(others) - len(listed),
        "warned": [
            {
                "id": pk,
                "question": revised[pk].question,
                "turn": revised[pk].turn,
                "warnings": each,
                "linked": pk in records and pk != editor.item.pk,
            }
            for pk, each in list(repair.warnings.items())[:MOST_ITEMS]
        ],
        "warned_count": len(repair.warnings),
        "keys_kept": [_moved_key(editor, pk) for pk in editor.keys_kept(repair)],
        "mine": scenario_diff([(records[pk], new) for pk, new in editor.as_saved(repair).items()]),
    }


def _other_ways(editor: Editor, current: list[Item]) -> dict[str, Any]:
    """Taking a proposal, or handing the item back. `current` are the forms' items that nobody has changed since."""
    member, item, proposal = editor.member, editor.item, editor.proposal
    left = reviewers_left(member, item)
    if proposal:
        proposers = {user.pk for user, _item_id in proposal.proposers}
        return {
            "from_reviewers": bool(proposers),
            "leaves_too_few": proposers and not left.enough(without=proposers),
            # After a proposal is added, the page's own address lacks it.
            "path": reverse("edit-scenario" if editor.whole else "edit", args=[item.pk]),
            "proposals_query": proposals_query(proposal.ids),
        }
    waits = item in current and item.status == Status.NEEDS_REVISION
    # Beside something to confirm, they would draw the eye from it.
    offers = {} if editor.repair else proposal_offers(member, current, editor.records, left)
    return offers | {
        "may_hand_back": waits and not editor.whole,
        "handed_back": item.current.note if waits and item.current.change == Change.HANDED_BACK else "",
        "left": left,
        "longest_note": MAX_NOTE,
    }


def _turns(editor: Editor, siblings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In order. Each has a form, or else only a record to read."""
    own = {"form": editor.form, "status": editor.item.status, "id": editor.item.pk, "is_own": True}
    forms = [own, *(each | {"id": each["form"].prefix} for each in siblings)]
    turns = [each | {"number": each["form"].number or 0} for each in forms]
    turns += [{"record": each, "number": each["turn"]} for each in editor.turns_to_read()]
    return sorted(turns, key=lambda each: each["number"])


def editor_page(editor: Editor) -> HttpResponse:
    member, item, form, records = editor.member, editor.item, editor.form, editor.records
    now, withheld = Item.objects.in_bulk(records), withheld_items(member)
    # An editor reads the reviews only of what needs revision, and nobody the flags of a revision they haven't seen.
    readable = {pk: each for pk, each in records.items() if pk in now and may_open(member, now[pk])}
    histories = review_history(viewer=member, revision_ids=[revision_id_of(each) for each in readable.values()])
    current = {pk for pk, each in readable.items() if now[pk].current_id == revision_id_of(each)}
    flags = flag_records(sorted(current - withheld))
    filled = form.is_bound or bool(editor.theirs) or editor.has_added
    faulty = bool(form.errors or any(each.errors for each in editor.siblings))
    warnings = editor.repair.warnings if editor.repair else editor.first_warnings
    prefilled = scenario_diff([(each, each | editor.first_values(each)) for each in records.values()])
    context: dict[str, Any] = {
        "member": member,
        "form": form,
        "record": editor.record,
        "status": item.status,
        "whole": editor.whole,
        "offers_whole": (may_edit(member, item) and live_siblings(item).exists()) or editor.is_stale,
        "draftable": [pk for pk, each in now.items() if flags.get(pk) or each.status == Status.NEEDS_REVISION],
        "filled": filled,
        "siblings": [
            {
                "form": each,
                "status": now[each.prefix].status if each.prefix in now else Status.DRAFT,
                "fresh": not each.is_bound and not editor.theirs and not editor.has_added,
                "warnings": warnings.get(each.record["id"], []),
            }
            for each in editor.siblings
        ],
        "reviewed": [
            {"question": each["question"], "record": each, "history": history}
            for each in readable.values()
            if (history := histories[revision_id_of(each)]).reviews or history.withheld or history.outcomes
        ],
        "flagged": [
            {"question": each["question"], "turn": each["turn"], "flags": flags[pk]}
            for pk, each in records.items()
            if flags.get(pk)
        ],
        # Laid over a newer revision, a reviewer's proposal would seem to undo it.
        "proposed": editor.proposal and not (editor.from_reviewers and filled) and prefilled,
        "findings": [
            {"question": each["question"], "flags": found}
            for pk, each in records.items()
            if editor.proposal and pk not in withheld and (found := editor.proposal.findings.get(pk))
        ],
        "fixed": scenario_diff([(fix.before, fix.after) for fix in editor.fixes.values()]),
        "moved_keys": [
            _moved_key(editor, pk) for pk, fix in editor.fixes.items() if fix.moved_the_key and fix.after["options"]
        ],
        # A form that comes back holds what was sent, which may be restored text.
        "prefilled": not editor.proposal and not filled and prefilled,
        "merged": bool(editor.theirs),
        "theirs": scenario_diff(editor.theirs),
        "edit_conflict": bool(form.errors) and revision_id_of(editor.record) != item.current_id,
    }
    if form.is_turn:
        context["turns"] = _turns(editor, context["siblings"])
    context |= _other_ways(editor, [now[pk] for pk in records if pk in current])
    if editor.repair and not faulty:
        context |= _asking(editor, editor.repair)
    return render(editor.request, "review/edit.html", context, status=409 if editor.theirs else 400 if faulty else 200)
