"""A release for the real readers, which live in an environment of their own: see `make readers`."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import transaction

from annotation.turns import episodes_in
from sombench_site.operations.verify import verify
from tests.releases.conftest import was_in_dev
from tests.support import rows
from tests.support.cast import Cast
from tests.support.episodes import OPENING, episode, mark_verified

BIN = Path(__file__).resolve().parents[2] / ".readers" / "bin"
# What a template, a format string or a reader of lines might take for its own.
AWKWARD = '{{ 7 * 7 }} {question} {% raw %} "引号" \\n\n第二段\u2028末尾。'
ENGLISH = {"language": "en", "question": "Where will she look?", "options": ["the drawer", "the wall, by the door"]}


def _bank(cast):
    tuning, *_others = cast.verified(*rows.scenario("调参用的故事。"), rows.single(story="留在测试集的故事。"))
    was_in_dev(tuning)
    model_written = {"story": rows.STORY + AWKWARD, "paradigm": "1.1.2", "length": "short", "origin": {"kind": "model"}}
    cast.verified(
        *rows.scenario(**model_written)[:3],
        rows.open_item(**model_written, points=["她不知道{钥匙}被拿走了", "她会意外"]),
        rows.multi(story="", question="哪一项是礼貌的？", answer=["B"], meta={"备注": [1, {"a": None}]}),
        rows.single(story="She left the key in the drawer.", **ENGLISH, answer=["B"], meta={"备注": "文字"}),
    )
    english = episode("You are the new secretary.", language="en")[:2]
    english[0] |= {"event": "", "moves": ["act", None, "defer"]}
    mark_verified(cast, cast.load(*episode(OPENING + AWKWARD), *english))


@pytest.fixture(scope="session")
def release(django_db_setup, django_db_blocker, tmp_path_factory):
    """Test: 3 single, 2 multi, 1 judgment, 1 open, and episodes of 4 and 2 turns. Dev: one of each type."""
    folder = tmp_path_factory.mktemp("readers") / "发布 版"
    with django_db_blocker.unblock(), transaction.atomic():
        cast = Cast()
        _bank(cast)
        about = ["--licence", "CC-BY-4.0", "--author", "测试作者", "--url", "https://example.org/som"]
        call_command("release", "freeze", "som", "1.0", *about)
        call_command("release", "export", "som", "1.0", folder)
        transaction.set_rollback(True)
    items = [json.loads(line) for line in (folder / "items.jsonl").read_bytes().splitlines()]
    episodes, items = list(episodes_in(items).values()), [item for item in items if not item["turn"]]
    splits = {split: [item for item in items if item["split"] == split] for split in ("test", "dev")}
    assert [len(each) for each in splits.values()] == [7, 4]
    return SimpleNamespace(folder=folder, items=items, splits=splits, episodes=episodes, canary=cast.project.canary)


@pytest.fixture
def reader(release, db, tmp_path):
    """Runs a reader's program, by default away from the release, which must still verify afterwards."""

    def run(program, *arguments, cwd=tmp_path):
        environment = os.environ | {
            **dict.fromkeys(("HF_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(tmp_path / "cache")),
            "HF_HUB_OFFLINE": "1",
            "OPENAI_API_KEY": "scripted",
            "SCRIPTED_API_KEY": "scripted",
        }
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        assert verify(release.folder).differences == []
        return done.stdout

    return run
