"""Random histories of a small team. After each step the server must agree with the ledger."""

import json
import random
import shutil
from collections import Counter
from functools import wraps
from types import SimpleNamespace

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotation.models import Item
from releases.models import Release
from releases.storage import folder_of
from review.figures.funnel import funnel_of
from review.models import Answer, Assignment, Outcome
from sombench_core import ids
from sombench_site.operations.verify import verify
from tests.review.random_team import ADJUDICATORS, PATHS, POSTS, REVIEWERS, Players, changed
from tests.review.reference_model import Entry, Ledger
from tests.support import rows

MUST_HAPPEN = {
    *("verified", "needs_revision", "adjudication", "repair", "verified after a change", "freeze"),
    *("takeover", "late review", "outdated review", "exposed review", "seat given up", "resubmission", "skip"),
}


ACTS = []
EITHER = [False, True]


def step(**choices):
    """A rule, followed by any act and by some work: Hypothesis turns rules off at random, which starves the rest."""

    def decorate(act):
        ACTS.append((act, choices))

        @wraps(act)
        def and_meanwhile(self, **drawn):
            act(self, **drawn)
            other, its_choices = self.chance.choice(ACTS)
            chosen = {name: self.chance.choice(values) for name, values in its_choices.items()}
            note(f"# then {other.__name__}({chosen}), and two people work")
            other(self, **chosen)
            for _person in range(2):
                self.work(self.someones_seat(), self.chance.choice([2, 3, 3, 3, 3]))

        return rule(**{name: st.sampled_from(values) for name, values in choices.items()})(and_meanwhile)

    return decorate


class History(Players, RuleBasedStateMachine):
    def __init__(self, cast, people, events):
        super().__init__(people)
        self.cast, self.events, self.releases = cast, events, {}
        self.example = transaction.atomic()
        self.example.__enter__()

    def teardown(self):
        transaction.set_rollback(True)
        self.example.__exit__(None, None, None)
        for folder in self.releases.values():
            shutil.rmtree(folder)
        self.events.update(self.ledger.events if self.ledger else {})

    @initialize(
        seed=st.integers(), allow_exposed=st.sampled_from([True, True, True, False]), require_two_matches=st.booleans()
    )
    def choose_settings(self, seed, **chosen):
        # Picks among what exists at each step, so that no draw of Hypothesis depends on the state.
        self.chance = random.Random(seed)
        self.cast.project.refresh_from_db()
        self.cast.set(**chosen)
        entries = [
            Entry(item.pk, item.scenario_id, item.family_id, item.current.answer, bool(item.scenario.current.story))
            for item in self.cast.project.items.select_related("current", "scenario__current").order_by("position")
        ]
        self.ledger = Ledger(entries, **chosen)

    @step(post=POSTS)
    def claim(self, post):
        self.take(*post)

    @step()
    def submit(self):
        if seat := self.pick_seat(lambda seat: seat.stage != "done"):
            self.send(seat)

    @step()
    def come_back_late(self):
        self.work(self.pick_seat(lambda seat: seat.state == "taken_over" and seat.stage != "done"))

    @step(alike=EITHER)
    def resubmit(self, alike):
        if seat := self.pick_seat(lambda seat: seat.sent and seat.who not in self.ledger.paused):
            stage, body = self.chance.choice(list(seat.sent.items()))
            body = body if alike else changed(stage, body)
            response = self.people[seat.who].post(f"assignments/{seat.id}/{PATHS[stage]}", **body)
            assert response.status_code == (200 if alike else 409), response.text
            self.events["resubmission"] += 1

    @step()
    def skip(self):
        if seat := self.unfinished_seat():
            response = self.people[seat.who].post(f"assignments/{seat.id}/skip", reason="不熟悉。")
            assert response.status_code == (409 if "solve" in seat.sent else 200)
            if response.status_code == 200:
                seat.state = "skipped"
                self.events["skip"] += 1

    @step(comes_back=EITHER)
    def expire(self, comes_back):
        full = lambda seat: seat.state == "open" and len(self.ledger.holders(seat.round, seat.role)) == 2  # noqa: E731
        if seat := self.pick_seat(full) or self.unfinished_seat():
            self.cast.expire({"id": seat.id})
            seat.idle = True
            for who, role in POSTS:
                if role == seat.role and who != seat.who and seat.state == "open":
                    self.take(who, role)
            self.work(seat, 3 if comes_back else 0)

    @step(who=REVIEWERS + ADJUDICATORS[:1])
    def pause_or_resume(self, who):
        # At most one is away, or the team would seldom be large enough.
        who = next(iter(self.ledger.paused), who)
        self.ledger.paused ^= {who}
        self.cast.pause(self.people[who], who in self.ledger.paused)

    @step(who=["lead", "lin"], story=EITHER, under_review=EITHER)
    def edit(self, who, story, under_review):
        seat = under_review and self.unfinished_seat()
        entry = self.pick_item(lambda entry: entry.status != "discarded" and (not seat or entry.id in seat.keys))
        if entry and who not in self.ledger.paused:
            self.change(who, entry, story)

    @step(story=EITHER)
    def repair(self, story):
        while entry := self.pick_item(lambda entry: entry.status == "needs_revision"):
            self.change("editor", entry, story)
            self.events["repair"] += 1

    @step()
    def discard_or_restore(self):
        entry = self.pick_item(lambda entry: entry.status == "discarded") or self.pick_item()
        action = "restore" if entry.status == "discarded" else "discard"
        assert self.cast.lead.post(f"items/{entry.id}/{action}", note="再想想。").status_code == 200
        if action == "restore":
            self.ledger.revised("lead", [entry])
        else:
            entry.status = "discarded"

    @step(while_solving=EITHER)
    def open_a_key(self, while_solving):
        if "lin" not in self.ledger.paused:
            seat = while_solving and self.take("lin", "reviewer")
            entry = self.pick_item(lambda entry: not seat or entry.family == seat.family)
            assert self.people["lin"].get(f"items/{entry.id}", keys=True).json()["answer"] == entry.key
            self.ledger.saw("lin", [entry.revision])

    @step()
    def freeze(self):
        verified = [
            (each.id, each.number, each.key) for each in self.ledger.items.values() if each.status == "verified"
        ]
        response = self.cast.lead.post("projects/som/releases", version=str(next(self.serial)))
        assert response.status_code == (201 if verified else 409), response.text
        if verified:
            folder = folder_of(Release.objects.get(version=response.json()["version"]))
            self.releases[response.json()["digest"]] = folder
            released = map(json.loads, (folder / "items.jsonl").read_bytes().splitlines())
            assert [(each["id"], each["revision"], each["answer"]) for each in released] == verified
            self.events["freeze"] += 1

    @invariant()
    def every_status_follows_from_the_table_and_the_current_revision(self):
        stored = {
            item: (revision, status) for item, revision, status in Item.objects.values_list("pk", "current", "status")
        }
        assert stored == {entry.id: (entry.revision, entry.status) for entry in self.ledger.items.values()}

    @invariant()
    def outcomes_name_exactly_the_reviews_that_count(self):
        seats = [f"{review}__answer__assignment" for review in ("first", "second", "adjudication")]
        stored = [
            (revision, result, sorted(filter(None, counted)))
            for revision, result, *counted in Outcome.objects.values_list("revision", "result", *seats)
        ]
        assert sorted(stored) == sorted(self.ledger.outcomes)

    @invariant()
    def acknowledged_submissions_and_their_exposed_marks_stand(self):
        stored = {}
        for seat, stage, exposed, coherent, clear in Assignment.objects.values_list(
            "pk", "stage", "exposed", "coherent", "boundaries_clear"
        ):
            check = {} if coherent is None else {"scenario": {"coherent": coherent, "boundaries_clear": clear}}
            stored[seat] = (stage, exposed, check)
        for answer in Answer.objects.select_related("review"):
            sent, item = stored[answer.assignment_id][2], answer.revision_id.rpartition(".")[0]
            sent.setdefault("solve", {"answers": {}})["answers"][item] = answer.given
            if review := getattr(answer, "review", None):
                said = {"verdict": review.verdict, "note": review.note}
                said |= {"problems": review.problems} if review.problems else {}
                said |= {"matched": review.matched} if isinstance(answer.given, str) else {}
                sent.setdefault("inspect", {"verdicts": {}})["verdicts"][item] = said
        assert stored == {seat.id: (seat.stage, seat.exposed, seat.sent) for seat in self.ledger.seats}

    @invariant()
    def the_funnel_adds_up(self):
        assert funnel_of(self.cast.project.items.all()) == self.ledger.funnel()

    @invariant()
    def releases_never_change(self):
        assert set(Release.objects.values_list("digest", flat=True)) == self.releases.keys()
        for digest, folder in self.releases.items():
            assert verify(folder, digest=digest).differences == []


@pytest.mark.slow
def test_the_promises_hold_whatever_the_team_does(cast, monkeypatch):
    # The queue is ordered by random ids, so a run repeats only if they do.
    id_source = random.Random(0)
    monkeypatch.setattr(ids, "secrets", SimpleNamespace(randbelow=id_source.randrange))
    people = {name: getattr(cast, name) for name in ("lead", "editor", "ann", "ben", "adjudicator")}
    for name, *roles in (("cai", "reviewer"), ("lin", "lead", "reviewer"), ("dan", "reviewer", "adjudicator")):
        people[name] = cast.add(name, *roles)
    for person in people.values():
        assert person.api  # its token must outlive each example's rollback
    cast.load(
        *(make(family_id="钥匙") for make in (rows.single, rows.open_item)),
        rows.judgment(story="第二天，" + rows.STORY, family_id="钥匙"),
        *(make(story="小周以为会议改到了周五。") for make in (rows.single, rows.multi)),
        rows.single(story=""),
    )
    events = Counter()

    def new_history():
        id_source.seed(1)
        return History(cast, people, events)

    run_state_machine_as_test(
        new_history,
        settings=settings(
            max_examples=20,
            stateful_step_count=15,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],  # shrinking would take many minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert MUST_HAPPEN - set(+events) == set()
