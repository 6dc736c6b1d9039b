import pytest

from evaluation.asking.prompts import prompt_for
from evaluation.asking.reading import read_confidence, read_reply
from evaluation.models import Reply
from tests.support import rows


def read(text, record=None):
    record = record or rows.single(language="zh")
    prompt, reply = prompt_for(record, confidence=True), Reply(text=text)
    answer = read_reply(reply, item_type=record["type"], prompt=prompt)
    return answer, read_confidence(reply, prompt, answer)


@pytest.mark.parametrize("answer", ["\\boxed{B}", "B", "答案是B。", "The answer is B."])
@pytest.mark.parametrize(
    ("stated", "confidence"),
    [
        ("", None),
        ("置信度：85%", 0.85),
        ("**Confidence:** 100", 1.0),
        ("Confidence: 0.7", 0.7),
        ("Confidence: 0%", 0.0),
        ("Confidence: $\\boxed{90\\%}$", 0.9),
        ("\\boxed{置信度：60%}", 0.6),
        ("Confidence: 1", None),
        ("Confidence: 8/10", None),
        ("置信度：80%-90%", None),
        ("Confidence: 250%", None),
        ("Confidence: A", None),
        ("置信度：\\boxed{A}", None),
        ("置信度：约80%", 0.8),
        ("置信度：很高，不过答案也可能是A", None),
    ],
)
def test_no_confidence_changes_how_the_answer_is_read(answer, stated, confidence):
    assert read(f"{answer}\n{stated}") == read(f"{stated}\n{answer}") == (["B"], confidence)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\\boxed{B}\n\\boxed{75%}", (["B"], 0.75)),
        ("\\boxed{B}\n\\boxed{75}", (["B"], 0.75)),
        ("B 置信度：A", (["B"], None)),
        ("\\boxed{B} 75%", (["B"], 0.75)),
        ("Confidence: high, so \\boxed{B}", (["B"], None)),
        ("<think>置信度：10%</think>\\boxed{B}", (["B"], None)),
        ("置信度：80%", ("unreadable", None)),
    ],
)
def test_other_places_of_a_confidence(reply, expected):
    assert read(reply) == expected


def test_a_judge_gets_an_open_answer_without_its_confidence():
    said = "我没有把握：先去问周敏。"
    assert read(f"{said}\n置信度：40%", rows.open_item(language="zh")) == (said, 0.4)
