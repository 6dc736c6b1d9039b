"""What the forms of writing and of screening share."""

from django import forms
from django.utils.translation import gettext_lazy as _

from gateway.endpoints import offered
from generation.plans import MAX_SEED, new_seed
from sombench_core.large_numbers import CountField


def budget_field() -> CountField:
    return CountField(
        label=_("Token budget"),
        help_text=_("The job pauses when it has spent this many. Leave it empty for no limit."),
        initial=2_000_000,
        min_value=1,
        max_value=10**15,
        required=False,
    )


def seed_field() -> forms.IntegerField:
    return forms.IntegerField(label=_("Seed"), initial=new_seed, min_value=0, max_value=MAX_SEED)


def endpoint_choices() -> list[tuple[str, str]]:
    return [(each.name, f"{each.name} ({each.model})") for each in offered()]
