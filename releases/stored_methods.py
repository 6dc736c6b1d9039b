"""The methods paragraph of a release that the site holds."""

from collections import Counter

from django.db.models import Count

from releases.layout import rule_of
from releases.methods import methods_paragraphs
from releases.models import Release
from review.models import Outcome


def _verified_under(release: Release) -> Counter[str]:
    outcomes = Outcome.objects.filter(revision__released_in__release=release, adjudication=None)
    rules: Counter[str] = Counter()
    for settings, count in outcomes.values_list("settings").annotate(Count("pk")):
        rules[rule_of(settings)] += count
    return rules


def methods_of(release: Release) -> dict[str, str]:
    """A manifest of 0.1.0 doesn't say which rules its items were verified under, but their outcomes do."""
    rules = release.manifest.get("verified_under") or _verified_under(release)
    return methods_paragraphs(release.manifest | {"verified_under": rules}, release.digest)
