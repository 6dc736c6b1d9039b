"""Catch items: scenarios taken out of the bank, each shown with one wrong key, to see who notices."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Member, Project
from annotation.content import LETTERS
from annotation.enums import QueuePlace, Status
from annotation.filters import ItemFilter
from annotation.item_types import JUDGED_TYPES, type_rules
from annotation.models import Family, Item
from annotation.status import SetAside, change_status
from review.enums import Purpose, Verdict
from review.exercises.creating import new_scenarios, sole_exercise
from review.models import Assignment, Exercise, ExerciseScenario, Review
from review.rounds.queue import MAX_ROUND_ITEMS
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Conflict, Invalid, get_or_404

MAX_AT_ONCE = 50
ONE_IN = range(2, 101)
DEFAULT_ONE_IN = 10
_random = secrets.SystemRandom()


def wrong_key(item_type: str, key: Sequence[str], option_count: int) -> list[str]:
    # "Cannot tell" can too often be defended.
    others = [letter for letter in LETTERS[:option_count] if letter not in (*key, type_rules(item_type).cannot_tell)]
    kept = _random.sample(key, len(key) - 1)
    return sorted(kept + _random.sample(others, min(1, len(others))))


def pool_of(project: Project) -> Exercise | None:
    return project.exercises.filter(purpose=Purpose.CATCH).first()


def _locked_pool(member: Member) -> Exercise:
    lock_rows(Project, member.project_id)
    return sole_exercise(member, Purpose.CATCH, one_in=DEFAULT_ONE_IN)


def _spare_families(project: Project, batch: str) -> QuerySet[Item, str]:
    """Families that are unreviewed and have no variant, so that nobody knows them and nothing gives them away."""
    untouched = Q(status__in=[Status.DRAFT, Status.IN_REVIEW], queue_place=QueuePlace.NEW, set_aside=False)
    spoiling = Item.with_set_aside.filter(~untouched | ~Q(scenario=OuterRef("scenario")), family=OuterRef("family"))
    in_an_exercise = ExerciseScenario.objects.filter(exercise__project=project).values("family")
    plain = project.items.filter(scenario__is_episode=False)
    closed = ItemFilter.clean(project, {"batch": batch}).apply(plain.exclude(current__type__in=JUDGED_TYPES))
    too_large = project.items.values("family").annotate(size=Count("pk")).filter(size__gt=MAX_ROUND_ITEMS)
    # Large families are dropped first, because `spoiling` reads the whole family for each of its items.
    fitting = closed.exclude(family__in=too_large.values("family"))
    spare = fitting.filter(untouched, ~Exists(spoiling)).exclude(family__in=in_an_exercise)
    return spare.order_by().values_list("family", flat=True).distinct()


def add_catches(*, member: Member, count: int, batch: str = "") -> None:
    """Draws the scenarios at random. They leave the bank, and so the funnel and every later release."""
    if not 1 <= count <= MAX_AT_ONCE:
        raise Invalid({"count": _("Give a whole number from 1 to %(most)d.") % {"most": MAX_AT_ONCE}})
    spare = _spare_families(member.project, batch)
    if len(spare) < count:
        message = _(
            "Only %(count)d scenarios can serve: they must be unreviewed, with a closed item, "
            "no variant and at most %(most)d items."
        )
        message %= {"count": len(spare), "most": MAX_ROUND_ITEMS}
        if member.project.scenarios.filter(is_episode=True).exists():
            message += " " + _("An episode can’t be a catch: its reactions would give the planted key away.")
        raise Invalid({"count": message})
    drawn = _random.sample(list(spare), count)
    with transaction.atomic():
        pool = _locked_pool(member)
        lock_rows(Family, *drawn)
        if spare.filter(family__in=drawn).count() < count:
            raise Conflict(_("Someone has just begun one of the scenarios drawn. Try again."))
        items = {item.current_id: item for item in Item.objects.filter(family__in=drawn).select_related("current")}
        last = pool.scenarios.aggregate(last=Max("position"))["last"] or 0
        scenarios = new_scenarios(pool, items.values(), last + 1)
        for scenario in scenarios:
            revisions = [items[revision_id].current for revision_id in scenario.revision_ids]
            chosen = _random.choice([each for each in revisions if each.type not in JUDGED_TYPES])
            scenario.planted_in = chosen
            scenario.planted_key = wrong_key(chosen.type, chosen.answer, len(chosen.options))
        Insert(scenarios).run()
        change_status([SetAside(family_id, True) for family_id in drawn])
        audit.record(Action.CATCHES_CHANGED, actor=member.user, project=member.project, added=count)


@transaction.atomic
def set_rate(*, member: Member, one_in: int | None) -> None:
    """None stops serving them."""
    if one_in is not None and one_in not in ONE_IN:
        raise Invalid({"one_in": _("Give a whole number from 2 to 100.")})
    pool = _locked_pool(member)
    pool.one_in, pool.closed_at = one_in or pool.one_in, None if one_in else timezone.now()
    pool.save(update_fields=["one_in", "closed_at"])
    audit.record(Action.CATCHES_CHANGED, actor=member.user, project=member.project, one_in=one_in)


@transaction.atomic
def withdraw(*, member: Member, catch_id: str) -> bool:
    """True if its items went back to the bank, as drafts. They never do once anyone has been served them."""
    catch = get_or_404(_locked_pool(member).scenarios, pk=catch_id)
    lock_rows(Family, catch.family_id)
    served = catch.rounds.exists()
    if served:
        ExerciseScenario.objects.filter(pk=catch.pk).update(withdrawn=True)
    else:
        change_status([SetAside(catch.family_id, False)])
        catch.delete()
    audit.record(Action.CATCHES_CHANGED, actor=member.user, project=member.project, withdrawn=1)
    return not served


def catch_results(project: Project) -> list[Mapping[str, Any]]:
    """One for each catch that a person finished. Voided work is in it too: these misses may be why it was voided."""
    catch, member = "answer__assignment__round__exercise_scenario", "answer__assignment__member"
    reviews = Review.objects.filter(
        **{f"{catch}__exercise__project": project, f"{catch}__withdrawn": False},
        answer__revision=F(f"{catch}__planted_in"),
    )
    scripted, noticed = F(f"{member}__user__is_scripted"), ~Q(verdict=Verdict.PASS)
    return list(reviews.values(catch=F(catch), member=F(member), scripted=scripted, noticed=noticed))


def count_by(name: str, results: Sequence[Mapping[str, Any]]) -> tuple[Counter[Any], Counter[Any]]:
    """(noticed, served), by the id of the "member" or the "catch"."""
    return Counter(each[name] for each in results if each["noticed"]), Counter(each[name] for each in results)


def planted_keys(assignment: Assignment) -> dict[str, list[str]]:
    """By revision id: the wrong key that this round shows in place of the real one."""
    if assignment.purpose != Purpose.CATCH:
        return {}
    catch = ExerciseScenario.objects.get(rounds=assignment.round_id)
    return {str(catch.planted_in_id): list(catch.planted_key or ())}
