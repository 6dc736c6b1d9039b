"""A variant is screened beside its parent and its writer's claim."""

import pytest

from annotation.filters import ItemFilter
from annotation.models import Exposure, Item
from evaluation.runs.item_sets import of_filter
from tests.support import rows, writer
from tests.support.screener import finding


@pytest.fixture
def family(cast, model, run):
    grounds = {"rationale": "她没有看见。", "evidence": ["把钥匙放进抽屉"], "option_reasons": ["理由"] * 4}
    knowledge = [{"who": "林晓", "knows": "钥匙在抽屉里", "how": "亲手放的"}]
    story = writer.story(1)["story"]
    [parent] = cast.load(rows.single(story=story, paradigm="1.1.1", knowledge=knowledge, **grounds))
    model(lambda body: writer.outranked(writer.echo(body)) | {"change": "把赵明改成了上级。"})
    run("rewrites", kind=["power"])
    return parent, Item.objects.get(parent__isnull=False)


def test_the_critique_shows_the_parent_and_the_claim_even_after_an_edit(cast, lab, family):
    _parent, variant = family
    assert cast.lead.edit(variant, question="林晓回来后先看哪里？").status_code == 201
    # Only the parent has these words now.
    screener = lab.screener(lambda item, turn: [finding("会先去哪里找钥匙", "bad_rewrite")])
    lab.screen(filter={"variant": "power"})
    [critique] = screener.criticised
    assert all(each in critique for each in ('"claim": "把赵明改成了上级。"', "地位或职权", '"original_story"'))
    assert lab.flags() == [("林晓回来后先看哪里？", "bad_rewrite", "会先去哪里找钥匙")]


def test_reading_a_variants_calls_is_a_sight_of_its_parents_key(cast, lab, family):
    parent, variant = family
    lab.screener()
    job, other = lab.screen(filter={"variant": "power"}), cast.add("other", "lead")
    other.page(f"/jobs/{job['id']}/results/1")
    assert set(Exposure.objects.filter(user=other.user).values_list("item", flat=True)) == {parent.pk, variant.pk}


def test_the_screener_of_a_rewrite_job_is_shown_and_marked_too(cast, lab, run, family):
    _parent, variant = family
    cast.lead.post(f"items/{variant.pk}/discard", note="重写。")
    lab.screener()
    [unit] = run("rewrites", kind=["power"], screener=["a"])
    assert [each["screenings"][0]["screener"] for each in unit["screened"]] == ["a"]
    assert of_filter(cast.project, ItemFilter(variant="power")).makers["model-a"] == ["screened"]
