"""The time and peak memory of the real `sombench release freeze`, on made-up studies of two sizes."""

import argparse
import json
import math
import multiprocessing
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import django

from benchmarks import large_project
from sombench_site.data_dir import prepare_data_dir

TARGET_ITEMS, TARGET_SECONDS, TARGET_MB = 35_000, 30, 500
MOST_GROWTH = 1.25  # of the CPU time an item, from the small study to the large
_CANDIDATES = 41_600  # of which a little over 35,000 end verified


class Cost(NamedTuple):
    items: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def _build(candidates: int) -> None:
    prepare_data_dir()
    django.setup()
    from sombench_core.migrating import migrate

    migrate()
    large_project.build(items=candidates, reviews=2 * candidates)


def _freeze(version: str) -> Cost:
    command = [sys.executable, "-m", "sombench_site", "release", "freeze", large_project.SLUG, version]
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "--dev-share", "0.1", "--json"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout is not None
        said = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    [result] = (json.loads(line) for line in said.splitlines() if line.startswith("{"))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(result["items"], time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6)


def _measure(candidates: int, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory(prefix="sombench-bench-") as home:
        os.environ.update(SOMBENCH_HOME=home, DATABASE_URL="", DJANGO_SETTINGS_MODULE="sombench_site.settings")
        # In a process of its own: a command's peak memory starts from that of the process that starts it.
        builder = multiprocessing.Process(target=_build, args=(candidates,))
        builder.start()
        builder.join()
        if builder.exitcode:
            sys.exit("The study couldn't be built.")
        items, seconds, cpu_seconds, megabytes = zip(*(_freeze(f"v{each}") for each in range(repeats)), strict=True)
    cost = Cost(items[0], statistics.median(seconds), statistics.median(cpu_seconds), max(megabytes))
    print(f"| {cost.items:,} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {math.ceil(cost.megabytes)} |", flush=True)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3, help="freezes of each study")
    repeats = parser.parse_args().repeats
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print("| items frozen | time, s | CPU time, s | peak memory, MB |\n| --- | --- | --- | --- |", flush=True)
    small, large = _measure(_CANDIDATES // 4, repeats), _measure(_CANDIDATES, repeats)
    growth = (large.cpu_seconds / large.items) / (small.cpu_seconds / small.items)
    print(f"An item of the large study takes {growth:.2f} times the CPU time of one of the small.")
    misses = {
        f"fewer than {TARGET_ITEMS:,} items were frozen": large.items < TARGET_ITEMS,
        f"over {TARGET_SECONDS} s": large.seconds > TARGET_SECONDS,
        f"over {TARGET_MB} MB": large.megabytes > TARGET_MB,
        "more than linear growth": growth > MOST_GROWTH,
    }
    if any(misses.values()):
        sys.exit(f"Missed: {'; '.join(what for what, missed in misses.items() if missed)}.")


if __name__ == "__main__":
    main()
