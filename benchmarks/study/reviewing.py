"""The made-up study's reviews. Scripts stand in for people, and the real outcome table decides."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from accounts import audit
from accounts.enums import Action, Role
from accounts.models import Member
from accounts.projects import review_settings
from annotation.content import LETTERS
from annotation.enums import QueuePlace, Status, Via
from annotation.item_types import type_rules
from annotation.models import Exposure, Item, ItemRevision
from benchmarks.study.bank import Bank, Written
from review.enums import TURN_PROBLEMS, Problem, Purpose, Reason, SeatState, Stage, Verdict
from review.models import Answer, Assignment, Outcome, Review, Round, RoundItem, WorkPeriod
from review.rounds.outcome import Opinion, adjudicated, decide
from sombench_core.ids import new_id

CARELESS = "reviewer15"

# Without those that only a variant or a turn can have.
_FLAWS = [each for each in Problem.values if each not in (Problem.BAD_REWRITE, *TURN_PROBLEMS)]


class Reviewing:
    def __init__(self, bank: Bank, members: dict[str, Member], target: int) -> None:
        self.bank, self.rows, self.random, self.target = bank, bank.rows, bank.random, target
        self.reviewers = [member for name, member in members.items() if name.startswith("reviewer")]
        self.adjudicators = [member for member in members.values() if member.is_adjudicator]
        self.editor, self.careless = members["editor"].user, members[CARELESS]
        self.settings = review_settings(bank.project)
        self.exposed: dict[str, set[int]] = defaultdict(set)
        self.flaws: dict[str, str | None] = {}
        self.reviews = 0

    def work_through(self, written: list[Written]) -> None:
        """Until the target is reached. The rest waits: most for review, some as drafts, and a few on hold."""
        span = self.rows.now - self.rows.start
        for each in written:
            if self.reviews < self.target:
                # Early weeks are slower, and no two days are alike.
                progress = (self.reviews / self.target) ** 0.85
                at = self.rows.start + span * progress - timedelta(days=self.random.triangular(0, 2, 0))
                self._round(each, each.items, max(at, each.scenario.current.created_at))
                continue
            chance = self.random.random()
            for item in each.items:
                item.status, item.held = Status.DRAFT if chance < 0.1 else Status.IN_REVIEW, chance > 0.97

    def _later(self, at: datetime, hours: float) -> datetime | None:
        """When the next step is taken, or None if that is still to come."""
        later = at + timedelta(hours=0.5 + self.random.expovariate(1 / hours))
        return later if later < self.rows.now - timedelta(hours=1) else None

    def _round(self, written: Written, items: list[Item], opened: datetime) -> None:
        if not (at := self._later(opened, 0.1)):
            return
        told = written.scenario.current_id
        round_ = self.rows.add(Round(id=new_id("ro"), scenario_revision_id=told, purpose=Purpose.REVIEW, opened_at=at))
        for item in items:
            self.rows.add(RoundItem(round_id=round_.pk, item_id=item.pk, revision_id=item.current_id, verifies=True))
            item.queue_place = QueuePlace.IN_ROUND
            flawed = self.random.random() < written.flaw_rate
            self.flaws[item.current_id] = self.random.choices(_FLAWS, range(13, 2, -1))[0] if flawed else None
        one, other = self._pick(self.reviewers, items[0].family_id)[:2]
        first_seat, firsts = self._seat(round_, items, one, 1, at)
        if not (at := self._later(first_seat.touched_at, 3)):
            return
        second_seat, seconds = self._seat(round_, items, other, 2, at)
        pairs, at = {}, second_seat.touched_at
        for item, first, second in zip(items, firsts, seconds, strict=True):
            pairs[item.pk] = {"first_id": first.pk, "second_id": second.pk}
            result, reason = decide(
                Opinion(first.verdict, first.matched, first_seat.scenario_failed),
                Opinion(second.verdict, second.matched, second_seat.scenario_failed),
                require_two_matches=self.settings["require_two_matches"],
            )
            self._settle(item, result, reason=reason, at=at, **pairs[item.pk])
        disputed = [item for item in items if item.status == Status.IN_ADJUDICATION]
        if disputed and (taken := self._later(at, 30)):
            seat, thirds = self._seat(round_, disputed, self._pick(self.adjudicators, items[0].family_id)[0], 1, taken)
            at = seat.touched_at
            for item, third in zip(disputed, thirds, strict=True):
                rests_on = {"adjudication_id": third.pk, **pairs[item.pk]}
                self._settle(item, adjudicated(third.verdict), reason=Reason.ADJUDICATED, at=at, **rests_on)
        failed = [item for item in items if item.status == Status.NEEDS_REVISION]
        if failed and (repaired := self._later(at, 70)):
            for item in failed:
                self._repair(item, repaired)
            self._round(written, failed, repaired)

    def _pick(self, members: list[Member], family_id: str) -> list[Member]:
        """Those who have seen no key in the family come first, as in the real queue."""
        return sorted(members, key=lambda member: (member.pk in self.exposed[family_id], self.random.random()))

    def _settle(self, item: Item, result: str, **values: Any) -> None:
        self.rows.add(Outcome(revision_id=item.current_id, result=result, settings=self.settings, **values))
        item.status = result

    def _expose(self, item: Item, user_id: int, via: Via, at: datetime) -> None:
        where = {"revision_id": item.current_id, "item_id": item.pk, "family_id": item.family_id}
        self.rows.add(Exposure(user_id=user_id, via=via, at=at, **where))

    def _repair(self, item: Item, at: datetime) -> None:
        if item.current.author is None:
            self._expose(item, self.editor.pk, Via.PAGE, at)
        self.bank.repair(item, self.editor, at)
        self._expose(item, self.editor.pk, Via.WROTE, at)
        item.status, item.queue_place = Status.IN_REVIEW, QueuePlace.REPAIRED
        event = audit.event(Action.ITEM_REVISED, actor=self.editor, project=self.bank.project, target=item.pk)
        self.rows.add(event).at = at

    def _seat(
        self, round_: Round, items: list[Item], member: Member, seat: int, at: datetime
    ) -> tuple[Assignment, list[Review]]:
        family_id, pace = items[0].family_id, 0.08 if member == self.careless else 1
        times = [at]
        for usual in (45, 25 * len(items), 12 * len(items)):
            times.append(times[-1] + timedelta(seconds=usual * pace * self.random.lognormvariate(0, 0.4)))
        clear = self.random.random() > 0.01
        assignment = Assignment(
            id=new_id("as"),
            round_id=round_.pk,
            family_id=family_id,
            member_id=member.pk,
            role=Role.ADJUDICATOR if member.is_adjudicator else Role.REVIEWER,
            seat=seat,
            revision_ids=[item.current_id for item in items],
            state=SeatState.DONE,
            stage=Stage.DONE,
            exposed=member.pk in self.exposed[family_id],
            coherent=True,
            boundaries_clear=clear,
            scenario_note="" if clear else self.bank.text(25),
            guidelines_version=0,
            touched_at=times[-1],
            **dict(zip(("claimed_at", "checked_at", "answered_at", "finished_at"), times, strict=True)),
        )
        self.rows.add(assignment)
        self.rows.add(WorkPeriod(member_id=member.pk, started_at=times[0], ended_at=times[-1]))
        self.exposed[family_id].add(member.pk)
        self.reviews += len(items)
        for item in items:
            self._expose(item, member.user_id, Via.INSPECT, times[2])
        return assignment, [self._review(assignment, item.current, member) for item in items]

    def _review(self, assignment: Assignment, revision: ItemRevision, member: Member) -> Review:
        flaw, careless, chance = self.flaws[revision.pk], member == self.careless, self.random.random
        matched = chance() < (0.45 if careless or flaw else 0.9)
        given: Any = revision.answer
        if not revision.options:
            given = self.bank.text(50)
        elif not matched:
            given = [self.random.choice([each for each in LETTERS[: len(revision.options)] if each not in given])]
        answer = Answer(
            id=new_id("an"),
            assignment_id=assignment.pk,
            revision_id=revision.pk,
            given=given,
            matched=None if type_rules(revision.type).is_judged else matched,
            confidence=self.random.choices((1, 2, 3), (1, 3, 6) if matched else (4, 4, 2))[0],
        )
        self.rows.add(answer)
        review = Review(answer_id=answer.pk, verdict=Verdict.PASS, problems=[], matched=matched)
        if not careless and chance() < (0.8 if flaw else 0.02):
            review.verdict = Verdict.DISCARD if chance() < 0.25 else Verdict.REVISE
            review.problems = [flaw or Problem.OTHER.value]
        if review.problems or member.is_adjudicator:
            review.note = self.bank.text(40)
        return self.rows.add(review)
