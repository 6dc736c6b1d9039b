"""A made-up study of 35,000 items and 70,000 reviews, stored by bulk inserts with the database's guards in place.

`python -m benchmarks.large_project` builds it in an empty SOMBENCH_HOME, to look at. Every account is scripted.
"""

import argparse
import os
import sys
import time

import django

from benchmarks.harness import PASSWORD
from sombench_site.data_dir import prepare_data_dir

SLUG, LEAD = "large", "lead"
ITEMS, REVIEWS = 35_000, 70_000
TEAM = {
    LEAD: ["lead"],
    "lead-reviewer": ["lead", "reviewer"],
    "editor": ["editor"],
    **{f"reviewer{number}": ["reviewer"] for number in range(1, 16)},
    **{f"adjudicator{number}": ["adjudicator"] for number in range(1, 4)},
}


def build(*, items: int = ITEMS, reviews: int = REVIEWS) -> str:
    """Returns what it stored, in words."""
    from django.contrib.auth.hashers import make_password

    from accounts import team, users
    from annotation.projects import create_project
    from benchmarks.study.bank import Bank
    from benchmarks.study.reviewing import Reviewing
    from benchmarks.study.rows import Rows
    from review.models import Review
    from review.rounds.tallies import fill_missing

    project = create_project(slug=SLUG, name="大型项目 · Large", actor=None)
    hashed, members = make_password(PASSWORD), {}
    for name, roles in TEAM.items():
        user = users.new_user(name=name, admin=name == LEAD, scripted=True)
        user.password = hashed
        members[name] = team.add_member(
            project=project, user=users.save_user(user, actor=None), roles=roles, actor=None
        )
    rows = Rows()
    bank = Bank(project, members[LEAD].user, rows)
    Reviewing(bank, members, reviews).work_through(bank.write(items))
    rows.store()
    fill_missing()
    project.members.update(joined_at=rows.start)
    return f"{project.items.count():,} items, {Review.objects.count():,} reviews"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=ITEMS)
    parser.add_argument("--reviews", type=int, default=REVIEWS)
    sizes = vars(parser.parse_args())
    if not os.environ.get("SOMBENCH_HOME"):
        sys.exit("Set SOMBENCH_HOME to an empty folder.")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sombench_site.settings")
    prepare_data_dir()
    django.setup()
    from accounts.models import User
    from sombench_core.migrating import migrate

    migrate()
    if User.objects.exists():
        sys.exit("This site is in use. Set SOMBENCH_HOME to an empty folder.")
    start = time.perf_counter()
    print(f"{build(**sizes)} in {time.perf_counter() - start:.0f} s")
    print(f"Project: {SLUG}\nLogins: {', '.join(TEAM)}\nPassword: {PASSWORD}")


if __name__ == "__main__":
    main()
