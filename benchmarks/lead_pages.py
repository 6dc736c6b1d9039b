"""Every page that a lead can GET, on the large project, over HTTP. It fails if one's median misses the target.

The pages are read from the URL table, so a new one is timed without being listed.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import httpx

from benchmarks import large_project
from benchmarks.harness import log_in, scratch_site, served
from benchmarks.large_project import LEAD, SLUG

TARGET_MS = 500
_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# Routes with these belong to a seat's holder, need a one-time link or a model's reply, or only take a POST.
_NOT_TRIED = {"assignment_id", "secret", "candidate_id", "token_id", "invitation_id", "user_id"}
_NOT_TRIED |= {"link_id", "link_secret", "participant_secret", "marking_id"}
# Other benchmarks time runs, studies and imports. A case and a check of the judges don't grow with the bank.
_NOT_TRIED |= {"run_id", "study_id", "upload_id", "case_id", "check_id"}
# What a page is often asked, besides its bare address.
_QUERIES = {
    "bank": ["status=verified&page=400", "q=平板", "paradigm=1.1.2"],
    "scenarios": ["status=verified&page=100", "q=平板", "paradigm=1.1.2"],
    "queue": ["page=9999"],
    "audit": ["page=9999"],
}


def values_to_try() -> dict[str, Sequence[object]]:
    from accounts.models import Project
    from benchmarks.study.checking import VERSION, check_and_release

    project = Project.objects.get(slug=SLUG)
    if not project.releases.exists():
        check_and_release(project, project.members.get(user__username=LEAD))
    variants = project.items.exclude(parent=None)
    return {
        "slug": [SLUG],
        "item_id": [variants.filter(current__number=2).earliest("position").pk],
        "scenario_id": [variants.earliest("position").scenario_id],
        "number": [2],
        "job_id": [project.jobs.earliest("number").pk],
        "member_id": [project.members.get(user__username="reviewer1").pk],
        "calibration_id": [project.exercises.get(purpose="calibration").pk],
        "audit_id": [project.exercises.get(purpose="audit").pk],
        "catch_id": [project.exercises.get(purpose="catch").scenarios.earliest("position").pk],
        "version": [VERSION],
        "code": ["1.1.2"],
        "prompt": ["scenario"],
        "name": ["writer-a"],
    }


def addresses(values: dict[str, Sequence[object]]) -> Iterator[tuple[str, str]]:
    """(what to call it, address)"""
    from django.urls import URLPattern, get_resolver

    for route in get_resolver().url_patterns:
        template = f"/{route.pattern}"
        names = _PARAMETER.findall(template)
        if not isinstance(route, URLPattern) or template.startswith("/api/") or _NOT_TRIED & set(names):
            continue
        if unknown := set(names) - values.keys():
            sys.exit(f"{template}: give values_to_try a value for {', '.join(unknown)}.")
        for filled in product(*(values[name] for name in names)):
            path = _PARAMETER.sub("{}", template).format(*filled)
            for query in ("", *(f"?{each}" for each in _QUERIES.get(str(route.name), []))):
                yield f"{route.name}{query}", path + query


def milliseconds(client: httpx.Client, address: str) -> float:
    start = time.perf_counter()
    client.get(address).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copy-of", type=Path, help="a site that benchmarks.large_project built, to save building one")
    parser.add_argument("--requests", type=int, default=11, help="for each page")
    parser.add_argument("--user", default=LEAD, choices=[LEAD, "lead-reviewer"])
    options = parser.parse_args()
    rows, others = [], []
    with scratch_site(options.copy_of):
        if not options.copy_of:
            print(large_project.build())
        pages = list(addresses(values_to_try()))
        with served() as url, httpx.Client(base_url=url, trust_env=False, timeout=600) as client:
            log_in(client, options.user)
            for name, address in pages:
                first = client.get(address)
                if first.status_code >= 500:
                    sys.exit(f"{address} answered {first.status_code}.")
                if first.status_code == 200 and "html" in first.headers["Content-Type"]:
                    times = [milliseconds(client, address) for _each in range(options.requests)]
                    cold = first.elapsed.total_seconds() * 1000
                    rows.append((statistics.median(times), max(times), cold, len(first.content), name))
                elif first.status_code != 405:
                    others.append(f"{name} ({'a file' if first.status_code == 200 else first.status_code})")
    print("\n| page | median, ms | slowest, ms | first request, ms | KB |\n| --- | --- | --- | --- | --- |")
    for median, slowest, cold, size, name in sorted(rows, reverse=True):
        print(f"| `{name}` | {median:.0f} | {slowest:.0f} | {cold:.0f} | {size / 1000:.0f} |")
    print(f"\n{len(rows)} pages. No page, so not timed: {', '.join(others)}")
    if slow := [name for median, *_rest, name in rows if median >= TARGET_MS]:
        sys.exit(f"Over {TARGET_MS} ms: {', '.join(slow)}")


if __name__ == "__main__":
    main()
