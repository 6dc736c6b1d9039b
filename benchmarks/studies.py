"""How fast the report on 1,000 participants × 60 answers opens, over HTTP. It fails over the target.

The items are made up and the participants simulated. Their answers go in through the import.
"""

import statistics
import sys
import time
from functools import partial
from typing import Any

import httpx

from benchmarks.harness import log_in, scratch_site, served
from benchmarks.lead_pages import milliseconds
from benchmarks.reports import REQUESTS, build
from tests.support.participants import Crowd, as_csv, simulated_rows

TARGET_MS = 2000
CROWDS = [Crowd("北方", 400), Crowd("南方", 350), Crowd("海外", 250, accuracy=0.6)]
# Five of a scenario's six items are closed.
SCENARIOS_EACH, ANSWERS_EACH = 12, 60


def _study(sample: int | None) -> str:
    from accounts.models import Project
    from annotation.importing.files import SourceFile
    from evaluation.api.studies import StudyInput
    from evaluation.studies.importing import import_answers
    from evaluation.studies.opening import open_study
    from sombench_core.api import read

    asked: dict[str, Any] = {"version": "1.0", "name": "模拟", "consent": "模拟。", "sample": sample, "simulated": True}
    asked |= {"populations": [crowd.name for crowd in CROWDS], "scenarios_each": SCENARIOS_EACH, "attention_checks": 0}
    study = open_study(project=Project.objects.get(), actor=None, asked=read(StudyInput, asked))
    # The release's last scenario has one item, and would leave some people short.
    items = [item for item in study.items if item["scenario"] != study.items[-1]["scenario"]]
    rows = simulated_rows(items, CROWDS, families_each=SCENARIOS_EACH, seed=1)
    start = time.perf_counter()
    counts, problems = import_answers(study, None, SourceFile.read("answers.csv", as_csv(rows)))
    assert counts == {"participants": 1000, "answers": 1000 * ANSWERS_EACH}, (counts, problems[:3])
    print(f"{len(study.items)} items: imported {counts['answers']} answers in {time.perf_counter() - start:.1f} s")
    return study.pk


def main() -> None:
    with scratch_site():
        build()
        pages, slow = {}, []
        with served() as url, httpx.Client(base_url=url, trust_env=False, timeout=600) as client:
            log_in(client, "lead")
            for name, sample in (("the whole release", None), ("60 scenarios", 60)):
                study_id = _study(sample)
                addresses = {f"the report, {name}": "report", f"each item's answers, {name}": "items"}
                addresses = {page: f"/studies/{study_id}/{part}" for page, part in addresses.items()}
                if sample is None:
                    addresses["the leaderboard of 20 models, with that study"] = "/p/bench/releases/1.0/leaderboard"
                for page, address in addresses.items():
                    pages[page] = list(map(partial(milliseconds, client), [address] * (REQUESTS + 1)))
        print("\n| page | median, ms | slowest, ms | first request, ms |\n| --- | --- | --- | --- |")
        for page, (first, *times) in pages.items():
            print(f"| {page} | {statistics.median(times):.0f} | {max(times):.0f} | {first:.0f} |")
            slow += [page] * (statistics.median(times) >= TARGET_MS)
    if slow:
        sys.exit(f"Over {TARGET_MS} ms: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
