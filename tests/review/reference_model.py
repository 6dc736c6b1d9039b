"""The review rules stated a second time, in plain Python and with none of the product's code.

The ledger is told what people did and what the server acknowledged, and works out what must follow.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

CAPACITY = {"reviewer": 2, "adjudicator": 1}
WAITS_IN = {"reviewer": "in_review", "adjudicator": "in_adjudication"}
RESULTS = {"pass": "verified", "revise": "needs_revision", "discard": "discarded"}


@dataclass
class Entry:
    """An item."""

    id: str
    scenario: str
    family: str
    key: list[str]  # empty for an open item
    has_story: bool
    number: int = 1
    status: str = "in_review"

    @property
    def revision(self):
        return f"{self.id}.{self.number}"


@dataclass(eq=False)
class Seat:
    id: str
    who: str
    role: str
    round: str
    family: str
    stage: str
    revisions: dict[str, str]  # by item, as are the keys
    keys: dict[str, list[str]]
    state: str = "open"
    idle: bool = False
    left_with_key: bool = False
    exposed: bool = False
    sent: dict[str, dict] = field(default_factory=dict)  # the acknowledged bodies, by stage

    def matched(self, item):
        """None while nobody can tell."""
        if self.keys[item]:
            return self.sent["solve"]["answers"][item] == self.keys[item]
        return self.sent["inspect"]["verdicts"][item]["matched"] if "inspect" in self.sent else None

    def verdict(self, item):
        return self.sent["inspect"]["verdicts"][item]["verdict"]

    @property
    def story_failed(self):
        return False in self.sent.get("scenario", {}).values()


class Ledger:
    def __init__(self, entries, *, allow_exposed, require_two_matches):
        self.items = {entry.id: entry for entry in entries}
        self.allow_exposed, self.matches_needed = allow_exposed, 2 if require_two_matches else 1
        self.seats = []
        self.rounds = {}  # round → {item: revision}
        self.seen = defaultdict(set)  # person → revisions
        self.wrote = defaultdict(set)  # person → items
        self.paused = set()
        self.outcomes = []  # (revision, result, the counted seats)
        self.events = Counter()

    def is_exposed(self, who, family):
        return any(self.items[revision.rpartition(".")[0]].family == family for revision in self.seen[who])

    def is_barred(self, who, round_id, family):
        contents = self.rounds[round_id]
        if self.wrote[who] & contents.keys() or self.seen[who] & set(contents.values()):
            return True
        return not self.allow_exposed and self.is_exposed(who, family)

    def holders(self, round_id, role):
        return [
            seat
            for seat in self.seats
            if (seat.round, seat.role) == (round_id, role) and seat.state in ("open", "done")
        ]

    def open_seats(self, who):
        return [seat for seat in self.seats if (seat.who, seat.state) == (who, "open")]

    def saw(self, who, revisions):
        self.seen[who].update(revisions)
        for seat in self.seats:
            solving = seat.stage in ("scenario", "solve") and seat.state in ("open", "taken_over")
            if seat.who == who and solving and self.is_barred(who, seat.round, seat.family):
                seat.state = "saw_key"
                self.events["seat given up"] += 1

    def revised(self, who, entries):
        for entry in entries:
            entry.number, entry.status = entry.number + 1, "in_review"
            self.wrote[who].add(entry.id)
        self.saw(who, [entry.revision for entry in entries])

    def seated(self, *, seat_id, who, role, round_id, scenario, unseated):
        """Checks that the new seat was allowed. `unseated` holds the ids of the seats that the server took away."""
        waiting = [each for each in self.items.values() if (each.scenario, each.status) == (scenario, WAITS_IN[role])]
        if round_id not in self.rounds:
            in_rounds = {revision for contents in self.rounds.values() for revision in contents.values()}
            self.rounds[round_id] = {each.id: each.revision for each in waiting if each.revision not in in_rounds}
        entries = [each for each in waiting if each.revision in self.rounds[round_id].values()]
        assert entries, "a round with nothing to do was offered"
        family = entries[0].family
        assert not self.is_barred(who, round_id, family), f"{who} wrote it or has seen a key"
        assert not [seat for seat in self.seats if (seat.who, seat.round) == (who, round_id)], f"{who} sits twice"
        assert family not in [seat.family for seat in self.open_seats(who)], f"{who} has two seats in a family"
        holders = self.holders(round_id, role)
        losers = [seat for seat in holders if seat.id in unseated]
        assert len(losers) == (len(holders) == CAPACITY[role]), "a seat is taken over only when none is empty"
        for loser in losers:
            assert loser.state == "open" and (loser.idle or loser.who in self.paused), "a held seat was taken over"
            loser.state, loser.left_with_key = "taken_over", loser.stage == "inspect"
            self.events["takeover"] += 1
        stage = "scenario" if entries[0].has_story else "solve"
        revisions, keys = {each.id: each.revision for each in entries}, {each.id: each.key for each in entries}
        self.seats.append(Seat(seat_id, who, role, round_id, family, stage, revisions, keys))
        return self.seats[-1]

    def submitted(self, seat, body):
        stage, seat.idle = seat.stage, False
        seat.sent[stage] = body
        seat.stage = {"scenario": "solve", "solve": "inspect", "inspect": "done"}[stage]
        if stage == "solve":
            seat.exposed = self.is_exposed(seat.who, seat.family)
            self.events["exposed review"] += seat.exposed
            self.saw(seat.who, seat.revisions.values())
        if stage == "inspect":
            self.events["late review"] += seat.state == "taken_over"
            if seat.state == "open" or len(self.holders(seat.round, seat.role)) < CAPACITY[seat.role]:
                seat.state = "done"
                self._settle(seat)

    def _settle(self, finished):
        reviewers = [seat for seat in self.holders(finished.round, "reviewer") if seat.state == "done"]
        for item, revision in finished.revisions.items():
            entry = self.items[item]
            if (entry.revision, entry.status) != (revision, WAITS_IN[finished.role]):
                self.events["outdated review"] += 1
            elif finished.role == "adjudicator":
                self._decided(entry, RESULTS[finished.verdict(item)], [*reviewers, finished])
                self.events["adjudication"] += 1
            elif len(reviewers) == 2:
                self._decided(entry, self._by_the_table(item, reviewers), reviewers)

    def _by_the_table(self, item, pair):
        left = [seat for seat in self.seats if seat.round == pair[0].round and seat.left_with_key]
        if any(seat.state == "taken_over" and seat.matched(item) is False for seat in left):
            return "in_adjudication"
        verdicts = sorted(seat.verdict(item) for seat in pair)
        solved = sum(seat.matched(item) for seat in pair) >= self.matches_needed
        if verdicts == ["pass", "pass"] and solved and not any(seat.story_failed for seat in pair):
            return "verified"
        if verdicts == ["discard", "discard"]:
            return "discarded"
        if verdicts in (["revise", "revise"], ["discard", "revise"]):
            return "needs_revision"
        return "in_adjudication"

    def _decided(self, entry, result, counted):
        entry.status = result
        self.outcomes.append((entry.revision, result, sorted(seat.id for seat in counted)))
        self.events[result] += 1
        self.events["verified after a change"] += result == "verified" and entry.number > 1

    def funnel(self):
        statuses = Counter(entry.status for entry in self.items.values())
        decided = {revision for revision, _result, _seats in self.outcomes}
        revised = sum(
            entry.status == "verified" and any(f"{entry.id}.{number}" in decided for number in range(entry.number))
            for entry in self.items.values()
        )
        return {
            "candidates": len(self.items),
            "first_pass": statuses["verified"] - revised,
            "revised": revised,
            "verified": statuses["verified"],
            "discarded": statuses["discarded"],
            "pending": len(self.items) - statuses["verified"] - statuses["discarded"],
        }
