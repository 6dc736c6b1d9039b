"""The shapes of the bank's requests and replies. The rules themselves are in `content`."""

from rest_framework import serializers

from accounts.models import Language
from annotation.enums import ItemType, Length, Perspective, Status, Variant
from annotation.importing.options import BlankStory, KeyBase
from sombench_core.api import Input, PageQuery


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
    rationale = _text()
    evidence = _texts()
    option_reasons = _texts()
    paradigm = _text(nullable=True)


class NewItemInput(ContentInput):
    scenario_id = serializers.CharField(required=False, help_text="Add the item to this scenario.")
    draft = serializers.BooleanField(default=False)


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
    stale = serializers.BooleanField(required=False, help_text="A variant whose parent has changed since.")


class SubsetFields(serializers.Serializer):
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
    held = serializers.BooleanField(default=None, allow_null=True)


class KeysQuery(serializers.Serializer):
    keys = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Keys are included unless the caller also takes seats. Seeing a key bars you from reviewing it.",
    )


class ItemsQuery(FilterFields, KeysQuery, PageQuery):
    pass


class FilterInput(Input, FilterFields):
    pass


class MetaInput(Input):
    meta = serializers.DictField()


class ImportInput(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    language = serializers.ChoiceField(Language.values, default="", allow_blank=True)
    map = serializers.ListField(child=serializers.CharField(), default=list, help_text="FIELD=COLUMN")
    key_base = serializers.ChoiceField(KeyBase.values, default="", allow_blank=True, help_text="For numeric keys.")
    blank_story = serializers.ChoiceField(BlankStory.values, default="", allow_blank=True)
    sheet = serializers.ListField(child=serializers.CharField(), default=list, help_text="Read only these sheets.")
    no_header = serializers.BooleanField(default=False)
    encoding = serializers.CharField(default="", allow_blank=True, max_length=40)
    batch = serializers.CharField(default="", allow_blank=True)
    dry_run = serializers.BooleanField(default=False)
    skip_invalid = serializers.BooleanField(default=False)
    draft = serializers.BooleanField(default=False)
    update = serializers.BooleanField(default=False)  # type: ignore[assignment]


class ExportQuery(FilterFields, KeysQuery):
    format = serializers.ChoiceField(["jsonl", "csv", "xlsx"], default="jsonl")


class PartShape(serializers.Serializer):
    """A file or a sheet. `fields` gives the column that each field was read from."""

    file = serializers.CharField()
    sheet = serializers.CharField()
    rows = serializers.IntegerField()
    headers = serializers.ListField(child=serializers.CharField())
    fields = serializers.DictField(child=serializers.CharField())  # type: ignore[assignment]


class ProblemShape(serializers.Serializer):
    file = serializers.CharField()
    sheet = serializers.CharField()
    line = serializers.IntegerField()
    column = serializers.CharField()
    message = serializers.CharField()


class ImportShape(serializers.Serializer):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    invalid = serializers.IntegerField()
    batch = serializers.CharField()
    problems = ProblemShape(many=True)
    parts = PartShape(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
