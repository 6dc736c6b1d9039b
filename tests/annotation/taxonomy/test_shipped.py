from collections import Counter

import pytest

from accounts.models import Project
from annotation.enums import ShippedTaxonomy
from annotation.taxonomy.node_text import clean_node_text, is_paradigm, passages
from annotation.taxonomy.shipped import all_shipped_nodes, shipped_names, shipped_nodes
from tests.releases.conftest import printed
from tests.support import rows
from tests.support.cast import Person

SOMEVAL_ROW = {"story": "老李走了。", "answer": {"correct_answers": ["甲"], "wrong_answers": ["乙"]}}


@pytest.fixture
def v4(cast):
    printed("project", "create", "v4", "--taxonomy", "sombench-v4")
    return Project.objects.get(slug="v4")


def paradigms_in(project):
    return list(project.items.order_by("position").values_list("current__paradigm__code", flat=True))


@pytest.mark.parametrize("name", ShippedTaxonomy.values)
def test_a_shipped_taxonomy_is_whole_and_as_the_editor_would_store_it(name):
    nodes = shipped_nodes(name)
    codes = {node["code"] for node in nodes}
    assert (len(nodes), Counter(code.count(".") for code in codes)) == (91, {0: 3, 1: 17, 2: 71})
    assert all(code.rpartition(".")[0] in codes for code in codes if "." in code)
    for node in nodes:
        text = {"zh": node["zh"], "en": node["en"]}
        assert clean_node_text(text, paradigm=is_paradigm(node["code"])) == text
        for part in ("requirements", "wrong_inferences"):
            assert len(node["zh"].get(part, [])) == len(node["en"].get(part, []))


def test_no_two_paradigms_share_a_definition():
    definitions = [
        node[language]["definition"]
        for node in all_shipped_nodes()
        for language in ("zh", "en")
        if is_paradigm(node["code"])
    ]
    assert len(set(definitions)) == 4 * 71


def test_sombenchs_own_paradigms_are_chosen_on_the_page_and_credited(cast):
    root = cast.add("root", admin=True)
    root.browser.post("/site", {"name": "四", "slug": "v4", "language": "zh", "taxonomy": "sombench-v4", "lead": "on"})
    assert Counter(code[0] for code in shipped_names("sombench-v4")) == {"1": 30, "2": 27, "3": 14}
    node = root.get("projects/v4/taxonomy/1.1.4").json()
    assert (node["zh"]["name"], node["model_written"]) == ("一阶错误信念推理", True)
    assert "Zhijing" in root.page("/p/v4/taxonomy")
    assert "Zhijing" not in cast.lead.page("/p/som/taxonomy")


def test_its_text_keeps_the_model_written_mark_in_any_project(cast, v4):
    text = v4.taxonomy.get(code="1.1.4").current.text
    assert passages(text)
    assert cast.lead.post("projects/som/taxonomy", parent_code="1.1", **text).json()["model_written"] is True


def test_somevals_codes_are_its_paradigms_but_those_of_the_default_taxonomy_are_not(cast, v4, tmp_path):
    marks = [
        {},
        {"dim": "9.9.9"},
        {"dim_name": shipped_names("default")["1.1.4"], "canary": "x", "scripted_reviews": 0},
        {"canary": "exported by 0.1.0", "scripted_reviews": 0},
    ]
    records = [SOMEVAL_ROW | {"question": f"第{n}题", "meta": {"dim": "1.1.4"} | mark} for n, mark in enumerate(marks)]
    (file := tmp_path / "rows.jsonl").write_bytes(rows.jsonl(records))
    printed("import", "v4", file)
    assert paradigms_in(v4) == ["1.1.4", None, None, None]


def test_its_release_has_somevals_codes_and_credits_the_names(cast, v4, tmp_path):
    default, cast.project = cast.project, v4
    cast.lead, cast.ann, cast.ben = (Person(v4, f"v4-{n}", role) for n, role in enumerate(["lead", *["reviewer"] * 2]))
    cast.verified(rows.single(paradigm="1.1.7"))
    printed("release", "freeze", "v4", "1.0")
    printed("release", "export", "v4", "1.0", folder := tmp_path / "release")
    card = (folder / "README.md").read_text()
    assert "Zhijing" in card and "Don't keep SoMEval's own rubrics" not in card
    printed("project", "create", "again", "--taxonomy", "sombench-v4")
    for slug in ("again", default.slug):
        printed("import", slug, folder / "someval/test.parquet")
    assert (paradigms_in(Project.objects.get(slug="again")), paradigms_in(default)) == (["1.1.7"], [None])
