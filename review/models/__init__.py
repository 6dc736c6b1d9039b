from review.models.corrections import Correction
from review.models.discussion import Message, MessageSight, Thread
from review.models.disputes import Dispute, Ruling
from review.models.exercises import Exercise, ExerciseScenario
from review.models.rounds import Answer, Assignment, Outcome, Review, Round, RoundItem, TurnAnswer
from review.models.tallies import Reading, Tally
from review.models.targets import Deadline, WeeklyTarget, WorkPeriod
from review.models.voiding import VoidedRevision, Voiding
from review.models.workbench import Draft, Guidelines

__all__ = [
    "Answer",
    "Assignment",
    "Correction",
    "Deadline",
    "Dispute",
    "Draft",
    "Exercise",
    "ExerciseScenario",
    "Guidelines",
    "Message",
    "MessageSight",
    "Outcome",
    "Reading",
    "Review",
    "Round",
    "RoundItem",
    "Ruling",
    "Tally",
    "Thread",
    "TurnAnswer",
    "VoidedRevision",
    "Voiding",
    "WeeklyTarget",
    "WorkPeriod",
]
