"""How near the ideal a run comes, at 200 ms of latency and concurrency 32: 3,481 closed items, and 500 episodes.

The real `sombench evaluate` runs in a process of its own. The scripted server runs in this one, and measures the
time from the first request to the last reply.
"""

import argparse
import json
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import scratch_site, sombench

ITEMS, CONCURRENCY, LATENCY, RUNS = 3481, 32, 0.2, 3
EPISODES, TURNS = 500, 6


def _items() -> Iterator[dict[str, Any]]:
    from tests.support import rows

    return (rows.single(story=f"{n // 6}{rows.STORY * 6}", question=f"第{n}题：去哪里找？") for n in range(ITEMS))


def _turns() -> Iterator[dict[str, Any]]:
    from tests.support.episodes import OPENING, episode

    for number in range(EPISODES):
        choices = episode(f"{number}{OPENING * 6}")[:2]
        for turn in range(1, TURNS + 1):
            row = choices[turn % 2]
            yield row | {"turn": turn, "question": f"第{number}组第{turn}问：{row['question']}"}


def _cpu_of_commands() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _evaluate(slug: str, name: str, source: str, folder: str) -> None:
    from tests.support.model_server import ModelServer

    with ModelServer(lambda body: "\\boxed{A}", latency=LATENCY) as server:
        sombench("endpoint", "add", name, "--base-url", server.url, "--model", "m", "--concurrency", str(CONCURRENCY))
        before = _cpu_of_commands()
        found = json.loads(sombench("evaluate", slug, source, "--model", name, "--out", f"{folder}/{name}", "--json"))
        cpu = _cpu_of_commands() - before
    calls, scored = len(server.requests), found["episodes"]["turns"] if "episodes" in found else found["overall"]
    seconds = max(end for _start, end in server.spans) - min(start for start, _end in server.spans)
    ideal = math.ceil(calls / CONCURRENCY) * LATENCY
    # By the latency that was set: on a loaded machine the server holds a request for longer.
    busy = calls * LATENCY / (CONCURRENCY * seconds)
    print(
        f"{slug}: {scored['scored']} scored, {calls} calls in {seconds:.1f} s: {seconds / ideal:.2f} times the ideal "
        f"{ideal:.1f} s, {busy:.0%} busy; at most {server.most_at_once} at once; "
        f"{1000 * cpu / calls:.1f} ms of the whole command's CPU time for each call"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["items", "episodes"])
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args()
    with scratch_site(), tempfile.TemporaryDirectory() as folder:
        from accounts.access import project_named
        from benchmarks.study.scripted_release import scripted_release
        from tests.support.rows import jsonl

        for slug, made in (("items", _items), ("episodes", _turns)):
            if options.only not in (None, slug):
                continue
            Path(folder, f"{slug}.jsonl").write_bytes(jsonl(made()))
            sombench("project", "create", slug)
            sombench("import", slug, f"{folder}/{slug}.jsonl")
            if slug == "items":
                scripted_release(project_named(slug), "1.0")
            # A trial is asked as a release is, and needs no reviews.
            for run in range(options.runs):
                _evaluate(slug, f"{slug}{run}", "1.0" if slug == "items" else "--trial", folder)


if __name__ == "__main__":
    main()
