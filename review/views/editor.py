"""What the editor does with its forms: opening them, checking, merging with a newer edit, and saving."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.access import may_edit, may_open
from annotation.editing import BY_PERSON, carried_over, named_for_sibling
from annotation.enums import Status, Via
from annotation.episodes import paths_to
from annotation.flags.withholding import withheld_items
from annotation.keys import accept_warning, has_seen, reveal
from annotation.listing import item_rows
from annotation.models import Item, ItemRevision
from annotation.records import Record, item_content, scenario_content
from annotation.views.item_forms import paradigm_lists
from review.models import Review
from review.parent_fixes import ParentFix, carried_fields, key_in_words, reveal_fixes, stale_parents
from review.proposals import chosen_proposal, open_proposals, proposal_id
from review.repair import MOST_ITEMS, Edit, Proposal, Repair, SiblingChanged, live_siblings, plan_repair, whole_scenario
from review.repair_checks import Warnings, broken_by
from review.views.repair_forms import MainForm, SiblingForm, posted_siblings
from sombench_core.errors import Invalid, NotFound, get_or_404
from sombench_core.ids import owner_of
from sombench_core.text import MAX_NOTE
from sombench_core.views import errors_into, posted


def revision_id_of(record: Record) -> str:
    return f"{record['id']}.{record['revision']}"


def _with_proposed(record: Record, typed: Record, proposed: Mapping[str, Any]) -> Record:
    """What was typed, but for the fields that the proposal changes from `record`."""
    merged = carried_over(proposed, base=record, current=record | typed)
    return {name: merged[name] for name in typed}


class Editor:
    """One request's forms: the item with its story, and each sibling that is edited with it."""

    def __init__(
        self, request: HttpRequest, member: Member, item: Item, proposal: Proposal | None, whole: bool
    ) -> None:
        self.request, self.member, self.item, self.proposal, self.whole = request, member, item, proposal, whole
        self.options: dict[str, Any] = {"project": member.project, "paradigms": paradigm_lists(member.project)}
        self.siblings: list[SiblingForm] = []
        self.repair: Repair | None = None
        self.theirs: list[tuple[Record, Record]] = []
        self.fixes: dict[str, ParentFix] = {}
        self.is_stale = False
        self.has_added = False
        self.first_warnings: Warnings = {}
        self.other_turns = list(live_siblings(item)) if item.scenario.is_episode and may_edit(member, item) else []

    @property
    def from_reviewers(self) -> bool:
        return bool(self.proposal and self.proposal.proposers)

    @property
    def is_taking(self) -> bool:
        """One click on a reviewer's proposal, which sends none of the form."""
        return self.from_reviewers and "take" in self.request.POST

    @property
    def may_add(self) -> bool:
        """A model's draft takes no proposal, since a save has one origin."""
        return self.item.scenario.is_episode and (self.from_reviewers or not self.proposal)

    @cached_property
    def _turns_proposals(self) -> list[Review]:
        """Reading one for a turn in adjudication is a sight of its key, which would cost some leads their seat."""
        statuses = [Status.NEEDS_REVISION, *([] if self.member.takes_seats else [Status.IN_ADJUDICATION])]
        turns = [each for each in (self.item, *self.other_turns) if each.status in statuses]
        found = open_proposals(self.member, turns, Via.PAGE) if self.other_turns else {}
        return [review for reviews in found.values() for review in reviews]

    def taken(self) -> list[Review]:
        return [each for each in self._turns_proposals if self.proposal and proposal_id(each) in self.proposal.ids]

    def left_out(self, repair: Repair) -> list[Review]:
        """The proposals that nobody can take after this save, but for those of the turn that the person is mending."""
        revised = {each.pk for each, _old in repair.changes.revised_items}
        if self.item.pk not in {each.pk for each in repair.later_turns}:
            revised.discard(self.item.pk)
        taken = self.taken()
        return [each for each in self._turns_proposals if each.answer.revision.item_id in revised and each not in taken]

    def first_siblings(self) -> dict[str, str]:
        """With one turn come the later ones that need revision, since saving it takes them off the list of repairs."""
        later = [each for each in self.other_turns if (each.current.turn or 0) > (self.item.current.turn or 0)]
        to_repair = [each for each in later if each.status == Status.NEEDS_REVISION]
        proposed = [each for each in self.other_turns if self.proposal and each.pk in self.proposal.siblings]
        siblings = whole_scenario(self.member, self.item) if self.whole else [*to_repair, *proposed]
        return {each.pk: each.current_id for each in siblings}

    def turns_to_read(self) -> list[Record]:
        """The episode's turns that have no form."""
        turns = [each for each in self.other_turns if each.pk not in self.records and self._may_see([each.current_id])]
        return item_rows(viewer=self.member.user, items=turns, keys=True, via=Via.PAGE) if turns else []

    def returning_siblings(self) -> dict[str, str]:
        """Only what this person was shown before."""
        sent = posted_siblings(self.request.POST)[:MOST_ITEMS]
        seen = ItemRevision.objects.filter(pk__in=sent, exposures__user=self.member.user, item__set_aside=False)
        own = seen.filter(item__scenario=self.item.scenario_id).exclude(item=self.item).order_by("item__position")
        found = dict(own.values_list("item_id", "pk"))
        if len(found) != len(sent):
            raise NotFound
        return found

    def _reveal(self, revision_ids: Iterable[str]) -> list[Record]:
        return reveal(viewer=self.member.user, revision_ids=list(revision_ids), via=Via.PAGE)

    def _may_see(self, revision_ids: Iterable[str]) -> bool:
        return not self.member.takes_seats or has_seen(self.member.user, list(revision_ids))

    def first_values(self, record: Record) -> Record:
        """What the form holds before anyone types: a draft or a proposal, or else the fix to a variant's parent."""
        if self.proposal:
            edit = self.proposal.siblings.get(record["id"])
            return self.proposal.values if record["id"] == self.item.pk else dict(edit.values) if edit else {}
        fix = self.fixes.get(record["id"]) if self.whole else None
        return carried_fields(record, fix) if fix else {}

    def open(self, base_id: str, siblings: dict[str, str], pairs: dict[str, tuple[str, str]]) -> None:
        """`pairs` are from `parents_to_show`."""
        self.record, *records = self._reveal([base_id, *siblings.values()])
        if self.proposal:
            self._reveal(self.proposal.reviewed)
        self.is_stale = bool(pairs)
        if self._may_see(pk for pair in pairs.values() for pk in pair):
            self.fixes = reveal_fixes(viewer=self.member.user, pairs=pairs, via=Via.PAGE)
        data = None if self.is_taking else posted(self.request)
        self.form = MainForm(data, record=self.record | self.first_values(self.record), **self.options)
        self.siblings = [SiblingForm(data, record=r, values=self.first_values(r), **self.options) for r in records]
        self.form.initial["note"] = self.proposal.note if self.proposal else ""
        drafted_for = self.proposal.parents if self.proposal else {}
        shown = {item_id: fix.after["revision"] for item_id, fix in self.fixes.items()}
        self.form.offer_following(drafted_for or shown, ticked=bool(drafted_for) if self.proposal else self.whole)

    @property
    def records(self) -> dict[str, Record]:
        """The revisions that the forms started from, by item."""
        return {self.item.pk: self.record} | {form.record["id"]: form.record for form in self.siblings}

    def as_saved(self, repair: Repair) -> dict[str, Record]:
        """Those of the forms' items that get a new revision."""
        revised, records = {each.pk: each.current for each, _old in repair.changes.revised_items}, self.records
        return {
            pk: old | vars(scenario_content(new.scenario_revision)) | vars(item_content(new))
            for pk, old in records.items()
            if (new := revised.get(pk))
        }

    def keys_kept(self, repair: Repair) -> list[str]:
        """The items that would lose their flag and keep their key, though their parent's key has changed."""
        old, new = self.records, self.as_saved(repair)
        moved = [pk for pk in repair.in_line if pk in self.fixes and self.fixes[pk].moved_the_key]
        return [pk for pk in moved if key_in_words(old[pk]) == key_in_words(new.get(pk, old[pk]))]

    def confirmations(self, repair: Repair) -> set[str]:
        """What the person must have been told before this is saved. If more comes up since, they are asked again."""
        said = {f"{item_id} {each['detail']}" for item_id, warnings in repair.warnings.items() for each in warnings}
        needed = {hashlib.sha256(each.encode()).hexdigest()[:8] for each in sorted(said)[: 10 * MOST_ITEMS]}
        needed.update(f"key-{item_id}" for item_id in self.keys_kept(repair))
        needed.update(f"left-{each.pk}" for each in repair.keys_left_behind)
        if repair.variants:
            needed.add(f"variants-{repair.variants}")
        if repair.others and repair.changes.scenario_revisions:
            needed.add(str(len(repair.others)))
        if repair.later_turns:
            needed.add(f"turns-{len(repair.later_turns)}-{repair.reviews_reopened}")
        needed.update(f"proposal-{proposal_id(each)}" for each in self.left_out(repair))
        return needed

    def save(self) -> HttpResponse | None:
        """None if the page is to be shown: unsent, or with a fault, a conflict or something to confirm."""
        if self.proposal and self.is_taking:
            return self._take(self.proposal)
        if not self.form.is_bound:
            self._check_proposal()
            return None
        if not all(form.is_valid() for form in (self.form, *self.siblings)):
            return None
        if "check_siblings" in self.request.POST and may_open(self.member, self.item):
            accept_warning(self.member.user, list(live_siblings(self.item).values_list("current_id", flat=True)))
        with errors_into(self.form):
            try:
                if self.may_add and (added := self.request.POST.get("add")):
                    self._add_proposal(added)
                    return None
                if self._merge():
                    return None
                self.repair = repair = self._plan(self.form.values(), self._typed_edits(), self.proposal)
            except SiblingChanged as conflict:
                self._sibling(conflict.item_id).add_error(None, conflict.reason)
                return None
            except Invalid as invalid:
                if not self._place_on_sibling(invalid):
                    raise
                return None
            if self.confirmations(repair) <= set(self.request.POST.get("confirmed", "").split()):
                repair.store(self.proposal)
                return self._saved(repair, followed=self.form.followed())
            self._add_broken(repair)
        return None

    def _take(self, proposal: Proposal) -> HttpResponse | None:
        """With something to confirm, the form opens on the proposed text."""
        self.repair = repair = plan_repair(
            member=self.member,
            item=self._fresh_item(),
            base=proposal.base,
            note=proposal.note,
            values=proposal.values,
            via=Via.PAGE,
            origin=proposal.origin,
            siblings=proposal.siblings,
        )
        if self.confirmations(repair):
            self._add_broken(repair)
            return None
        repair.store(proposal)
        return self._saved(repair, followed={})

    def _add_proposal(self, added_id: str) -> None:
        """Lays one more proposal over what the forms hold, and asks again. If that fails, they stay as sent."""
        added = chosen_proposal(self.member, self.item, [added_id])
        if not added.siblings.keys() <= self.records.keys():
            raise NotFound
        ids = [*(self.proposal.ids if self.proposal else ()), added_id]
        proposal = chosen_proposal(self.member, self.item, ids, begun=True)
        self._reveal(added.reviewed)
        own = _with_proposed(self.record, self.form.values(), added.values)
        edits = self._typed_edits()
        for pk, edit in added.siblings.items():
            record = self.records[pk]
            with named_for_sibling(pk):
                values = _with_proposed(record, self._sibling(pk).values(), edit.values)
            edits[pk] = Edit(record["revision"], values)
        sent = {name: self.form.cleaned_data[name] for name in ("note", "follows", "parents")}
        if added.note not in sent["note"]:
            sent["note"] = f"{sent['note']}\n{added.note}"[:MAX_NOTE]
        self.repair = repair = self._plan(own, edits, proposal)
        self.proposal, self.has_added = proposal, True
        self.form = MainForm(None, record=self.record | own, **self.options)
        self.form.initial.update(sent)
        values_of = {pk: dict(edit.values) for pk, edit in edits.items()}
        self.siblings = [
            SiblingForm(None, record=form.record, values=values_of.get(form.record["id"], {}), **self.options)
            for form in self.siblings
        ]
        self._add_broken(repair)

    def _sibling(self, item_id: str) -> SiblingForm:
        return next(form for form in self.siblings if form.prefix == item_id)

    def _place_on_sibling(self, invalid: Invalid) -> bool:
        name = next(iter(invalid.fields))
        if not name.startswith("siblings."):
            return False
        for name, message in invalid.fields.items():
            _siblings, item_id, field = name.split(".", 2)
            with errors_into(self._sibling(item_id)):
                raise Invalid({field: message})
        return True

    def _typed_siblings(self) -> list[SiblingForm]:
        """A sibling that is as it was opened takes no part, so someone else's edit of it is no conflict."""
        return [form for form in self.siblings if form.differs()]

    def _typed_edits(self) -> dict[str, Edit]:
        return {form.record["id"]: Edit(form.record["revision"], form.values()) for form in self._typed_siblings()}

    def _plan(self, values: Record, siblings: dict[str, Edit], proposal: Proposal | None) -> Repair:
        return plan_repair(
            member=self.member,
            # Planning moves the instance on to its new revision.
            item=self._fresh_item(),
            base=self.record["revision"],
            note=self.form.cleaned_data["note"],
            values=values,
            via=Via.PAGE,
            origin=proposal.origin if proposal else BY_PERSON,
            siblings=siblings,
            parents=self.form.followed(),
        )

    def _fresh_item(self) -> Item:
        return get_or_404(Item.objects.select_related("current__paradigm", "scenario__current"), pk=self.item.pk)

    def _check_proposal(self) -> None:
        """A draft of one item comes with the siblings that it would break."""
        if self.proposal and not self.whole and self.item.status != Status.DISCARDED:
            drafted = self.record | self.proposal.values
            others = list(live_siblings(self.item)) if drafted["story"] != self.record["story"] else []
            if self._may_see(each.current_id for each in others):
                self.first_warnings = broken_by(drafted, others)
                self._add_siblings(each.current_id for each in others if each.pk in self.first_warnings)

    def _add_broken(self, repair: Repair) -> None:
        """Gives a form to each item that the save breaks, or whose proposal it drops."""
        proposed_for = {each.answer.revision.item_id for each in self.left_out(repair)}
        turns = [each.current_id for each in self.other_turns if each.pk in proposed_for - repair.broken.keys()]
        self._add_siblings([*repair.broken.values(), *turns])

    def _add_siblings(self, revision_ids: Iterable[str]) -> None:
        new = [pk for pk in revision_ids if owner_of(pk) not in self.records]
        records = self._reveal(new[: max(MOST_ITEMS - 1 - len(self.siblings), 0)])
        self.siblings += [SiblingForm(None, record=each, values={}, **self.options) for each in records]

    def _proposed_for(self, record: Record) -> Record | None:
        return self.first_values(record) if self.from_reviewers else None

    def _merge(self) -> bool:
        """If someone else saved first, lays what was typed over their revisions. That shows those, keys and all."""
        sent = self.records
        now = Item.objects.in_bulk(sent)
        moved = {pk: each for pk, each in now.items() if each.current_id != revision_id_of(sent[pk])}
        typed = {self.item.pk, *(form.prefix for form in self._typed_siblings())}
        mergeable = {
            pk: each.current_id
            for pk, each in moved.items()
            if may_edit(self.member, each) and each.status != Status.DISCARDED and self._may_see([each.current_id])
        }
        if not mergeable.keys() & typed or (self.item.pk in moved and self.item.pk not in mergeable):
            return False
        newer = {each["id"]: each for each in self._reveal(mergeable.values())}
        # All are worked out before any form is replaced: a fault in one must leave every form as it was sent.
        merged = {
            form.record["id"]: form.laid_over(newer[form.record["id"]], self._proposed_for(form.record))
            for form in self.siblings
            if form.prefix in newer
        }
        if current := newer.get(self.item.pk):
            sent_form = self.form
            proposed = self._proposed_for(self.record)
            record = carried_over(sent_form.values(), base=self.record, current=current, proposed=proposed)
            self.record, self.form = current, MainForm(None, record=record, **self.options)
            self.form.initial.update({name: sent_form.cleaned_data[name] for name in ("note", "follows", "parents")})
        self.siblings = [
            SiblingForm(None, record=newer[form.prefix], values=merged[form.prefix], **self.options)
            if form.prefix in newer
            else form
            for form in self.siblings
        ]
        self.theirs = [(sent[pk], newer[pk]) for pk in sent if pk in newer]
        if self.item.scenario.is_episode:
            self.theirs += self._earlier_changes(self.theirs)
            self.theirs.sort(key=lambda pair: pair[1]["turn"])
        return True

    def _earlier_changes(self, pairs: list[tuple[Record, Record]]) -> list[tuple[Record, Record]]:
        """A turn gets a new revision when one before it is edited, and that one may have no form here."""
        old, new = (
            {owner_of(pk): pk for path in paths_to(list(map(revision_id_of, side))).values() for pk in path}
            for side in zip(*pairs, strict=True)
        )
        changed = [pk for pk in new if pk not in self.records and old.get(pk, new[pk]) != new[pk]]
        shown = [each[pk] for pk in changed for each in (old, new)]
        records = self._reveal(shown) if shown and self._may_see(shown) else []
        return list(zip(records[::2], records[1::2], strict=True))

    def _saved(self, repair: Repair, *, followed: dict[str, int]) -> HttpResponse:
        if repair.still_stale:
            message = _("The parent changed again while you were editing, so the variant is still flagged.")
            messages.warning(self.request, message)
        if followed:
            others = self.records.keys() - followed.keys() - withheld_items(self.member)
            if left := len(stale_parents(others)):
                message = _(
                    "Items of that form that stay flagged, since their parents’ changes weren’t shown: %(count)d. "
                    "A lead can settle them with “Edit the whole scenario”."
                )
                messages.warning(self.request, message % {"count": left})
        if not repair.changes.revised_items:
            messages.success(self.request, _("Recorded: the variant is in line with its parent as it is."))
            return redirect("stale-variants", self.record["parent_id"] or self.item.pk)
        messages.success(self.request, _("Saved as a new revision."))
        first = repair.changes.revised_items[0][0]
        return redirect("revision", first.pk, first.current.number)
