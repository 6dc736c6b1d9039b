"""What the files for other programs hold. `make readers` puts them to the programs themselves."""

import json

import pytest
import yaml
from markdown_it import MarkdownIt
from pyarrow import parquet

from annotation.export_columns import EXPORT_COLUMNS
from evaluation.asking.prompts import prompt_for
from releases.formats.shipped import harness_task
from tests.releases.conftest import lines, printed, was_in_dev
from tests.releases.test_methods import mixed_bank
from tests.support import rows


def rows_in(path):
    return parquet.read_table(path).to_pylist() if path.suffix == ".parquet" else lines(path)


def card_of(folder):
    _nothing, front, body = (folder / "README.md").read_text().split("---\n", 2)
    return yaml.safe_load(front), body


def test_a_released_item_is_the_exported_record(cast, export):
    parent = rows.single(id="p", paradigm="1.1.2", perspective="third_person", length="short", meta={"a": [1]})
    parent |= {"rationale": "解析。", "evidence": ["林晓"], "knowledge": [{"who": "林晓", "knows": "抽屉"}]}
    cast.released(parent, rows.single(story="改写。", parent_id="p", variant="surface", origin={"kind": "model"}))
    exported = [json.loads(line) for line in printed("export", "som").splitlines()]
    assert exported[1]["parent_id"] == exported[0]["id"]
    exported = [{name: each[name] for name in each if name not in EXPORT_COLUMNS} for each in exported]
    added = {"solved_blind": 2, "split": "test", "canary": cast.project.canary}
    assert [list(each.items()) for each in lines(export() / "items.jsonl")] == [
        list((each | added).items()) for each in exported
    ]


def test_every_data_file_has_its_own_splits_items_and_the_canary_in_each_row(cast, export, monkeypatch):
    monkeypatch.setattr("releases.formats.parquet._BATCH", 3)
    *_test, tuning = cast.verified(*rows.scenario(), rows.single(story="调参用的故事。"))
    was_in_dev(tuning)
    cast.lead.post("projects/som/releases", version="1.0")
    folder = export()
    items = lines(folder / "items.jsonl")
    paths = [*folder.rglob("*.jsonl"), *folder.rglob("*.parquet")]
    assert len(paths) == 10
    for path in paths:
        found = rows_in(path)
        assert all(cast.project.canary in str(row) for row in found)
        expected = [item["id"] for item in items if path.parent == folder or path.name.startswith(item["split"])]
        assert [row.get("id") or row["meta"]["id"] for row in found] == expected


def test_somevals_layout_has_options_as_texts_and_its_own_names(cast, export):
    cast.released(*rows.scenario(paradigm="2.1.3", length="long", perspective="first_person", variant="hardened"))
    _single, multi, judgment, open_item = rows_in(export() / "someval/test.parquet")
    assert multi["answer"]["correct_answers"] == ["赵明知道钥匙在哪里", "林晓的信念是错的"]
    assert judgment["answer"] == {"correct_answers": ["无法确定"], "wrong_answers": ["是", "否"]}
    assert open_item["answer"] == {"correct_answers": [rows.open_item()["reference"]], "wrong_answers": []}
    expected = {"dim": "2.1.3", "dim1": "2", "dim2": "2.1", "qtype": "Q2", "length_mode": "long", "lang": "zh"}
    assert multi["meta"].items() >= (expected | {"variant": "hardest", "review_pass": True}).items()


def test_someval_finds_its_file_names_and_the_projects_own_rubrics(cast, export):
    cast.released(rows.open_item(paradigm="2.1.3"), rows.open_item(story="没有范式的故事。"))
    folder = export()
    [shard] = (folder / "someval").glob("test-*.parquet")
    assert shard.read_bytes() == (folder / "someval/test.parquet").read_bytes()
    nodes = json.loads((folder / "taxonomy.json").read_bytes())
    paradigms = {node["code"]: node["zh"] for node in nodes if "rubric" in node["zh"]}
    rubrics = json.loads((folder / "someval/q4_judge_prompts.json").read_bytes())
    assert rubrics.keys() == paradigms.keys()
    for code, text in paradigms.items():
        parts = [text["name"], *(part for each in text["rubric"] for part in (each["name"], *each["levels"]))]
        assert all(part in rubrics[code]["prompt"] for part in parts)
    named = [(row["meta"]["dim"], row["meta"]["dim_name"]) for row in rows_in(shard)]
    assert named == [("2.1.3", paradigms["2.1.3"]["name"]), (None, None)]
    assert "get no rubric; there are 1 here" in card_of(folder)[1]


def test_the_someval_file_keeps_its_paradigms_in_another_project_with_the_same_taxonomy(cast, export):
    cast.released(rows.single(paradigm="2.1.3"))
    other = cast.outsider.project
    printed("import", other.slug, export() / "someval/test-00000-of-00001.parquet")
    assert other.items.get().current.paradigm.code == "2.1.3"


def test_croissant_has_the_date_that_it_requires(cast, export):
    cast.verified(rows.single())
    frozen_at = cast.lead.post("projects/som/releases", version="1.0").json()["manifest"]["frozen_at"]
    assert json.loads((export() / "croissant.json").read_bytes())["datePublished"] == frozen_at


@pytest.mark.slow
def test_the_card_says_what_the_data_says_in_any_language_and_invents_no_licence(cast, export):
    mixed_bank(cast)
    cast.lead.browser.post("/p/som/freeze", {"version": "1.0"}, headers={"Accept-Language": "zh-CN"})
    front, body = card_of(folder := export())
    for said in (
        cast.project.canary,
        "**Scripted accounts, not people, made 4 of the 11 reviews",
        "| type | single | 2 | 50.0% |",
        "| imported from a file | yes |  | 3 |",
        "| still pending, and left out | 1 |",
        "raw agreement between the two verdicts was 83.3%",
        "Licence: none was stated",
    ):
        assert said in body
    assert not {"license", "creator", "url"} & {*front, *json.loads((folder / "croissant.json").read_text())}


def test_what_the_lead_states_stays_text_and_is_offered_at_the_next_freeze(cast, export):
    cast.set(name="<img src=x> *基准*: [a](b)")
    cast.verified(rows.open_item())
    assert "url" in cast.lead.post("projects/som/releases", version="1.0", url="example.org").json()
    printed("release", "freeze", "som", "1.0", "--licence", "cc by 4.0")
    assert card_of(export())[0]["license"] == "cc-by-4.0"
    stated = {"licence": "仅限研究\n---\n# 用途", "authors": "<b>甲</b>\r\n\r\n乙", "url": "https://example.org/a_b"}
    cast.lead.browser.post("/p/som/freeze", {"version": "2.0", **stated})
    front, body = card_of(folder := export("2.0", "second"))
    assert (front["license"], front["pretty_name"]) == ("other", "<img src=x> *基准*: [a](b) 2.0")
    shown = MarkdownIt().render(body)
    assert "<h1>&lt;img src=x&gt; *基准*: [a](b) 2.0</h1>" in shown
    assert "Licence: 仅限研究 --- # 用途</li>\n<li>Authors: &lt;b&gt;甲&lt;/b&gt;; 乙</li>" in shown
    assert "so it has no task" in body
    assert not (folder / "lm-eval").exists()
    assert 'value="https://example.org/a_b"' in cast.lead.page("/p/som/freeze")


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_harness_puts_the_prompt_that_an_evaluation_does(language):
    for item in (rows.single(), rows.multi(story=""), rows.judgment(options=["是", "否", "无法确定"])):
        item["language"] = language
        assert harness_task.prompt(item) == prompt_for(item).messages[0]["content"]


def test_the_harness_reads_the_last_box_and_guesses_nothing():
    replies = {
        "\\boxed{B}，不对，\\boxed{\\text{C}、Ａ}": "AC",
        "<think>\\boxed{A}</think> B.": "B",
        "<think>\\boxed{A}": "",
        "\\boxed{b} 写在 \\boxed{} 中": "B",
        "\\boxed{A or B}": "",
        "bad": "",
        "A 和 B 都不对。": "",
    }
    assert {reply: "".join(harness_task.chosen(reply)) for reply in replies} == replies
