from review.models.disputes import Dispute, Ruling
from review.models.exercises import Exercise, ExerciseScenario
from review.models.rounds import Answer, Assignment, Outcome, Review, Round, RoundItem
from review.models.tallies import Reading, Tally
from review.models.targets import Deadline, WeeklyTarget, WorkPeriod
from review.models.voiding import VoidedRevision, Voiding
from review.models.workbench import Draft, Guidelines

__all__ = [
    "Answer",
    "Assignment",
    "Deadline",
    "Dispute",
    "Draft",
    "Exercise",
    "ExerciseScenario",
    "Guidelines",
    "Outcome",
    "Reading",
    "Review",
    "Round",
    "RoundItem",
    "Ruling",
    "Tally",
    "VoidedRevision",
    "Voiding",
    "WeeklyTarget",
    "WorkPeriod",
]
