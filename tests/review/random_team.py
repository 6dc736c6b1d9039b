"""A team that acts at random through the API, and tells the ledger what the server acknowledged."""

from itertools import count

from review.models import Assignment
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE

# Lin is also a lead, so she can open keys and edit.
REVIEWERS, ADJUDICATORS = ["ann", "ben", "cai", "lin", "dan"], ["adjudicator", "dan"]
POSTS = [*((name, "reviewer") for name in REVIEWERS), *((name, "adjudicator") for name in ADJUDICATORS)]
QUEUES = {"reviewer": "reviews", "adjudicator": "adjudications"}
PATHS = {"scenario": "scenario-check", "solve": "answers", "inspect": "verdicts"}


def random_body(seat, chance):
    if seat.stage == "scenario":
        return {"coherent": chance.random() < 0.95, "boundaries_clear": chance.random() < 0.95}
    if seat.stage == "solve":
        guess = lambda key: key if chance.random() < 0.6 else [chance.choice("ABC")]  # noqa: E731
        return {"answers": {item: guess(key) if key else "她会意外。" for item, key in seat.keys.items()}}
    return {
        "verdicts": {
            item: chance.choices([PASS, REVISE, DISCARD], [6, 3, 1])[0]
            | ({} if key else {"matched": chance.random() < 0.6})
            for item, key in seat.keys.items()
        }
    }


def another(answer):
    return "改了。" if isinstance(answer, str) else ["B"] if answer == ["A"] else ["A"]


def changed(stage, body):
    if stage == "scenario":
        return body | {"coherent": not body["coherent"]}
    if stage == "solve":
        return {"answers": {item: another(given) for item, given in body["answers"].items()}}
    return {"verdicts": {item: said | {"note": "改了。"} for item, said in body["verdicts"].items()}}


class Players:
    def __init__(self, people):
        super().__init__()
        self.people, self.serial = people, count()
        self.ledger = self.chance = None

    def pick_item(self, wanted=lambda entry: True):
        return self.chance.choice([entry for entry in self.ledger.items.values() if wanted(entry)] or [None])

    def pick_seat(self, wanted):
        return self.chance.choice([seat for seat in self.ledger.seats if wanted(seat)] or [None])

    def take(self, who, role):
        response = self.people[who].post(f"projects/som/{QUEUES[role]}/next")
        if who in self.ledger.paused:
            assert response.status_code == 403
            return None
        if held := [seat for seat in self.ledger.open_seats(who) if seat.role == role]:
            assert response.json()["id"] == held[0].id
            held[0].idle = False
            return held[0]
        if response.status_code == 204:
            return None
        row = Assignment.objects.select_related("round__scenario_revision").get(pk=response.json()["id"])
        unseated = set(row.round.assignments.exclude(state__in=["open", "done"]).values_list("pk", flat=True))
        scenario = row.round.scenario_revision.scenario_id
        seat = self.ledger.seated(
            seat_id=row.pk, who=who, role=role, round_id=row.round_id, scenario=scenario, unseated=unseated
        )
        assert (row.stage, sorted(row.revision_ids)) == (seat.stage, sorted(seat.revisions.values()))
        return seat

    def send(self, seat):
        """The seat's next stage. Returns whether it was stored."""
        body = random_body(seat, self.chance)
        response = self.people[seat.who].post(f"assignments/{seat.id}/{PATHS[seat.stage]}", **body)
        expected = 403 if seat.who in self.ledger.paused else 409 if seat.state in ("skipped", "saw_key") else 200
        assert response.status_code == expected, response.text
        if expected == 200:
            self.ledger.submitted(seat, body)
            assert response.json()["stage"] == seat.stage
        return expected == 200

    def work(self, seat, stages=3):
        for _stage in range(stages):
            if seat and seat.stage != "done":
                self.send(seat)

    def someones_seat(self):
        """That of the first person, in a random order, who has one or is offered one."""
        return next(filter(None, (self.take(*post) for post in self.chance.sample(POSTS, len(POSTS)))), None)

    def unfinished_seat(self):
        seat = self.someones_seat()
        self.work(seat, self.chance.choice([0, 1, 2]) if seat and not seat.sent else 0)
        return seat if seat and seat.stage != "done" else None

    def change(self, who, entry, story):
        text, touched, old = f"第{next(self.serial)}次修改。", [entry], entry.revision
        if story and entry.has_story:
            fields = {"story": rows.STORY + text}
            siblings = [each for each in self.ledger.items.values() if each.scenario == entry.scenario]
            touched = [each for each in siblings if each.status != "discarded"]
        else:
            entry.key = entry.key and another(entry.key)
            fields = {"rationale": text, "answer": entry.key}
        response = self.people[who].post(f"items/{entry.id}/revisions", base=entry.number, note="修改。", **fields)
        assert response.status_code == 201, response.text
        self.ledger.saw(who, [old])
        self.ledger.revised(who, touched)
