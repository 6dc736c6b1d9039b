"""Planning a screening: a unit for each scenario, or part of a large one, that a screener has yet to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Project, User
from annotation.content import story_hash
from annotation.enums import Status, Via
from annotation.episodes import with_other_turns
from annotation.exposure import record_exposure
from annotation.filters import ItemFilter, check_filter
from annotation.models import Item, ItemRevision
from evaluation.runs.item_sets import writers_of
from gateway.models import Endpoint
from generation import prompts
from generation.models import PromptVersion
from generation.parent_items import checked_limit
from generation.plans import MAX_WIDTH, new_seed, paused_warnings, pending_payloads, screeners_named, takes_seats
from generation.screening.costs import Estimate, estimate
from generation.screening.coverage import current_screenings, lapsed_revisions
from generation.screening.critique import critique_prompt
from generation.screening.material import nearest_others
from generation.screening.screener import critique_groups
from generation.screening.screeners import own_work_warnings
from generation.screening.working import material_of
from generation.writing.seeds import derive_seed
from jobs.control import start_job
from jobs.enums import Kind
from jobs.models import Job
from sombench_core.db import Insert, chunks
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import owner_of


class _Item(NamedTuple):
    id: str
    scenario: str
    revision: str
    parent: str | None
    paradigm_revision: str | None
    type: str
    language: str
    story_hash: str
    turn: int | None


_COLUMNS = (
    "pk",
    "scenario",
    "current",
    "parent",
    "current__paradigm__current",
    "current__type",
    "current__scenario_revision__language",
    "current__scenario_revision__story_hash",
    "current__turn",
)


@dataclass
class ScreeningPlan:
    project: Project
    actor: User | None
    takes_seats: bool
    screeners: list[Endpoint]
    params: dict[str, Any]
    token_budget: int | None
    units: list[tuple[str, dict[str, Any]]]
    prompts: list[PromptVersion]
    items: int
    estimate: Estimate
    warnings: list[str]

    @property
    def counts(self) -> dict[str, Any]:
        cost = self.estimate.cost
        return {
            "scenarios": len({label for label, _payload in self.units}),
            "items": self.items,
            "calls": self.estimate.calls,
            "most_calls": self.estimate.most_calls,
            "tokens": self.estimate.tokens,
            "cost": None if cost is None else float(round(cost, 4)),
        }

    def sample_prompt(self, via: Via) -> str:
        """The first critique, before any answer. Empty if it would show a key to someone who takes seats."""
        if not self.units or self.takes_seats:
            return ""
        _label, payload = self.units[0]
        chosen = next(iter(payload["chosen"].values()))
        [prompt] = [each for each in self.prompts if each.pk == payload["prompt"]]
        record_exposure(viewer=self.actor, revision_ids=payload["revisions"], via=via)
        material = material_of(payload, payload["items"])
        return critique_prompt(material, {payload["items"].index(each): {} for each in chosen}, prompt)

    def start(self, *, wake: bool = True) -> Job:
        if not self.units:
            raise Conflict(" ".join([_("There is nothing to do."), *self.warnings]))
        with transaction.atomic():
            Insert(self.prompts, skip_existing=True).run()
            return start_job(
                project=self.project,
                actor=self.actor,
                kind=Kind.SCREEN,
                handler="generation.screening.working.screen_items",
                params=self.params,
                units=self.units,
                width=min(sum(each.concurrency for each in self.screeners), MAX_WIDTH),
                token_budget=self.token_budget,
                wake=wake,
            )


def _matching(project: Project, wanted: ItemFilter, *, blind: bool) -> QuerySet[Item]:
    """A turn brings its whole episode."""
    check_filter(wanted, keys=not blind)
    if blind and wanted.q:
        # The tokens spent on one item would tell whether it has a parent, or a defect.
        raise Invalid({"q": _("You take seats in this project, and this filter would tell you part of a key.")})
    live = project.items.exclude(status=Status.DISCARDED)
    matching = wanted.apply(live, search_keys=not blind)
    if not (turns := matching.filter(scenario__is_episode=True)).exists():
        return matching
    return live.filter(Q(pk__in=matching.values("pk")) | Q(scenario__in=turns.values("scenario")))


def _covered(project: Project, screeners: Sequence[Endpoint], *, again: bool) -> set[tuple[int, str]]:
    """The (endpoint id, item id) pairs that are screened, or that an unfinished job will screen."""
    pending = [
        (int(pk), revision_id)
        for payload in pending_payloads(project, Kind.SCREEN)
        for pk, revision_ids in payload["chosen"].items()
        for revision_id in revision_ids
    ]
    # That job will pass over an item that has been edited since.
    lapsed = {pk for chunk in chunks(list({each for _pk, each in pending})) for pk in lapsed_revisions(chunk)}
    covered = {(pk, owner_of(each)) for pk, each in pending if each not in lapsed}
    if not again:
        ids = {each.name: each.pk for each in screeners}
        done = current_screenings().filter(revision__item__project=project, screener__in=list(ids))
        covered |= {(ids[name], item) for name, item in done.values_list("screener", "revision__item")}
    return covered


def _scenarios(project: Project, scenario_ids: Sequence[str]) -> Iterator[list[_Item]]:
    """The items of each, chosen or not."""
    live = project.items.exclude(status=Status.DISCARDED).order_by("current__turn", "position")
    for chunk in chunks(scenario_ids):
        items: dict[str, list[_Item]] = {pk: [] for pk in chunk}
        for item in map(_Item._make, live.filter(scenario__in=chunk).values_list(*_COLUMNS)):
            items[item.scenario].append(item)
        yield from items.values()


def _payload(shown: Sequence[_Item], chosen: dict[str, list[_Item]]) -> dict[str, Any]:
    return {
        "items": [item.revision for item in shown],
        "parents": [item.parent for item in shown],
        "paradigm_revisions": [item.paradigm_revision for item in shown],
        "chosen": {pk: [item.revision for item in items] for pk, items in chosen.items()},
        "revisions": list(dict.fromkeys(each for item in shown for each in (item.revision, item.parent) if each)),
        **({"episode": True} if shown[0].turn else {}),
    }


def _warnings(project: Project, screeners: Sequence[Endpoint], item_ids: Sequence[str], left_out: int) -> list[str]:
    revisions = (ItemRevision.objects.filter(item__in=chunk) for chunk in chunks(item_ids))
    origins = (origin for each in revisions for origin in each.values_list("origin", flat=True))
    warnings = own_work_warnings(screeners, {name for origin in origins for name in writers_of(origin)})
    if left_out:
        message = _("Items left out, because these screeners have read them as they are, or a job will: %(count)d.")
        warnings.append(message % {"count": left_out})
    return warnings + paused_warnings(project, Kind.SCREEN)


def plan_screening(
    *,
    project: Project,
    actor: User | None,
    screener: Sequence[str],
    wanted: ItemFilter,
    limit: int | None = None,
    again: bool = False,
    seed: int | None = None,
    token_budget: int | None = None,
) -> ScreeningPlan:
    """`limit` counts items, but cuts no episode. `again` takes even those that a screener has read as they are."""
    if not (screeners := screeners_named(screener)):
        raise Invalid({"screener": _("Choose at least one screener.")})
    seed = new_seed() if seed is None else seed
    blind = takes_seats(project, actor)
    matching = dict(_matching(project, wanted, blind=blind).order_by("position").values_list("pk", "scenario"))
    covered = _covered(project, screeners, again=again)
    lacking = [pk for pk in matching if any((each.pk, pk) not in covered for each in screeners)]
    todo = dict.fromkeys(islice(lacking, checked_limit(limit)))
    if len(todo) < len(lacking):
        whole = set(with_other_turns(list(todo)))
        todo = dict.fromkeys(pk for pk in lacking if pk in whole)

    versions: dict[tuple[str, str], PromptVersion] = {}
    units: list[tuple[str, dict[str, Any]]] = []
    total = Estimate()
    for items in _scenarios(project, list(dict.fromkeys(matching[pk] for pk in todo))):
        first, is_episode = items[0], bool(items[0].turn)
        has_story = first.story_hash != story_hash("")
        prompt = ("episode_screen" if is_episode else "screen", first.language)
        if prompt not in versions:
            versions[prompt] = prompts.versions_of(project, *prompt)[0]
        for group in critique_groups([at for at, item in enumerate(items) if item.id in todo], is_episode=is_episode):
            shown = [items[at] for at in sorted([*group, *nearest_others(group, len(items))])]
            chosen = {}
            for each in screeners:
                if own := [items[at] for at in group if (each.pk, items[at].id) not in covered]:
                    chosen[str(each.pk)] = own
                    types, others = [item.type for item in own], len(shown) - len(own)
                    total += estimate([each], types, has_story=has_story, others=others, is_episode=is_episode)
            asking = {"prompt": versions[prompt].pk, "seed": derive_seed(seed, len(units))}
            units.append((first.scenario, _payload(shown, chosen) | asking))
    return ScreeningPlan(
        project=project,
        actor=actor,
        takes_seats=blind,
        screeners=screeners,
        params={"screeners": [each.pk for each in screeners], "seed": seed, "again": again},
        token_budget=token_budget,
        units=units,
        prompts=list(versions.values()),
        items=len(todo),
        estimate=total,
        warnings=_warnings(project, screeners, list(todo), len(matching) - len(lacking)),
    )
