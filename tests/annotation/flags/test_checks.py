"""The checks by code, on their own."""

import json
from pathlib import Path

import pytest

from annotation.flags.checks import absent_names, doubts
from annotation.quotes import find_quote

CASES = Path(__file__).parents[2] / "cases" / "writer"
STORY = "梁建国看过病历，把药水装进密封袋，签了名：“只限今天。”\n\n陈文博 没有说话。"


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("签了名", "签了名"),
        ("把药水装进密封袋。", "把药水装进密封袋"),
        ("……看过病历, 把药水", "看过病历，把药水"),
        ('签了名："只限今天。"陈文博没有说话', "签了名：“只限今天。”\n\n陈文博 没有说话"),
        ("「只限今天！」", "只限今天"),
        ("看过病历。把药水", None),
        ("把药水装进纸袋", None),
        ("梁建国签了名", None),
        ("？！", None),
    ],
)
def test_a_quote_may_differ_in_spacing_quotation_marks_and_its_ends(quote, found):
    span = find_quote(quote, STORY)
    assert (span and STORY[slice(*span)]) == found


@pytest.mark.parametrize(
    ("before", "after", "question", "absent"),
    [
        ("小明走了，小红把球藏了起来。", "小刚走了，小红把球藏了起来。", "小明会以为小红在哪里？", ["小明"]),
        ("张晓梅告诉邓桂英改了地点。", "张晓兰告诉邓桂英改了地点。", "张晓梅知道吗？", ["张晓梅"]),
        ("王建国不来。", "李建国不来。", "王建国为什么不来？", ["王建国"]),
        ("周婷先走，后来方明也走了。", "周婷先走。", "方明知道周婷走了吗？", ["方明"]),
        ("“好。”雅婷说。", "“好。”思琪说。", "雅婷说的是真的吗？", ["雅婷"]),
        ("王老师问了妈妈。", "李老师问了爸爸。", "王老师为什么问妈妈？", ["王老师", "妈妈"]),
        ("我去找她。", "高静去找她，说：“我来了。”", "“我”会去哪里？", ["我"]),
        ("Sally left. Then Anne moved it.", "Maya left. Then Anne moved it.", "Where will Sally look?", ["Sally"]),
        ("Xiao Ming left.", "Tom left.", "Where will Xiao Ming look?", ["Xiao Ming"]),
        ("Ann left.", "Anne left.", "Where will Ann look?", ["Ann"]),
        # Nobody has gone.
        ("罗秀兰递来纸巾。", "服装师秀兰递来纸巾。", "罗秀兰知道吗？", []),
        ("妈妈在做饭。", "母亲在做饭。", "妈妈知道吗？", []),
        ("林晓推开门。", "林晓关上门。", "林晓推开门时在想什么？", []),
        ("林晓很累，高兴不起来，马上走了，小心地关门。", "林晓走了。", "林晓高兴吗？会马上小心吗？", []),
        ("周六，慢慢地，慢慢地，胡萝卜熟了。", "菜熟了。", "周六胡萝卜是慢慢熟的吗？", []),
        ("林晓走了。", "林晓离开了。", "如果赵明来了，林晓会知道吗？", []),
        ("On Monday Sam left. Nothing moved.", "Sam left.", "On Monday, why did Sam go?", []),
    ],
)
def test_an_edit_that_drops_a_person_is_noticed_without_a_table(before, after, question, absent):
    found = doubts({"story": after}, {"question": question, "options": []}, earlier=[{"story": before}])
    assert found == [("absent_name", name) for name in absent]


def test_a_table_gives_names_but_its_descriptions_are_no_names():
    table = [{"who": "林晓、赵明"}, {"who": "旁观者"}, {"who": "Maya Patel"}, {"knows": "无人"}]
    item = {"question": "旁观者认为林晓会找谁？", "options": ["赵明", "Maya Patel"]}
    assert absent_names({"story": "林晓和Maya走了。", "knowledge": table}, item) == ["赵明"]


def test_an_earlier_table_gives_a_name_of_any_shape():
    earlier = [{"story": "闪烁在等。", "knowledge": [{"who": "闪烁"}]}]
    assert absent_names({"story": "没有人在等。"}, {"question": "闪烁在等谁？", "options": []}, earlier) == ["闪烁"]


def test_evidence_is_checked_only_where_there_is_or_was_a_story():
    item = {"question": "为什么？", "options": [], "evidence": ["他走了"]}
    assert doubts({"story": ""}, item) == []
    assert doubts({"story": ""}, item, earlier=[{"story": "他走了。"}]) == [("evidence", "他走了")]


def reply(number):
    [path] = CASES.glob(f"{number:02}-*.json")
    return json.loads(path.read_text())


def found_in(scenario, items, parent=None):
    records = [each | {"options": [option["text"] for option in each["options"]]} for each in items]
    return [doubts(scenario, record, earlier=[reply(parent)] if parent else []) for record in records]


@pytest.mark.parametrize(
    ("number", "parent"),
    [*((each, None) for each in (1, 2, 3, 4, 5, 25)), (6, 1), (7, 3), (8, 5), (9, 2), (10, 1), (12, 4), (28, 2)],
)
def test_a_sound_reply_earns_no_doubt(number, parent):
    items = reply(number)["items"]
    assert found_in(reply(number), items, parent) == [[]] * len(items)


def test_a_shortened_story_that_drops_a_person_is_doubted_where_she_is_named():
    assert found_in(reply(22), reply(22)["items"], 4) == [[], [], [("absent_name", "罗秀兰")], [], [], []]


def test_a_repaired_story_leaves_four_siblings_quoting_what_is_gone():
    siblings = [each for each in reply(6)["items"] if each["type"] != "single"]
    found = found_in(reply(23), siblings, 6)
    assert sum(map(bool, found)) == 4
    assert {doubt.kind for each in found for doubt in each} == {"evidence"}


def test_a_quotes_first_letter_may_be_in_either_case():
    story = "She left, and Tom stayed."
    assert [find_quote(each, story) for each in ("she left.", "And Tom", "and tom")] == [(0, 8), (10, 17), None]
