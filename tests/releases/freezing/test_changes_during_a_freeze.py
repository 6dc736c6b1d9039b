"""A freeze writes its files outside any transaction, so the bank can change under it."""

import time

import psycopg
import pytest

from releases.formats.writer import FormatWriter
from releases.models import Release
from releases.storage import folder_of
from sombench_site.operations.verify import verify
from tests.releases.conftest import was_in_dev
from tests.releases.errata.test_disputes import CONTESTED, dispute
from tests.review.test_concurrency import review
from tests.support import rows
from tests.support.cast import DISCARD, REVISE
from tests.support.site import POSTGRES


@pytest.fixture
def meanwhile(monkeypatch):
    """Takes what to do once, while the next freeze is writing its files."""
    waiting, finish = [], FormatWriter.finish

    def interrupted(*arguments):
        if waiting:
            waiting.pop()()
        finish(*arguments)

    monkeypatch.setattr(FormatWriter, "finish", interrupted)
    return waiting.append


def void(cast, person):
    return cast.lead.post(f"projects/som/members/{person.member.pk}/void", reason="太快。")


def rule_on(cast, item, verdict):
    dispute(cast.ann, item)
    cast.adjudicator.adjudicate(verdict)


NOT_VERIFIED = "no longer verified"
CHANGES = {
    "void": (lambda cast, item: void(cast, cast.ann), "voided"),
    "edit": (lambda cast, item: cast.lead.edit(item, answer=["B"]), NOT_VERIFIED),
    "discard": (lambda cast, item: cast.lead.post(f"items/{item.pk}/discard", note="不要。"), NOT_VERIFIED),
    "reopen": (lambda cast, item: cast.lead.post(f"items/{item.pk}/reopen", note="再看。"), NOT_VERIFIED),
    "meta": (lambda cast, item: cast.lead.api.put(f"/api/v1/items/{item.pk}/meta", {"meta": {"a": 1}}), "of its items"),
    "repair": (lambda cast, item: rule_on(cast, item, REVISE), NOT_VERIFIED),
    "withdraw": (lambda cast, item: rule_on(cast, item, DISCARD), NOT_VERIFIED),
    "contest": (lambda cast, item: rule_on(cast, item, CONTESTED), "ruled on"),
    "settings": (lambda cast, item: cast.set(require_two_matches=True), "settings"),
    "taxonomy": (lambda cast, item: cast.project.taxonomy.filter(code="1.1.1").update(retired=True), "taxonomy"),
    "dev split": (lambda cast, item: was_in_dev(item), "dev split"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_what_the_files_say_stops_the_freeze_and_leaves_nothing(cast, meanwhile, name):
    [item] = cast.released(rows.single())
    folders = folder_of(Release.objects.get()).parent
    before, (change, cause) = set(folders.iterdir()), CHANGES[name]
    meanwhile(lambda: change(cast, item))
    refused = cast.lead.post("projects/som/releases", version="2.0")
    assert refused.status_code == 409
    assert cause in refused.json()["detail"]
    assert not Release.objects.filter(version="2.0").exists()
    assert set(folders.iterdir()) == before


@pytest.mark.slow
@pytest.mark.postgres
def test_a_voiding_that_touches_only_a_failed_item_still_changes_the_figures(cast, meanwhile):
    cast.verified(rows.single())
    cast.load(rows.single(story="被弃用的故事。"))
    careless = cast.add("careless", "reviewer")
    careless.review(DISCARD), cast.ben.review(DISCARD)
    meanwhile(lambda: void(cast, careless))
    form = {"version": "1.0", "licence": "仅限研究"}
    page = cast.lead.browser.post("/p/som/freeze", form).text
    assert "Nothing was frozen" in page and "仅限研究" in page
    assert cast.lead.browser.post("/p/som/freeze", form).status_code == 302
    assert Release.objects.get().manifest["quality"]["voided_revisions"] == 1


def test_other_work_and_an_open_dispute_do_not_stop_it(cast, meanwhile, export):
    [item] = cast.released(rows.single())
    cast.load(rows.single(story="冻结时才通过。"))
    meanwhile(lambda: (cast.ann.review(), cast.ben.review(), dispute(cast.ann, item), cast.load(rows.multi())))
    funnel = cast.lead.post("projects/som/releases", version="2.0").json()["manifest"]["funnel"]
    assert (funnel["verified"], funnel["pending"], cast.funnel()["verified"]) == (1, 1, 2)
    assert not verify(export("2.0")).differences


@pytest.mark.skipif(not POSTGRES, reason="SQLite has one writer at a time")
def test_a_freeze_waits_for_a_change_that_is_not_yet_committed(site):
    tokens = site.team({"r0": ["reviewer"], "r1": ["reviewer"]})
    site.load([rows.single()])
    site.serve()
    for token in tokens.values():
        review(site.client(token))
    blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with psycopg.connect(site.environment["DATABASE_URL"]) as other:
        # What a ruling does, with the lock that it takes.
        other.execute("SELECT 1 FROM annotation_family FOR NO KEY UPDATE")
        other.execute("UPDATE annotation_item SET status = 'needs_revision'")
        freeze = site.start("release", "freeze", "som", "1.0")
        while freeze.poll() is None and not other.execute(blocked).fetchone():
            time.sleep(0.05)
    assert freeze.wait(60) != 0
    assert NOT_VERIFIED in site.log.read_text()
