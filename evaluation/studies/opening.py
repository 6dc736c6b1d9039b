"""Opening and closing a study, and its links. All that decides who counts is fixed here, before anyone answers."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from statistics import mode
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Project, User
from annotation.item_types import JUDGED_TYPES
from annotation.records import Record
from evaluation.enums import Split
from evaluation.figures.cells import value_of
from evaluation.models import Study, StudyLink
from evaluation.runs import item_sets
from evaluation.studies.small_groups import SMALLEST_GROUP
from releases.access import find_release
from releases.models import Release
from review.rounds.queue import MAX_ROUND_ITEMS
from sombench_core.errors import Conflict, Invalid, NotFound
from sombench_core.ids import new_id, new_secret
from sombench_core.text import clean_text

MOST_POPULATIONS = 20
CHECK_OPTIONS = "ABCD"
# As in a round, with room for an attention check.
_MOST_ON_A_SHEET = MAX_ROUND_ITEMS - 1
_KEPT = ("id", "revision", "family_id", "type", "paradigm", "key", "option_count")
# For the form and the API alike: the least, the most and the default. A number with no default may be left empty.
LIMITS: dict[str, tuple[int, int, int | None]] = {
    "sample": (1, 10**6, None),
    "seed": (0, 2**31 - 1, 0),
    "target": (1, 10**4, 2 * SMALLEST_GROUP),
    "scenarios_each": (1, 200, 10),
    "attention_checks": (0, 10, 1),
    "failures_allowed": (0, 9, 0),
    "least_seconds": (0, 3600, 0),
    "cap": (1, 10**5, 100),
    "days": (1, 365, 14),
}
_DESIGN = ("sample", "seed", "target", "scenarios_each", "attention_checks", "failures_allowed", "least_seconds")


def _populations(labels: Sequence[str]) -> list[str]:
    cleaned = [" ".join(clean_text(label, "populations", required=True, limit=80).split()) for label in labels]
    if not 1 <= len(cleaned) <= MOST_POPULATIONS or len({label.casefold() for label in cleaned}) < len(cleaned):
        raise Invalid({"populations": _("Give 1 to %(most)d populations, each once.") % {"most": MOST_POPULATIONS}})
    return cleaned


def _scenarios(release: Release, *, with_episodes: bool) -> dict[str, list[Record]]:
    """The closed items of the test split, by their scenario's revision. An episode keeps its open turns too."""
    columns = (f"revision__{name}" for name in ("item", "scenario_revision", "turn", "skill"))
    entries = {pk: rest for pk, *rest in release.entries.values_list(*columns)}
    scenarios = defaultdict(list)
    for item in item_sets.of_release(release).items:
        scenario, turn, skill = entries[item["id"]]
        if item["split"] == Split.TEST and (with_episodes if turn else item["type"] not in JUDGED_TYPES):
            of_turn = {"turn": turn, "skill": skill} if turn else {}
            scenarios[scenario].append({name: item[name] for name in _KEPT} | {"scenario": scenario} | of_turn)
    return {
        pk: sorted(items, key=lambda item: item.get("turn", 0))
        for pk, items in scenarios.items()
        if any(item["type"] not in JUDGED_TYPES for item in items)
    }


def _stratum(items: Sequence[Record]) -> str:
    """Episodes sort after the other scenarios, so they get their share of a sample too."""
    sub_dimension = mode(value_of(item, "sub_dimension") for item in items)
    return f"~{sub_dimension}" if "turn" in items[0] else sub_dimension


def stratified_sample(strata: Mapping[str, str], size: int, seed: int) -> set[str]:
    """Evenly spaced picks from a list sorted by stratum. Each stratum gets its share to within one."""
    rng = random.Random(seed)
    ordered = sorted(rng.sample(list(strata), len(strata)), key=strata.__getitem__)
    start = rng.randrange(len(ordered))
    return {ordered[(start + step * len(ordered)) // size] for step in range(size)}


def _one_sheet_of(items: list[Record], seed: int) -> list[Record]:
    """Nobody gets a story twice, so a scenario with more items than fit a page is sampled."""
    if len(items) <= _MOST_ON_A_SHEET:
        return items
    return [items[place] for place in sorted(random.Random(seed).sample(range(len(items)), _MOST_ON_A_SHEET))]


def _items(release: Release, size: int | None, seed: int, *, with_episodes: bool) -> list[Record]:
    scenarios = _scenarios(release, with_episodes=with_episodes)
    if not scenarios and not with_episodes and _scenarios(release, with_episodes=True):
        raise Invalid({"with_episodes": _("This release has only episodes to give.")})
    if not scenarios:
        raise Invalid({"version": _("This release has no closed item in its test split.")})
    if size and size > len(scenarios):
        raise Invalid({"sample": _("The release has only %(count)d such scenarios.") % {"count": len(scenarios)}})
    strata = {pk: _stratum(items) for pk, items in scenarios.items()}
    drawn = stratified_sample(strata, size, seed) if size else strata
    return [item for pk, items in scenarios.items() if pk in drawn for item in _one_sheet_of(items, seed)]


def _checks(design: Mapping[str, Any]) -> dict[str, str]:
    """Spread evenly over a participant's scenarios."""
    count, sheets, rng = design["attention_checks"], design["scenarios_each"], random.Random(design["seed"])
    if count > sheets:
        raise Invalid({"attention_checks": _("A scenario has at most one attention check.")})
    if count and design["failures_allowed"] >= count:
        raise Invalid({"failures_allowed": _("Allow fewer failures than there are checks, or nobody can fail.")})
    return {str((2 * step + 1) * sheets // (2 * count) + 1): rng.choice(CHECK_OPTIONS) for step in range(count)}


def open_study(*, project: Project, actor: User | None, asked: Mapping[str, Any]) -> Study:
    """`asked` has passed `StudyInput` or `StudyForm`."""
    try:
        release = find_release(project, asked["version"])
    except NotFound as absent:
        raise Invalid({"version": str(absent)}) from None
    design = {name: asked[name] for name in (*_DESIGN, "finished_only")}
    design["with_episodes"] = asked.get("with_episodes", True)
    items = _items(release, design["sample"], design["seed"], with_episodes=design["with_episodes"])
    families = len({item["family_id"] for item in items})
    if design["scenarios_each"] > families:
        message = _("Nobody gets two scenarios of one family, and this study has %(count)d families.")
        raise Invalid({"scenarios_each": message % {"count": families}})
    study = Study(
        id=new_id("st"),
        project=project,
        release=release,
        name=clean_text(asked["name"], "name", required=True, limit=200),
        consent=clean_text(asked["consent"], "consent", required=True),
        populations=_populations(asked["populations"]),
        items=items,
        design=design,
        checks=_checks(design),
        simulated=asked["simulated"],
        created_by=actor,
    )
    with transaction.atomic():
        study.save(force_insert=True)
        detail = {"release": release.version, "items": sum("turn" not in item for item in items)}
        audit.record(Action.STUDY_OPENED, actor=actor, project=project, target=study.pk, **detail)
    return study


def check_open(study: Study) -> None:
    if Study.objects.filter(pk=study.pk).exclude(closed_at=None).exists():
        raise Conflict(_("This study is closed, and takes no more answers."))


@transaction.atomic
def close_study(study: Study, actor: User | None) -> None:
    if Study.objects.filter(pk=study.pk, closed_at=None).update(closed_at=timezone.now()):
        audit.record(Action.STUDY_CLOSED, actor=actor, project=study.project, target=study.pk)
    study.refresh_from_db(fields=["closed_at"])


@transaction.atomic
def make_link(study: Study, actor: User | None, *, cap: int, days: int) -> tuple[StudyLink, str]:
    """The link and its path. Only the secret's hash is stored, so the path can't be shown again."""
    check_open(study)
    secret, secret_hash = new_secret()
    link = study.links.create(secret_hash=secret_hash, cap=cap, expires_at=timezone.now() + timedelta(days=days))
    audit.record(Action.STUDY_LINK, actor=actor, project=study.project, target=study.pk)
    return link, reverse("join-study", args=[secret])


@transaction.atomic
def revoke_link(study: Study, actor: User | None, link_id: int) -> None:
    """Those who have already joined can still take part."""
    if not study.links.filter(pk=link_id).update(revoked=True):
        raise NotFound
    audit.record(Action.STUDY_LINK_REVOKED, actor=actor, project=study.project, target=study.pk)
