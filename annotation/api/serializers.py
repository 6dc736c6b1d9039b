"""The serializers that other apps use too: an item, a filter and `keys`. The rules are in `content` and `filters`."""

from rest_framework import serializers

from accounts.enums import Language
from annotation.enums import FlagKind, ItemType, Length, Perspective, Skill, Status, Variant
from annotation.filters import FLAG_CHOICES, Structure
from sombench_core.api import Input


def _text(*, nullable: bool = False) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, allow_null=nullable)


def _texts() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)


def _choice(values: list[str]) -> serializers.ChoiceField:
    return serializers.ChoiceField(values, required=False, allow_blank=True, allow_null=True)


class ContentInput(Input):
    story = _text()
    language = serializers.ChoiceField(Language.values, required=False)
    perspective = _choice(Perspective.values)
    length = _choice(Length.values)
    knowledge = serializers.ListField(child=serializers.DictField(), required=False)
    type = serializers.ChoiceField(ItemType.values, required=False)
    question = _text()
    options = _texts()
    answer = _texts()
    reference = _text()
    points = _texts()
    rationale = _text()
    evidence = _texts()
    option_reasons = _texts()
    paradigm = _text(nullable=True)
    turn = serializers.IntegerField(required=False, allow_null=True, help_text="From 1. Null outside an episode.")
    event = _text()
    reactions = _texts()
    skill = _choice(Skill.values)
    moves = serializers.ListField(child=_choice(Skill.values), required=False)


class FlagShape(serializers.Serializer):
    kind = serializers.ChoiceField(FlagKind.values)
    detail = serializers.CharField()


class ItemShape(ContentInput):
    """An item record with its place in the bank. Without keys, only the story, question and options are in it."""

    id = serializers.CharField()
    revision = serializers.IntegerField()
    scenario_id = serializers.CharField()
    family_id = _text()
    parent_id = _text(nullable=True)
    source_id = _text(nullable=True)
    variant = _choice(Variant.values)
    origin = serializers.DictField(required=False)
    meta = serializers.DictField(required=False)
    status = serializers.ChoiceField(Status.values)
    batch = serializers.CharField()
    priority = serializers.IntegerField()
    held = serializers.BooleanField()
    repair_later = serializers.BooleanField(
        required=False, help_text="Without keys, of an episode's first turn: a later turn needs revision."
    )
    episode_status = serializers.ChoiceField(
        Status.values,
        required=False,
        help_text="Without keys, of an episode's first turn: the status of the whole. Verified only if every turn is.",
    )
    stale = serializers.BooleanField(required=False, help_text="A variant whose parent has changed since.")
    flags = FlagShape(many=True, required=False, help_text="Its open flags.")


class SubsetFields(serializers.Serializer):
    structure = _choice(Structure.values)
    type = _choice(ItemType.values)
    perspective = _choice(Perspective.values)
    length = _choice(Length.values)
    variant = _choice(Variant.values)
    paradigm = serializers.CharField(required=False, help_text="The code of a paradigm, sub-dimension or dimension.")
    batch = _texts()
    without_batch = _texts()


class FilterFields(SubsetFields):
    q = serializers.CharField(required=False, allow_blank=True, help_text="Text to search for.")
    status = _choice(Status.values)
    flag = _choice(FLAG_CHOICES)
    held = serializers.BooleanField(default=None, allow_null=True)


class KeysQuery(serializers.Serializer):
    keys = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Keys are included unless the caller also takes seats. Seeing a key bars you from reviewing it.",
    )


class FilterInput(Input, FilterFields):
    pass
