"""Layouts that are easily misread: each is read right, or the message says why not. The rows are model-written."""

import json

import pytest

from tests.annotation.importing.helpers import FILES, content, exported
from tests.support import rows

ASKED = {"story": "她走了。", "question": "去哪？"}
PLACES = ["仓库", "抽屉", "墙上", "会议室"]


def read(cast, given, **options):
    data = (FILES / given).read_bytes() if isinstance(given, str) else given
    return cast.import_bytes(data if isinstance(data, bytes) else rows.jsonl([data]), **options)


def keyed(cast):
    return [(each["options"], each["answer"]) for each in content(cast.project)]


@pytest.mark.parametrize(
    "given",
    [
        "labels-out-of-order.jsonl",
        "labels-out-of-order.csv",
        ASKED | {"options": ["d) 会议室", "c) 墙上", "b) 抽屉", "a) 仓库"], "answer": "抽屉"},
        ASKED | {"options": ["【A】仓库", "【C】墙上", "【B】抽屉", "【D】会议室"], "answer": "B. 抽屉"},
        ASKED | {"options": "A．仓库  C．墙上\nB．抽屉  D．会议室", "answer": "B"},
        {"question": "去哪？\nA. 仓库\nC. 墙上\nB. 抽屉\nD. 会议室", "answer": "b"},
        "question,option1,option2,option3,option4,answer\n去哪？,A.仓库,C.墙上,B.抽屉,D.会议室,B".encode(),
    ],
    ids=range(7),
)
def test_options_labelled_out_of_order_are_put_in_order(cast, given):
    assert "out of order" in " ".join(read(cast, given).warnings)
    assert keyed(cast) == [(PLACES, ["B"])]


def test_reasons_move_with_their_options(cast):
    [item] = cast.load(ASKED | {"options": ["B.乙", "A.甲"], "answer": "A", "option_reasons": ["错", "对"]})
    assert (item.current.options, item.current.option_reasons) == (["甲", "乙"], ["对", "错"])


@pytest.mark.parametrize(
    ("options", "key"),
    [
        (["A.仓库", "C.墙上", "D.会议室"], "C"),
        (["A.仓库", "C.墙上", "D.会议室"], "B"),
        (["A.仓库", "B.抽屉", "B.墙上", "D.会议室"], "B"),
        (["仓库", "(C)墙上", "(B)抽屉"], "B"),
        ({"A": "A.仓库", "B": "C.墙上", "C": "B.抽屉"}, "B"),
        (["A.仓库", "C.墙上", "B.抽屉"], 1),
    ],
)
def test_a_key_that_could_mean_a_label_or_a_place_is_refused(cast, options, key):
    [problem] = read(cast, ASKED | {"options": options, "answer": key}, key_base="0").problems
    assert "Mend the labels" in problem.message


def test_initials_are_no_labels(cast):
    names = ["J. Doe", "K. Lee", "Bo"]
    cast.load(ASKED | {"options": names, "answer": "B"})
    assert keyed(cast) == [(names, ["B"])]


def test_an_option_taken_for_an_empty_cell_is_reported_and_a_label_keeps_it(cast):
    assert "line 2: An option “nan”" in read(cast, "option-named-nan.csv", dry_run=True).warnings[0]
    read(cast, b"question,A,B,answer\nWho?,A. mum,B. nan,B")
    assert keyed(cast) == [(["mum", "nan"], ["B"])]


def test_a_dialogues_turns_are_its_story(cast):
    mapping = {"story": "dialogue", "question": "instruction"}
    [problem] = read(cast, "dialogue-turns.json", mapping=mapping, skip_invalid=True).problems
    assert "has no question" in problem.message
    [item] = content(cast.project)
    assert (item["story"], item["answer"]) == ("小周: 方案我昨晚改完了。\n组长: 哦，你还记得有这回事。", ["A"])


@pytest.mark.parametrize(
    "turns",
    [
        [{"role": "甲", "content": "走吧"}, {"speaker": "乙", "text": "好"}],
        [["甲", "走吧"], ["乙", "好"]],
        [{"甲": "走吧"}, "乙: 好"],
        json.dumps([{"from": "甲", "value": "走吧"}, {"from": "乙", "value": "好"}]),
    ],
)
def test_turns_have_many_shapes(cast, turns):
    cast.load({"conversation": turns, "query": "去吗？", "choices": ["去", "不去"], "label": "A"})
    assert content(cast.project)[0]["story"] == "甲: 走吧\n乙: 好"


def test_what_a_story_leaves_out_of_its_turns_is_reported(cast):
    assert "mood" in read(cast, rows.single(story=[{"name": "甲", "text": "走", "mood": "怒"}])).warnings[0]


def test_an_empty_column_gives_way_to_a_filled_one_of_the_same_meaning(cast):
    assert "“label” is read in its place" in read(cast, "null-answer-beside-label.jsonl").warnings[0]
    cast.load({"story": None, "context": "她走了。", "question": "Q", "options": None, "choices": PLACES, "key": "D"})
    read(cast, "question,A,B,answer,label\n去哪？,东,西,,B".encode())
    found = content(cast.project)
    assert ([each["answer"] for each in found], found[2]["story"]) == ([["A"], ["A", "C"], ["D"], ["B"]], "她走了。")


def test_an_open_items_empty_key_does_not_give_way(cast):
    [item] = cast.load({"query": "为什么？", "answer": None, "reference": "她没看见。", "label": "难"})
    assert (item.current.reference, item.meta) == ("她没看见。", {"label": "难"})


@pytest.mark.parametrize(
    ("given", "count"),
    [
        ("options-in-question.json", 4),
        ("options-in-question.csv", 3),
        ({"question": "小A：走吧。他想（　）\n选项：(A) 告辞 (B) 喝茶\n答案：", "options": [], "answer": "告辞"}, 2),
    ],
)
def test_options_are_split_off_the_question_and_the_report_says_so(cast, given, count):
    assert "split off" in read(cast, given).warnings[0]
    [item] = content(cast.project)
    assert (item["question"][-1], item["options"][0], len(item["options"])) == ("）", "告辞", count)
    assert item["answer"] == ["A"]


def test_people_called_a_and_b_are_no_options(cast):
    question = "Listen.\nA: Hello.\nB: Go away.\nWho is angry?"
    assert read(cast, {"question": question, "answer": "B"}).refused
    cast.load({"question": "Why?\nA: Hello.\nB: Go away.", "answer": "B is tired."})
    assert keyed(cast) == [([], [])]


def test_the_report_names_the_column_that_may_be_the_story(cast):
    assert "--map story=text" in " ".join(read(cast, "story-in-text.jsonl").warnings)


@pytest.mark.parametrize("separator", ";,\t")
def test_a_cell_that_only_begins_with_a_quotation_keeps_its_quotes(cast, separator):
    data = (FILES / "unquoted-opening-quote.csv").read_text().replace(";", separator)
    assert read(cast, data.encode()).created == 2
    assert keyed(cast)[0] == (['"Well played," he says', "Nothing at all"], ["A"])


def test_quotes_that_shift_the_cells_are_refused(cast):
    [problem] = read(cast, b'question,A,B,answer,note\n"He said "hi, you" twice",x,y,A,\n').problems
    assert "quote on line 2" in problem.message


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("records-as-arrays.json", "records are arrays, with no column names"),
        ('["她走了。", "去哪？", "A"]\n["他来了。", "谁？", "B"]'.encode(), "records are arrays"),
        ({"data": [["她走了。", "去哪？", "A"]]}, "records are arrays"),
        ("keys-in-another-file.jsonl", "No column holds the key"),
    ],
)
def test_a_file_with_no_items_in_it_says_what_it_lacks(cast, given, words):
    report = read(cast, given)
    assert (report.refused, {words in problem.message for problem in report.problems}) == (True, {True})


def test_curly_quotes_in_a_key_match_straight_ones(cast):
    cast.load(rows.judgment(answer="Can’t tell"), rows.single(options=["It's hers", "His"], answer="It’s hers"))
    assert [key for _options, key in keyed(cast)] == [["C"], ["A"]]


def test_all_of_a_rows_faults_are_named_at_once(cast):
    bad = rows.single(question="", answer="F", perspective="second", paradigm="9.9.9", rationale="a\x00", revision="x")
    report = read(cast, bad)
    [problem] = report.problems
    named = [problem.column, *(line.partition(":")[0] for line in problem.message.splitlines()[1:])]
    assert sorted(named) == ["answer", "paradigm", "perspective", "question", "rationale", "revision"]
    assert report.counts["invalid"] == 1


def someval(meta=(), right=("抽屉",), wrong=("仓库", "墙上"), **more):
    return ASKED | {"answer": {"correct_answers": right, "wrong_answers": wrong}, "meta": dict(meta)} | more


def test_somevals_dim_is_a_paradigm_only_where_it_is_known_to_be_ours(cast):
    name = cast.project.taxonomy.get(code="1.1.1").current.text["zh"]["name"]
    marks = [
        {},
        {"dim_name": "别的范式", "canary": "x", "scripted_reviews": 0},
        {"dim": "9.9.9"},
        {"dim_name": name},
        {"canary": cast.project.canary},
        {"canary": "of another project, exported by 0.1.0", "scripted_reviews": 0},
    ]
    records = [someval({"dim": "1.1.1"} | mark, question=f"第{n}题") for n, mark in enumerate(marks)]
    assert "--map paradigm=meta.dim" in read(cast, rows.jsonl(records)).warnings[0]
    cast.load(someval({"dim": "1.1.2"}), mapping={"paradigm": "meta.dim"})
    found = exported(cast.project)
    assert [each["paradigm"] for each in found] == [None] * 3 + ["1.1.1"] * 3 + ["1.1.2"]
    assert found[0]["meta"] == {"dim": "1.1.1"}


@pytest.mark.parametrize(
    "make",
    [
        lambda letters: someval(options=PLACES, correct_letters=letters),
        lambda letters: someval({"correct_letters": letters, "options": dict(zip("ABCD", PLACES, strict=True))}),
        lambda letters: someval(right=["B. 抽屉"], wrong=["C. 墙上", "A. 仓库"], correct_letters=letters),
        lambda letters: someval(question="去哪？\nA. 仓库\nB. 抽屉\nC. 墙上", correct_letters=letters),
        lambda letters: ASKED | {"options": PLACES, "correct_answers": ["抽屉"], "correct_letters": letters},
    ],
    ids=range(5),
)
def test_correct_letters_must_agree_with_correct_answers(cast, make):
    assert "disagree" in read(cast, make(["C"])).problems[0].message
    cast.load(make(["B"]))
    [(options, [letter])] = keyed(cast)
    assert options["ABCD".index(letter)] == "抽屉"


def test_letters_for_options_in_no_order_must_be_as_many_as_the_texts(cast):
    row = someval()
    row["answer"]["correct_letters"] = ["A", "C"]
    assert "disagree" in read(cast, row).problems[0].message
    row["answer"]["correct_letters"] = ["C"]
    assert read(cast, row).created == 1


@pytest.mark.parametrize("mark", ["", " ", " - "])
def test_options_that_may_be_labelled_out_of_order_need_a_key_that_is_clear(cast, mark):
    options = [f"{letter}{mark}{place}" for letter, place in zip("ACBD", PLACES, strict=True)]
    for key, base in (("B", ""), (1, "0")):
        [problem] = read(cast, ASKED | {"options": options, "answer": key}, key_base=base).problems
        assert "begin with the letters A, C, B, D" in problem.message
    cast.load(*(ASKED | {"options": options, "answer": key} for key in ("D", options[2])))
    assert keyed(cast) == [(options, ["D"]), (options, ["C"])]


@pytest.mark.parametrize(
    "options", [["B", "A", "C"], ["B队", "C队", "A队"], ["Bob", "Ann", "Cy"], ["B想走", "A想留"], ["A甲", "B乙", "C丙"]]
)
def test_letters_that_are_part_of_the_options_are_no_labels(cast, options):
    cast.load(ASKED | {"options": options, "answer": "A"})
    assert keyed(cast) == [(options, ["A"])]


@pytest.mark.parametrize(
    ("other", "reported"),
    [({"label": "B"}, True), ({"answer_idx": "抽屉"}, True), ({"label": "仓库"}, False), ({"label": "easy"}, False)],
)
def test_a_second_column_with_another_key_is_reported(cast, other, reported):
    report = read(cast, ASKED | {"options": PLACES, "answer": "A"} | other)
    assert any("names another option than “answer”" in each for each in report.warnings) == reported
    assert keyed(cast) == [(PLACES, ["A"])]


def test_rows_that_differ_in_their_key_alone_are_reported(cast):
    asked = [ASKED | {"options": PLACES, "answer": "A"}, ASKED | {"options": PLACES[::-1], "answer": "D"}]
    assert read(cast, rows.jsonl(asked), dry_run=True).warnings == []
    [warning] = read(cast, rows.jsonl([*asked, asked[0] | {"answer": "B"}])).warnings
    assert "another key: 1 (" in warning and "line 3" in warning
