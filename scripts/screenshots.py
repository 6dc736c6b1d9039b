"""Makes the README's screenshots from the demo, in a data folder that is thrown away. Scripts did every review."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import django
from playwright.sync_api import sync_playwright

from sombench_site.data_dir import prepare_data_dir, use_demo_data_dir


class Shot(NamedTuple):
    name: str
    session: str
    path: str
    height: int


def stage_the_demo() -> list[Shot]:
    # Models can be imported only once Django is set up.
    from django.test import Client
    from django.urls import reverse

    from accounts.enums import Role
    from accounts.models import Member
    from review.workbench import stages
    from review.workbench.claiming import claim_next
    from review.workbench.records import assignment_record
    from sombench_core.migrating import migrate
    from sombench_site.operations.demo.samples import sample_episodes, sample_scenarios
    from sombench_site.operations.demo.scripts import at_work, scripted_review
    from sombench_site.operations.demo.seeding import REVIEWERS, SLUG, VERSION, seed

    migrate()
    seed()
    members = {member.user.username: member for member in Member.objects.select_related("user", "project")}
    samples = [*sample_scenarios().values(), *sample_episodes().values()]
    by_story = {scenario["story"].strip(): scenario for scenario in samples}

    def session(name: str) -> str:
        client = Client()
        client.force_login(members[name].user, backend="django.contrib.auth.backends.ModelBackend")
        return client.cookies["sessionid"].value

    # The workbench's round is taken first, or the scripts would leave none.
    seat = claim_next(member=members["reviewer"], role=Role.REVIEWER)
    assert seat is not None
    stages.submit_scenario_check(assignment=seat, coherent=True, boundaries_clear=True)
    shown = assignment_record(seat)
    written = {item["question"]: item for item in by_story[shown["scenario"]["story"]]["items"]}
    asked = {item["id"]: written[item["question"]] for item in shown["items"]}
    answers = {item_id: item["answer"] or item["sample_answers"][1] for item_id, item in asked.items()}
    stages.submit_answers(assignment=seat, answers=answers)

    with at_work(members["lead"].project, REVIEWERS) as scripts:
        for voice, name in enumerate(REVIEWERS):
            while taken := claim_next(member=scripts[name], role=Role.REVIEWER):
                # The rewrites come last, and some have planted flaws that a script would pass.
                if not (scenario := by_story.get(assignment_record(taken)["scenario"]["story"])):
                    break
                scripted_review(taken, scenario, voice=voice)
    return [
        Shot("workbench", session("reviewer"), reverse("assignment", args=[seat.pk]), 900),
        Shot("home", session("lead"), reverse("project", args=[SLUG]), 1040),
        Shot("agreement", session("lead"), reverse("agreement", args=[SLUG]), 800),
        Shot("leaderboard", session("lead"), reverse("leaderboard", args=[SLUG, VERSION]), 720),
    ]


@contextmanager
def served() -> Iterator[str]:
    command = [sys.executable, "-m", "sombench_site", "serve", "--port", "0", "--processes", "1", "--no-worker"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout and re.search(r"http://\S+", server.stdout.readline())
            if not address:
                sys.exit("The server didn't start.")
            yield address[0]
        finally:
            server.terminate()


def photograph(shots: list[Shot], *, program: str, address: str, folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-lcd-text"])
        for shot in shots:
            page = browser.new_page(locale="zh-CN", viewport={"width": 1440, "height": shot.height})
            page.context.add_cookies([{"name": "sessionid", "value": shot.session, "url": address}])
            reply = page.goto(address + shot.path)
            if reply is None or not reply.ok or page.url != address + shot.path:
                sys.exit(f"{shot.path} didn't open.")
            file = folder / f"{shot.name}.png"
            page.screenshot(path=file)
            print(f"{file} ({file.stat().st_size // 1000} kB)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "screenshots", metavar="DIR")
    folder = parser.parse_args().out
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        sys.exit("This needs Chromium on PATH, or its path in CHROMIUM.")
    with tempfile.TemporaryDirectory(prefix="sombench-screenshots-") as home:
        os.environ.update(SOMBENCH_HOME=home, DJANGO_SETTINGS_MODULE="sombench_site.settings")
        use_demo_data_dir()
        prepare_data_dir()
        django.setup()
        shots = stage_the_demo()
        with served() as address:
            photograph(shots, program=program, address=address, folder=folder)


if __name__ == "__main__":
    main()
