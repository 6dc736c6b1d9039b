"""What the API takes for studies."""

from typing import Any

from rest_framework import serializers

from evaluation.views.study_forms import LinkForm, StudyForm
from sombench_core.api import Input


def _number(name: str, form: Any = StudyForm) -> serializers.IntegerField:
    field = form.base_fields[name]
    limits = {"min_value": field.min_value, "max_value": field.max_value, "allow_null": not field.required}
    return serializers.IntegerField(default=field.initial, **limits)


class StudyInput(Input):
    version = serializers.CharField()
    name = serializers.CharField()
    consent = serializers.CharField()
    populations = serializers.ListField(child=serializers.CharField())
    sample = _number("sample")
    seed = _number("seed")
    target = _number("target")
    scenarios_each = _number("scenarios_each")
    attention_checks = _number("attention_checks")
    failures_allowed = _number("failures_allowed")
    least_seconds = _number("least_seconds")
    finished_only = serializers.BooleanField(default=True)
    simulated = serializers.BooleanField(default=False)


class StudyLinkInput(Input):
    cap = _number("cap", LinkForm)
    days = _number("days", LinkForm)


class AnswersFileInput(Input):
    file = serializers.FileField()


class EraseInput(Input):
    code = serializers.CharField()


class JoinStudyInput(Input):
    population = serializers.CharField()
    consent = serializers.BooleanField()
    attempt = serializers.CharField(
        min_length=20, max_length=100, default="", help_text="Random. Sending it again takes no second place."
    )


class SheetInput(Input):
    number = serializers.IntegerField(min_value=1, max_value=10**6)
    answers = serializers.DictField()
    confidence = serializers.DictField()
