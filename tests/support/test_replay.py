"""A replay must give what the function would have given, and carry nothing from one test to the next."""

from contextlib import contextmanager

from django.apps import apps
from django.db import transaction

from accounts.models import User
from releases.storage import folder_of
from tests.support import rows
from tests.support.cast import Cast
from tests.support.replay import from_empty_tables, replayed


@contextmanager
def as_a_new_test():
    with transaction.atomic():
        with from_empty_tables():
            yield Cast()
        transaction.set_rollback(True)


def stored(cast):
    tables = {model: list(model._base_manager.order_by("pk").values_list()) for model in apps.get_models()}
    folder = folder_of(cast.project.releases.get())
    return tables, {path: (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*") if path.is_file()}


def test_a_replay_gives_the_same_rows_and_files_whatever_the_last_test_did(db):
    row = rows.single(story="只在这里用的故事。")
    with as_a_new_test() as cast:
        [item] = cast.released(row)
        built = stored(cast)
        item.status = cast.project.name = "spoilt"
        (folder_of(cast.project.releases.get()) / "items.jsonl").unlink()
        cast.add("cai", "reviewer")
    with as_a_new_test() as cast:
        [again] = cast.released(row)
        assert stored(cast) == built
        assert (again.pk, "spoilt" in (again.status, cast.project.name)) == (item.pk, False)
        assert cast.lead.get(f"items/{item.pk}").json()["status"] == "verified"


def test_it_runs_again_for_other_arguments_or_after_any_other_write(db):
    ran = []

    @replayed
    def add(cast, name):
        ran.append(name)
        return cast.add(name, "reviewer")

    for name, write_first in [("cai", False), ("cai", False), ("dan", False), ("cai", True)]:
        with as_a_new_test() as cast:
            if write_first:
                cast.set(name="改了")
            assert add(cast, name).user == User.objects.get(username=name)
    assert ran == ["cai", "dan", "cai"]
