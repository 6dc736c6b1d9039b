"""How long the queue takes to find a person's next round, in the situations that make it search the most.

The made-up study is built without reviews. Each situation is then set up by bulk updates, timed, and rolled back.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness import median_and_p95, scratch_site
from benchmarks.large_project import SLUG, build

REPEATS = 21


def _situations(project: Any) -> dict[str, Callable[[], object]]:
    """For `reviewer1`, who asks."""
    from annotation.enums import QueuePlace, Via
    from annotation.exposure import exposures

    waiting = project.items.filter(status="in_review")
    team = project.members.exclude(user__username="reviewer1")
    asker = project.members.filter(user__username="reviewer1")

    def urgent_variant() -> None:
        variant = waiting.exclude(parent=None).first()
        waiting.filter(scenario=variant.scenario_id).update(priority=1)
        for member in project.members.filter(is_reviewer=True):
            exposures(member.user, [(variant.parent_id, variant.family_id)], Via.INSPECT).run()

    def begun() -> None:
        scenarios = list(waiting.values_list("scenario", flat=True).distinct().order_by("scenario")[:300])
        waiting.filter(scenario__in=scenarios).update(queue_place=QueuePlace.IN_ROUND)

    def seen_all() -> None:
        exposures(asker.get().user, waiting.values_list("current", "family"), Via.EXPORT).run()

    return {
        "ordinary rounds": lambda: None,
        "every priority raised": lambda: waiting.update(priority=1),
        "300 rounds ranked as begun": begun,
        "a raised variant, everyone exposed": urgent_variant,
        "one of several adjudicators": lambda: asker.update(is_adjudicator=True),
        "has seen every key, so gets nothing": seen_all,
        "the only adjudicator, so gets nothing": lambda: (
            asker.update(is_adjudicator=True),
            team.update(is_adjudicator=False),
        ),
    }


def measure(find_offers: Callable[..., Any]) -> dict[str, str]:
    from django.db import transaction
    from django.utils import timezone

    from accounts.access import project_named

    project, results = project_named(SLUG), {}
    for name, set_up in _situations(project).items():
        with transaction.atomic():
            project.members.update(active_at=timezone.now())
            set_up()
            member, times = project.members.get(user__username="reviewer1"), []
            for _ in range(REPEATS):
                start = time.perf_counter()
                find_offers(member, "reviewer")
                times.append(time.perf_counter() - start)
            results[name] = median_and_p95(times)
            transaction.set_rollback(True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=9_000)
    parser.add_argument("--copy-of", type=Path, help="a data folder that `benchmarks.large_project` has built")
    asked = parser.parse_args()
    with scratch_site(asked.copy_of):
        from review.rounds.queue import find_offers

        if not asked.copy_of:
            print(build(items=asked.items, reviews=0))
        print("| situation | search, ms (median / p95) |\n| --- | --- |")
        for name, times in measure(find_offers).items():
            print(f"| {name} | {times} |")


if __name__ == "__main__":
    main()
