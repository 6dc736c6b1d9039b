"""The kinds of layout that public benchmarks have. The rows are model-written."""

import pytest

from tests.annotation.importing.helpers import CLEAN, FILES, content, exported
from tests.support import rows

ASKED = {"story": "Lin left.", "question": "Where?"}
PLACES = ["box", "bag", "car"]
LABELLED = [{"label": label, "text": text} for label, text in zip("ABC", PLACES, strict=True)]


@pytest.mark.parametrize(
    "row",
    [
        {
            "context": "Lin left.",
            "question": "Where?",
            "answerA": "box",
            "answerB": "bag",
            "answerC": "car",
            "correct": "B",
        },
        {"data": [ASKED | {"choices": "A. box, B. bag, C. car", "answer": "bag"}]},
        {"story": "Lin left.", "question": {"stem": "Where?", "choices": LABELLED}, "answerKey": "B"},
        ASKED | {"choices": {"label": ["1", "2", "3"], "text": PLACES}, "answerKey": "2"},
        ASKED | {"options": {"1": "box", "2": "bag", "3": "car"}, "answer": 2},
        ASKED | {"options": [{"text": text, "correct": text == "bag"} for text in PLACES]},
        {"narrative": "Lin left.", "questions": [{"question": "Where?", "choices": PLACES, "label": "bag"}]},
        {"article": "Lin left.", "questions": ["Where?"], "options": [PLACES], "answers": ["B"]},
        {"7": {"story": ["Lin left."], "input": "Where?", "target_scores": {"box": 0, "bag": 1, "car": 0}}},
        ASKED | {"options": "(A) box\n(B) bag\n(C) car", "answer": "Option B"},
        ASKED | {"choices": {"zh": ["盒", "包", "车"], "en": PLACES}, "answer": "B"},
    ],
    ids=range(11),
)
def test_each_layout_gives_the_same_item(cast, row):
    cast.load(row, language="en")
    assert content(cast.project) == [ASKED | {"type": "single", "options": PLACES, "answer": ["B"], "reference": ""}]


def right_texts(record):
    return {record["options"]["ABCD".index(letter)] for letter in record["answer"]}


def test_somevals_layout_gives_the_clean_items_and_each_key_follows_its_text(cast):
    data = (FILES / "someval.jsonl").read_bytes()
    cast.import_bytes(data)
    found = exported(cast.project)
    for record, clean in zip(found, CLEAN, strict=True):
        assert (sorted(record["options"]), right_texts(record)) == (sorted(clean["options"]), right_texts(clean))
        assert (record["type"], record["reference"]) == (clean["type"], clean["reference"])
    assert [found[0][name] for name in ("paradigm", "source_id", "length")] == [None, "s1", "short"]
    assert cast.import_bytes(data).unchanged == 4


def test_a_right_answer_beside_wrong_ones_is_not_always_first(cast):
    asked = [{"question": f"Where {n}?", "correct_answer": "bag", "wrong_answer": "box"} for n in range(12)]
    cast.load({"full_context": "Lin left.", "beliefQAs": asked})
    found = exported(cast.project)
    assert {text for record in found for text in right_texts(record)} == {"bag"}
    assert {record["answer"][0] for record in found} == {"A", "B"}


def numbered(*keys, options=PLACES):
    return rows.jsonl([{"question": f"Q{n}?", "choices": options, "label": key} for n, key in enumerate(keys)])


@pytest.mark.parametrize(
    ("data", "base", "letters"),
    [
        (numbered(1, 2), "0", "BC"),
        (numbered(1, 2), "1", "AB"),
        (numbered(1, 0), "", "BA"),
        (numbered("1", "3"), "", "AC"),
        (numbered(2, 9, options=[9, 2, 5]), "text", "BA"),
    ],
)
def test_a_numeric_key_is_read_when_its_base_is_given_or_proven(cast, data, base, letters):
    assert cast.import_bytes(data, key_base=base).problems == []
    assert "".join(record["answer"][0] for record in content(cast.project)) == letters


@pytest.mark.parametrize("data", [numbered(1, 2), numbered(0, 3), numbered(0, 1, options=[1, 0, 2])], ids=range(3))
def test_a_numeric_key_whose_base_is_unclear_is_asked_about(cast, data):
    assert ["--key-base" in problem.message for problem in cast.import_bytes(data).problems] == [True, True]


@pytest.mark.parametrize(
    ("key", "letter"), [("√", "A"), ("✔", "A"), ("T", "A"), ("错", "B"), ("X", "B"), ("FALSE", "B")]
)
def test_a_judgments_key_may_be_a_word_or_a_mark(cast, key, letter):
    cast.import_bytes(f"题型,题干,答案\n判断,她知道。,{key}".encode())
    assert content(cast.project)[0]["answer"] == [letter]


def test_a_question_can_be_made_of_columns_and_a_column_can_be_left_out(cast):
    row = {"scenario": "Lin left.", "subject": "Lin", "question type": "Action", "choices": PLACES, "label": "bag"}
    mapping = {"question": "What should {subject} take?"}
    assert "--map type=" in cast.import_bytes(rows.jsonl([row]), mapping=mapping).problems[0].message
    [item] = cast.load(row, mapping=mapping | {"type": ""})
    assert (item.current.question, item.meta["question type"]) == ("What should Lin take?", "Action")


def test_a_problem_in_an_inner_row_names_its_place(cast):
    [problem] = cast.import_bytes(rows.jsonl([{"data": [rows.single(), rows.single(answer="F")]}])).problems
    assert problem.column == "data[1] answer"


def test_json_that_reads_with_the_usual_names_keeps_its_meaning_and_rarer_columns_are_pointed_out(cast):
    row = {"narrative": "Lin left.", "question": "Where?", "correct_answer": "bag", "wrong_answer": "box"}
    assert "story=narrative, wrong_answers=wrong_answer" in cast.import_bytes(rows.jsonl([row])).warnings[0]
    cast.load(row, mapping={"story": "narrative", "wrong_answers": "wrong_answer"})
    assert [(each["story"], each["type"]) for each in content(cast.project)] == [("", "open"), ("Lin left.", "single")]
