"""The shapes of evaluation's requests and replies. Ranges are checked where an order is made."""

from rest_framework import serializers

from accounts.models import Language
from annotation.api.serializers import FilterInput, KeysQuery
from evaluation.enums import Split, Style, Without
from evaluation.reports import downloads
from evaluation.reports.answers import FACETS
from sombench_core.api import Input, PageQuery
from sombench_core.table_responses import CsvQuery


def _names() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text="Endpoints' names.")


class SpendingInput(Input):
    token_budget = serializers.IntegerField(required=False, allow_null=True, help_text="For each run.")
    dry_run = serializers.BooleanField(default=False, help_text="Only count the calls.")
    new_run = serializers.BooleanField(
        default=False, help_text="Cancel an unfinished run with these settings, which is otherwise carried on."
    )


class RejudgeInput(SpendingInput):
    judges = _names()
    threshold = serializers.FloatField(required=False)
    current_rubrics = serializers.BooleanField(required=False)
    fresh = serializers.BooleanField(required=False, help_text="Reuse no earlier reply.")


class RetryInput(SpendingInput):
    max_tokens = serializers.IntegerField(min_value=1)


class AskingInput(Input):
    version = serializers.CharField(required=False)
    trial = FilterInput(required=False, help_text="A filter on the bank, in place of a version.")
    manifest = serializers.DictField(required=False, help_text="An earlier run's. It gives what is left out here.")
    models = _names()
    closed_only = serializers.BooleanField(required=False)
    split = serializers.ChoiceField(Split.values, required=False)
    language = serializers.ChoiceField(Language.values, required=False)
    style = serializers.ChoiceField(Style.values, required=False)  # type: ignore[assignment]
    repeats = serializers.IntegerField(required=False)
    shuffle = serializers.BooleanField(required=False)
    seed = serializers.IntegerField(required=False)
    temperature = serializers.FloatField(required=False)
    top_p = serializers.FloatField(required=False)
    max_tokens = serializers.IntegerField(required=False)


class PromptsInput(AskingInput, KeysQuery):
    pass


class StartInput(AskingInput, RejudgeInput):
    replies = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="An offline model's: the lines of its reply file."
    )


class WithdrawRunInput(Input):
    reason = serializers.CharField(default="", allow_blank=True)


class RunShape(serializers.Serializer):
    id = serializers.CharField()
    model = serializers.CharField()
    requested = serializers.CharField(help_text="The model id that the endpoint had for this run.")
    release = serializers.CharField(allow_null=True)
    verified = serializers.BooleanField()
    protocol = serializers.DictField()
    judges = _names()
    follows = serializers.CharField(allow_null=True)
    job = serializers.CharField()
    state = serializers.CharField()
    answers = serializers.IntegerField()
    scored = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True, help_text="Null for a trial.")
    withdrawn = serializers.BooleanField()
    withdrawn_reason = serializers.CharField()
    created_at = serializers.DateTimeField()


class UnfinishedShape(serializers.Serializer):
    run = serializers.CharField()
    model = serializers.CharField()
    job = serializers.CharField()
    state = serializers.CharField(help_text="Its job's, before this request.")
    answers = serializers.IntegerField()
    scored = serializers.IntegerField()
    carried_on = serializers.BooleanField(help_text="If not, it is cancelled.")


class StartedShape(serializers.Serializer):
    runs = RunShape(many=True)
    unfinished = UnfinishedShape(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


class FiguresQuery(KeysQuery, CsvQuery):
    pass


class WithoutQuery(serializers.Serializer):
    without = serializers.ChoiceField(Without.values, default="", allow_blank=True, help_text="Items to leave out.")


class BoardQuery(CsvQuery, WithoutQuery):
    pass


class ScoresQuery(KeysQuery, BoardQuery):
    pass


class AnswersQuery(KeysQuery, PageQuery, WithoutQuery):
    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: serializers.CharField(required=False) for name in FACETS}


class DownloadQuery(KeysQuery):
    form = serializers.ChoiceField(downloads.FORMS, default=downloads.FOLDER)
