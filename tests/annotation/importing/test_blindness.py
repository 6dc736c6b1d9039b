"""A report tells whether a row's key is the bank's, so asking counts as seeing it."""

import pytest

from annotation.models import Exposure, Item
from tests.support import rows


@pytest.fixture
def pat(cast):
    return cast.add("pat", "lead", "reviewer")


def seen_after(cast, pat, row):
    cast.import_bytes(rows.jsonl([row]), by=pat, dry_run=True)
    return set(Exposure.objects.filter(user=pat.user).values_list("revision", flat=True))


@pytest.mark.parametrize("guess", "AB")
@pytest.mark.parametrize("change", [{"story": "改过的故事。"}, {"question": "改过的问题？"}])
def test_a_guess_at_an_earlier_revision_counts_for_the_present_one(cast, pat, change, guess):
    [item] = cast.load(rows.single())
    cast.lead.edit(item, **change)
    assert seen_after(cast, pat, rows.single(answer=[guess])) == {f"{item.pk}.1", f"{item.pk}.2"}
    assert pat.take() is None


def test_a_guess_at_a_catch_item_counts(cast, pat):
    [item] = cast.load(rows.single(), draft=True)
    Item.objects.update(set_aside=True)
    assert seen_after(cast, pat, rows.single(answer=["B"])) == {item.current_id}


def test_a_guess_at_a_scenarios_variant_kind_counts_and_a_new_question_alone_does_not(cast, pat):
    [item] = cast.load(rows.single())
    assert seen_after(cast, pat, rows.multi()) == set()
    guess = rows.multi(story="别的。", scenario_id=item.scenario_id, variant="power")
    assert seen_after(cast, pat, guess) == {item.current_id}


def test_another_projects_items_are_neither_mentioned_nor_seen(cast, pat):
    ours, cast.project = cast.project, cast.outsider.project
    cast.load(rows.single())
    cast.project = ours
    report = cast.import_bytes(rows.jsonl([rows.single()]), by=pat, dry_run=True)
    assert (report.created, report.warnings, Exposure.objects.filter(user=pat.user).count()) == (1, [], 0)
