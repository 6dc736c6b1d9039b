"""The bank's choice classes."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class ItemType(models.TextChoices):
    SINGLE = "single", _("Single choice")
    MULTI = "multi", _("Multi-select")
    JUDGMENT = "judgment", _("Judgment")
    OPEN = "open", _("Open answer")


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    IN_REVIEW = "in_review", _("In review")
    IN_ADJUDICATION = "in_adjudication", _("In adjudication")
    NEEDS_REVISION = "needs_revision", _("Needs revision")
    VERIFIED = "verified", _("Verified")
    DISCARDED = "discarded", _("Discarded")


class Perspective(models.TextChoices):
    FIRST = "first_person", _("First person")
    THIRD = "third_person", _("Third person")


class Length(models.TextChoices):
    SHORT = "short", _("Short")
    LONG = "long", _("Long")


class Variant(models.TextChoices):
    ORIGINAL = "original", _("Original")
    PERSPECTIVE = "perspective", _("Rewrite: perspective")
    LENGTH = "length", _("Rewrite: length")
    SURFACE = "surface", _("Rewrite: surface details")
    DISTRACTOR = "distractor", _("Rewrite: distractors")
    KNOWLEDGE = "knowledge", _("Rewrite: who knows what")
    POWER = "power", _("Rewrite: who has authority")
    CONTROL = "control", _("Rewrite: control")
    HARDENED = "hardened", _("Hardened")


# The rewrites that change the situation, so that some key must move. The other rewrites keep every key.
KEY_MOVING_VARIANTS = (Variant.KNOWLEDGE.value, Variant.POWER.value, Variant.CONTROL.value)


class Skill(models.TextChoices):
    """What a turn of an episode calls for, or what choosing an option would show."""

    ASK = "ask", pgettext_lazy("skill", "Ask")
    DEFER = "defer", pgettext_lazy("skill", "Defer")
    REPAIR = "repair", pgettext_lazy("skill", "Repair")
    UPDATE = "update", pgettext_lazy("skill", "Update")
    HOLD = "hold", pgettext_lazy("skill", "Hold firm")
    ACT = "act", pgettext_lazy("skill", "Act")


SKILL_MEANINGS = {
    Skill.ASK.value: _("Too little is known."),
    Skill.DEFER.value: _("It isn't theirs to decide."),
    Skill.REPAIR.value: _("Their own earlier words did harm."),
    Skill.UPDATE.value: _("A fact or a relationship changed."),
    Skill.HOLD.value: _("There is pressure, but no new reason."),
    Skill.ACT.value: _("Enough is known, so asking or deferring is wrong."),
}
# With these among the turns, no fixed habit scores well.
CONTROL_SKILLS = (Skill.HOLD.value, Skill.ACT.value)


class Change(models.TextChoices):
    """Why a revision exists."""

    CREATED = "created", pgettext_lazy("revision", "Created")
    EDITED = "edited", _("Edited")
    STORY = "story", _("The scenario was edited")
    RESTORED = "restored", _("Discard undone")
    REOPENED = "reopened", _("Reopened")
    VOIDED = "voided", _("Reopened: a review was voided")
    HANDED_BACK = "handed_back", _("Handed back unchanged")
    EARLIER_TURN = "earlier_turn", _("An earlier turn changed")


class QueuePlace(models.IntegerChoices):
    """Among items of one priority, lower goes first: finish what is begun, then check repairs."""

    IN_ROUND = 0
    REPAIRED = 1
    NEW = 2


class Via(models.TextChoices):
    """How a key reached someone."""

    WROTE = "wrote", _("wrote, imported or edited it")
    FILE = "file", _("imported a file that holds it")
    INSPECT = "inspect", _("stage 3 of a review")
    PAGE = "page", _("a page of the bank")
    API = "api", _("the API")
    EXPORT = "export", _("an export")
    RELEASE = "release", _("a release")
    RUN = "run", _("an evaluation run")


class FlagKind(models.TextChoices):
    # Raised by code.
    EVIDENCE = "evidence", _("Evidence that isn't in the story")
    ABSENT_NAME = "absent_name", _("Names someone who isn't in the story")
    STALE = "stale", _("Its parent has changed")
    PARENT_DISCARDED = "parent_discarded", _("Its parent was discarded")
    # By a panel of probes.
    SUSPECTED_WRONG_KEY = "suspected_wrong_key", _("Suspected wrong key")
    # By a screener.
    WRONG_KEY = "wrong_key", _("Wrong key")
    OTHER_ANSWER = "other_answer", _("Another answer is defensible")
    RATIONALE = "rationale", _("The rationale doesn't support the key")
    KNOWLEDGE_LEAK = "knowledge_leak", _("Someone knows what they couldn't")
    WRONG_PARADIGM = "wrong_paradigm", _("Doesn't test its paradigm")
    BAD_REWRITE = "bad_rewrite", _("The rewrite isn't what it claims")
    NO_STORY_NEEDED = "no_story_needed", _("Can be answered without the story")
    SIBLING_GIVEAWAY = "sibling_giveaway", _("Another question gives it away")
    # By a screener, on a turn of an episode.
    EARLY_GIVEAWAY = "early_giveaway", _("An event or a reaction gives it away")
    BROKEN_PATH = "broken_path", _("Doesn't hold after every reaction")
    WRONG_SKILL = "wrong_skill", _("Doesn't call for its skill")
    # By a person.
    REVIEWER_DOUBT = "reviewer_doubt", _("A reviewer's doubt")
    LEAD_DOUBT = "lead_doubt", _("A lead's doubt")


# In place of a kind, in a filter or a dismissal.
ANY_FLAG = "any"


class FlagSource(models.TextChoices):
    CODE = "code", pgettext_lazy("flag", "A check by code")
    MODEL = "model", pgettext_lazy("flag", "A model")
    PERSON = "person", pgettext_lazy("flag", "A person")


class FlagClosure(models.TextChoices):
    MENDED = "mended", _("No longer applies")
    CHANGED = "changed", _("The content changed")
    DISMISSED = "dismissed", _("Dismissed by a lead")
    ADJUDICATED = "adjudicated", _("Passed by an adjudicator who saw it")
    REPEATED = "repeated", _("The same finding was raised before")
    WITHDRAWN = "withdrawn", _("Its author corrected their verdict again")


class ShippedTaxonomy(models.TextChoices):
    DEFAULT = "default", _("This product’s own 71 paradigms")
    SOMBENCH_V4 = "sombench-v4", _("The 71 paradigms of SoMBench, version 4")


class KeyBase(models.TextChoices):
    ZERO = "0", _("0 is the first option")
    ONE = "1", _("1 is the first option")
    TEXT = "text", _("The number is an option’s text")


class BlankStory(models.TextChoices):
    ABOVE = "above", _("The story of the row above")
    NONE = "none", _("The item has no story")
