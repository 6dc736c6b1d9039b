"""An open item's scoring points, in the bank and in its files."""

import json

import pytest
from django.core.management import call_command

from annotation.exporting import Export
from annotation.models import Item
from sombench_site.operations.verify import verify
from tests.support import rows

POINTS = ["1. 她没看见“赵明”挪钥匙", "=她以为钥匙还在抽屉里"]


def points_of(item):
    return Item.objects.get(pk=item.pk).current.points


def test_points_are_part_of_the_key_and_of_a_revision(cast):
    [item] = cast.load(rows.open_item(points=POINTS))
    seat = cast.ann.check(cast.ann.take())
    assert "挪钥匙" not in json.dumps(seat, ensure_ascii=False)
    assert cast.ann.solve(seat)["items"][0]["points"] == POINTS
    assert "挪钥匙" in cast.ann.page(f"/assignments/{seat['id']}")

    [variant] = cast.load(rows.open_item(story="改写。", variant="knowledge", parent_id=item.pk))
    assert cast.lead.edit(item, points=[" 她会\n意外 ", "", "她会 意外"]).status_code == 201
    assert points_of(item) == ["她会 意外"]
    assert cast.lead.get(f"items/{variant.pk}").json()["stale"]
    assert cast.lead.edit(item, rationale="她不在场。").status_code == 201
    assert points_of(item) == ["她会 意外"]
    assert cast.lead.edit(item, type="judgment", answer=["A"]).status_code == 201
    assert points_of(item) == []


@pytest.mark.parametrize(
    ("row", "points", "said"),
    [
        (rows.single(), POINTS, "Only an open item"),
        (rows.open_item(), list("一二三四五六"), "at most 5"),
        (rows.open_item(), ["长" * 601], "longer than 600"),
    ],
)
def test_points_that_no_judge_could_use_are_refused(cast, row, points, said):
    response = cast.lead.edit(*cast.load(row), points=points)
    assert response.status_code == 400 and said in response.text


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_an_export_keeps_them(cast, file_format):
    cast.load(rows.single(), rows.open_item(points=POINTS))
    data = b"".join(Export(project=cast.project, viewer=None).pieces(file_format))
    assert cast.import_bytes(data).counts["unchanged"] == 2
    cast.project = cast.outsider.project
    assert not cast.import_bytes(data).problems
    assert list(map(points_of, cast.project.items.order_by("position"))) == [[], POINTS]


@pytest.mark.parametrize(
    ("header", "cell", "points", "meta"),
    [
        ("得分要点", "1. 她不在场\n\n（2）她会意外", ["她不在场", "她会意外"], {}),
        ("评分要点（选填）", "1.5 米外她听不见", ["1.5 米外她听不见"], {}),
        ("points", "", [], {}),
        ("points", "2.5", [], {"points": "2.5"}),
    ],
)
def test_a_table_gives_one_point_a_line_and_a_questions_worth_stays_an_extra_field(cast, header, cell, points, meta):
    assert not cast.import_bytes(f'题干,参考答案,{header}\n她会怎么想？,她会意外。,"{cell}"\n'.encode()).problems
    item = cast.project.items.get()
    assert (points_of(item), item.meta) == (points, meta)


@pytest.mark.parametrize("cell", ['[""她没看见"",\u00a0""她会意外""]', "[“她没看见”，“她会意外”]"])
def test_a_list_of_points_that_was_broken_in_typing_is_not_taken_for_one_point(cast, cell):
    [problem] = cast.import_bytes(f'题干,参考答案,points\n她会怎么想？,她会意外。,"{cell}"\n'.encode()).problems
    assert "one point a line" in str(problem) and not cast.project.items.exists()


def test_a_closed_items_points_in_another_programs_file_stay_an_extra_field(cast):
    items = cast.load(rows.single(points=["考查错误信念"]), rows.open_item(points=3))
    assert [(points_of(item), item.meta["points"]) for item in items] == [([], ["考查错误信念"]), ([], 3)]


@pytest.mark.parametrize("name", ["items.jsonl", "data/test.parquet", "someval/test.parquet"])
def test_each_layout_of_a_release_gives_them_back(cast, tmp_path, name):
    cast.released(rows.single(), rows.open_item(points=POINTS))
    call_command("release", "export", "som", "1.0", tmp_path / "release")
    assert verify(tmp_path / "release").differences == []
    cast.project = cast.outsider.project
    assert not cast.import_bytes((tmp_path / "release" / name).read_bytes()).problems
    assert list(map(points_of, cast.project.items.order_by("position"))) == [[], POINTS]
