"""All cases here and in the files of replies are model-written."""

import json
from pathlib import Path
from string import ascii_uppercase as LETTERS

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sombench_core.reading.answers import read_answer, read_open_answer

FILES = [Path(__file__).with_name(name) for name in ("replies.jsonl", "replies-2.jsonl")]
CASES = [json.loads(line) for file in FILES for line in file.read_bytes().splitlines()]
OPTIONS = ["抽屉里", "书包里", "On the desk.", "她不知道", "门口"]


def read(reply, item_type="single", count=5, texts=OPTIONS):
    options = ["是", "否", "无法确定"] if item_type == "judgment" else texts[:count]
    return "".join(read_answer(reply, item_type=item_type, options=options) or [])


@pytest.mark.parametrize("case", CASES, ids=range(1, len(CASES) + 1))
def test_each_kind_of_reply_is_read_as_listed(case):
    right = {"".join(case["answer"] or []), *([""] if case.get("or_unreadable") else [])}
    assert read(case["reply"], case["type"], case["options"]) in right


def test_replies_that_amend_a_choice_or_give_it_in_parts_are_read_whole_or_not_at_all():
    cases = map(json.loads, Path(__file__).with_name("replies-3.jsonl").read_bytes().splitlines())
    places = ["抽屉", "仓库", "茶水间", "会议室", "前台"]
    misread = []
    for case in cases:
        letters = read(case["reply"], case["type"], case["options"], places)
        if letters != "".join(case["answer"] or []) and (letters or not case.get("or_unreadable")):
            misread.append((case["reply"], letters))
    assert not misread


SINGLE = {
    "B": [
        "$$\\boxed{\\textbf{(B)}}$$",
        "\\boxed{\\text{B. 书包里}}",
        "\\boxed{书包里}",
        "\\boxed{b}",
        "\\boxed{\\boxed{B}}",
        "\\boxed{答案：B}",
        "\x08oxed{B}",
        "\\boxed{B}。我已按要求把答案写在 \\boxed{} 中。",
        "是 \\boxed{B}，而不是 \\boxed{A}。",
        "\\boxed{B}\n如果她看见了，答案是A。",
        "\\boxed{A}\n等等，她没看见。最终答案：B",
        "可能是 \\boxed{A}</think>\\boxed{B}",
        "<answer>B</answer>",
        "<|begin_of_box|>B<|end_of_box|>",
        '```json\n{"answer": "B"}\n```',
        "**Answer:** B\n\nA is wrong because she left.",
        "### 答案\nB",
        "【答案】B",
        "The correct option is B because she never saw it.",
        "The answer is B, I think.",
        "I would choose option B.",
        "answer: b",
        "故选B。",
        "我认为是B。",
        "A项不符合题意，B项符合题意。",
        "很多人会选A，但应该选B项。",
        "答案是B。如果她看见了，答案就是A。",
        "答案是A。不对，她出门了，答案是B。",
        "答案：B，A不对。",
        "答案：书包里",
        "B. 书包里",
        "B. 因为她没有看见。",
        "(B) She never saw it moved.",
        "B\n\n她没有看见。",
        "她没有看见。\n\n**B**",
        "B is correct.",
        *(
            f"答案：B{tag}"
            for tag in ("<end_of_turn>", "<｜end▁of▁sentence｜>", " [/INST]", "</output>", "<br>她没看见")
        ),
        "B<|im_end|>\n<|im_start|>user\n下一题<|im_end|>\n<|im_start|>assistant\n答案：C",
        "The answer is <b>B</b>.",
        "答案：<B>",
        "答案：\u200bB",
        "<|begin_of_thought|>答案是A。<|end_of_thought|><|begin_of_solution|>B<|end_of_solution|>",
        "<|START_THINKING|>The answer is A.<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>",
        "<|channel>thought\nThe answer is A.<channel|>B",
        "[Reasoning]答案是A。[/Reasoning]B",
        "[Reasoning]\n她没看见。\n[Answer]\nB",
        "答案是A。[/THINK]B",
        "<answer>B</answer><reasoning>也许是 \\boxed{A}</reasoning>",
        "结论：\nA. 她去抽屉找\n这不成立。\nB. 她去书包找\n这说得通。\n因此选B。",
        "结论：A. 没有依据。B. 说得通。所以B正确。",
        "答案：\nB. 她没看见\n\n解析：\nC. 没提到。\nD. 没提到。",
        "答案：B. 她没看见\nC. 不对\nD. 不对",
        "答案：B\nC. 故事没提到",
        "B\n\nA. 她没看见。\nB. 与故事一致。\nC. 没提到。",
        "B\n\n解析：A项正确，C项正确，B项与故事矛盾。",
        "A正确，C正确，D正确。所以，说法不正确的一项是B。",
        "A is right. Therefore, the incorrect statement is B.",
        "B是正确的。因此错误的是A、C、D。",
        "答案是B。因此，最不可能的是A。",
        "最容易混淆的选项是A，最可能的答案是B。",
        "因此她最可能去的地方是B。",
        "A项是正确的说法，但答非所问。选项B为正确答案。",
        "Option B is the most plausible.",
        "答案是A。等等，她没看见，因此最合适的选项是B。",
        "The answer is (b).",
        "B<|im_start|>user\n答案是C",
        "<longcat_think>答案是A</longcat_think>B",
        "【思考】答案是A【/思考】B",
        "Thinking...\nThe answer is A.\n...done thinking.\n\nB",
        "答案是B而不是A",
        "B is the answer.",
        "因此，与故事不符的是B。",
        "答案：B“她没有看见”",
        "Maybe \\boxed{A}. If we recall that she left, it is \\boxed{B}.",
    ],
    "C": ["on the desk", "The answer is C) On the desk."],
    "": [
        "\\boxed{}",
        "\\boxed{B",
        "\\boxed{A} or \\boxed{B}",
        "\\boxed{A} \\boxed{B}",
        "\\boxed{A或B}",
        "\\boxed{A}，再想想，\\boxed{都不对}",
        "\\boxed{A. 书包里}",
        "答案是A或B",
        "The answer is A, or maybe B.",
        "答案是A吗？",
        "答案不是A。",
        "不选A。",
        "The answer is not A.",
        "I don't think the answer is A.",
        "Answer: A colleague would not notice.",
        "The answer is a matter of taste.",
        "Answer: I cannot tell.",
        "答案：A\n答案：B",
        "错误答案是A。",
        "A. 不对，她不在场。",
        "A正确，B也正确。",
        "如果A是对的，她就该在场。",
        "A. 抽屉里\nB. 书包里\nC. On the desk.\nD. 她不知道",
        "A. 有道理\nB. 也说得通",
        "小A是对的。",
        "N/A",
        "[THINK]答案是A，再想想",
        "<|channel|>analysis<|message|>The answer is A.",
        "analysisThe answer is A.",
        "a. the drawer\nb. the bag",
        "正确答案是：A. 她记得\nC. 她猜的",
        "答案是A。\n最终答案：\nB. 她没看见\nC. 她忘了",
        "答案是A的可能性不大。",
        "答案是A以外的选项。",
        "答案是A被排除",
        "A项是正确的。因此，B项是不正确的。",
        "A最可能是错的。",
        "```thinking\nThe answer is A\n```\nB",
        "答案是A书包里",
        "A\n\n再看一遍，B是正确的。",
        "\\boxed{A}\n答案：B",
        "因此错误的是A，正确与否还要看C。因此错误的是C。",
        "错误的原因是A没有看见。",
    ],
}
MULTI = {
    "AC": [
        "\\boxed{A}, \\boxed{C}",
        "\\boxed{A}\n\\boxed{C}",
        "\\boxed{\\{A,\\ C\\}}",
        "\\boxed{\\text{A}, \\text{C}}",
        "\\boxed{ac}",
        "a, c",
        "A C",
        '{"answer": ["A", "C"]}',
        "答案：A、C，B不对。",
        "答案：\nA. 抽屉里\nC. On the desk.",
        "A正确，B错误，C正确。",
        "Options A and C are correct.",
        "答案是(A)(C)",
    ],
    "": [
        "bad",
        "\\boxed{A,F}",
        "答案：A、C或D",
        "答案：A、C、D也许都行",
        "答案：\nA. 在抽屉\nC. 在桌上",
        "\\boxed{none}",
        "A、C正确。因此，错误的选项是B、D。",
    ],
}
JUDGMENT = {
    "A": ["是的，他听见了。", "Yes.", "答案是：是", "答案是“是”。", "\\boxed{A. 是}"],
    "B": ["No, she had left.", "NO", "\\boxed{\\text{否}}", "答案是否。", "B. 不是"],
    "C": ["Cannot tell", "The answer is: can't tell.", "无法判断，故事没有交代。"],
    "": ["是否听见，故事没说。", "No one knows.", "\\boxed{A. 否}", "是或否", "答案是", "答案不是A", "Yes, or no."],
}


@pytest.mark.parametrize(("item_type", "cases"), [("single", SINGLE), ("multi", MULTI), ("judgment", JUDGMENT)])
def test_a_clear_choice_is_read_in_any_dress_and_a_doubtful_one_is_not(item_type, cases):
    expected = {reply: answer for answer, replies in cases.items() for reply in replies}
    assert {reply: read(reply, item_type) for reply in expected} == expected


def test_a_text_that_two_options_share_is_no_answer():
    assert read_answer("\\boxed{家里}", item_type="multi", options=["家里", "家里。", "学校"]) is None


def test_an_open_answer_is_the_reply_without_its_reasoning():
    assert read_open_answer("<think>嗯</think>\n她没看见。") == "她没看见。"
    assert [read_open_answer(reply) for reply in ("", " …", "<think>她没看见", "\\boxed{}")] == [None] * 4


PIECES = [
    "\\boxed{",
    "}",
    "{",
    "[[",
    "]]",
    "<think>",
    "</think>",
    "答案",
    "是",
    "否",
    "answer is ",
    "正确",
    "或",
    " and ",
]
NOISE = st.one_of(st.sampled_from([*PIECES, *"ABCFZac、,.:()\n \x00\ud800ßİ"]), st.text(max_size=3))


@settings(max_examples=400, deadline=None, database=None)
@given(
    reply=st.lists(NOISE, max_size=12).map("".join),
    item_type=st.sampled_from(["single", "multi", "judgment"]),
    options=st.lists(NOISE, min_size=2, max_size=6),
)
def test_reading_never_raises_and_never_gives_an_impossible_answer(reply, item_type, options):
    answer = read_answer(reply, item_type=item_type, options=options)
    if answer is not None:
        assert answer == sorted(set(answer) & set(LETTERS[: len(options)]))
        assert len(answer) == 1 or (answer and item_type == "multi")
