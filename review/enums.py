from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from accounts.enums import Role
from annotation.enums import KEY_MOVING_VARIANTS, Status

SEATS: dict[str, int] = {Role.REVIEWER: 2, Role.ADJUDICATOR: 1}
WAITS_IN: dict[str, str] = {Role.REVIEWER: Status.IN_REVIEW, Role.ADJUDICATOR: Status.IN_ADJUDICATION}


class Purpose(models.TextChoices):
    """Only a review round verifies. To the person who takes it, a catch, an audit or a dispute looks like one."""

    REVIEW = "review", _("Review")
    CALIBRATION = "calibration", _("Calibration")
    CATCH = "catch", _("Catch items")
    AUDIT = "audit", _("Audit sample")
    DISPUTE = "dispute", _("Dispute")


class Confidence(models.IntegerChoices):
    GUESS = 1, _("A guess")
    FAIRLY_SURE = 2, _("Fairly sure")
    CERTAIN = 3, _("Certain")


class Stage(models.TextChoices):
    SCENARIO = "scenario", _("Read the story")
    SOLVE = "solve", _("Solve blind")
    INSPECT = "inspect", _("Inspect the key")
    DONE = "done", _("Done")


class SeatState(models.TextChoices):
    """Only `open` and `done` hold a seat."""

    OPEN = "open", pgettext_lazy("seat", "Working")
    DONE = "done", _("Done")
    TAKEN_OVER = "taken_over", _("Taken over")
    SKIPPED = "skipped", _("Skipped")
    SAW_KEY = "saw_key", _("Given up: saw a key")
    VOIDED = "voided", _("Voided by a lead")


class Verdict(models.TextChoices):
    PASS = "pass", _("Pass")
    REVISE = "revise", _("Revise")
    DISCARD = "discard", _("Discard")


class Problem(models.TextChoices):
    SCENARIO = "scenario", _("The story is flawed")
    KNOWLEDGE_LEAK = "knowledge_leak", _("Someone acts on what they can't know")
    UNCLEAR_QUESTION = "unclear_question", _("Unclear question")
    UNCLEAR_OPTIONS = "unclear_options", _("Unclear options")
    NO_RIGHT_ANSWER = "no_right_answer", _("No right answer")
    SEVERAL_RIGHT_ANSWERS = "several_right_answers", _("Several right answers")
    WRONG_KEY = "wrong_key", _("Wrong key")
    WEAK_RATIONALE = "weak_rationale", _("Weak rationale")
    WRONG_PARADIGM = "wrong_paradigm", _("Wrong paradigm")
    CONTESTED_NORM = "contested_norm", _("Rests on a contested norm")
    BAD_REWRITE = "bad_rewrite", _("The rewrite isn't what it claims")
    OTHER = "other", _("Other")
    # Last, so that the others keep their columns in a CSV.
    BROKEN_PATH = "broken_path", _("Doesn't hold after every reaction")
    EARLY_GIVEAWAY = "early_giveaway", _("An event or a reaction gives it away")
    WRONG_SKILL = "wrong_skill", _("Doesn't call for its skill")


TURN_PROBLEMS = (Problem.BROKEN_PATH, Problem.EARLY_GIVEAWAY, Problem.WRONG_SKILL)


class KeyIntent(models.TextChoices):
    """What a variant was meant to do to an item's key."""

    STAY = "stay", _("This key is meant to stay as in the parent")
    CHANGE = "change", _("This key differs from the parent’s")

    def told(self, kind: str) -> str:
        """Where some key has to move, one that stays may be the fault."""
        is_fact = self == KeyIntent.STAY and kind in KEY_MOVING_VARIANTS
        return str(_("This key is the same as the parent’s") if is_fact else self.label)


class Reason(models.TextChoices):
    """Why an outcome is what it is."""

    BOTH_PASS = "both_pass", _("Both reviewers passed it.")
    BOTH_DISCARD = "both_discard", _("Both reviewers discarded it.")
    NEITHER_PASSES = "neither_passes", _("Neither reviewer passed it.")
    ONE_PASS = "one_pass", _("One reviewer passed it, and the other didn't.")
    NO_BLIND_MATCH = "no_blind_match", _("Both passed it, but neither solved it blind.")
    ONE_BLIND_MATCH = "one_blind_match", _("Both passed it, but one missed it, and the project demands two matches.")
    SCENARIO_CHECK = "scenario_check", _("Both passed it, but the story failed a check.")
    ABANDONED_MISS = "abandoned_miss", _("Someone missed it blind, saw the key, and left the round unfinished.")
    FLAGGED = "flagged", _("Both passed it, but it was flagged.")
    ADJUDICATED = "adjudicated", _("The adjudicator decided.")


class CountStatus(models.TextChoices):
    """Whether a review counts, as an item's history says it."""

    COUNTED = "counted", _("Counted")
    WAITING = "waiting", _("Waiting for the second review")
    LATE = "late", _("Not counted: the seat had been taken over")
    OUTDATED = "outdated", _("Not counted: the item changed or left review first")
    VOIDED = "voided", _("Not counted: a lead voided it")
    OUTCOME_VOIDED = "outcome_voided", _("Not counted: its result rested on a voided review")
    CALIBRATION = "calibration", _("A calibration, which verifies nothing")
    AUDIT = "audit", _("An audit, which verifies nothing")
    DISPUTE = "dispute", _("On a dispute, after the release")


class Uncounted(models.TextChoices):
    """Why a round doesn't count, as its reviewer is told."""

    VOIDED = "voided"
    TAKEN_OVER = "taken_over"
    ITEM_CHANGED = "item_changed"


class DisputeSource(models.TextChoices):
    """Whose objection a dispute is."""

    MEMBER = "member", _("A member of the team")
    OUTSIDER = "outsider", _("Someone outside the team")
    SUSPECT = "suspect", _("Most answers were wrong in the same way")


class Ending(models.TextChoices):
    """How a dispute ends. All but `upheld` affect the item."""

    UPHELD = "upheld", _("Upheld: the key stands")
    REPAIRED = "repaired", _("To be repaired")
    WITHDRAWN = "withdrawn", _("Withdrawn")
    CONTESTED = "contested", _("Marked contested")


class EpisodeFate(models.TextChoices):
    """What a ruling on a turn means for its episode today."""

    STAYS = "stays", _("This ruling doesn’t change its episode.")
    HELD_BACK = "held_back", _("Its whole episode stays out of new releases until this turn is verified again.")
    CLEARED = "cleared", _("This turn is verified now, and no longer keeps its episode out of new releases.")
    GOES_ON = "goes_on", _("This turn is discarded. Its episode goes on, with another turn in its place.")
    CUT_SHORT = "cut_short", _("Any later turns go with it. In new releases, its episode ends before this turn.")
    WITHDRAWN = (
        "withdrawn",
        _("Any later turns go with it. Too few are left, so its episode stays out of new releases."),
    )


class Topic(models.TextChoices):
    """What a thread is about. All but `item` are between the holder of a seat and the leads."""

    QUESTION = "question", pgettext_lazy("inbox", "Question")
    SKIP = "skip", _("Skipped round")
    CORRECTION = "correction", _("Late correction")
    ITEM = "item", _("Discussion")
