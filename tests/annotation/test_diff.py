import cProfile

from annotation.diff import Piece, diff_lines, diff_records, diff_text, diff_wording
from annotation.enums import Skill
from tests.support import rows

PARENT = rows.single(
    id="it_1",
    option_reasons=["一", "二", "三", "四"],
    **dict.fromkeys(("paradigm", "perspective", "length", "language")),
)


def changed(pieces):
    return [(piece.kind, piece.text) for piece in pieces if piece.kind != "same"]


def test_repeated_characters_take_no_more_steps_than_other_text():
    with cProfile.Profile() as profile:
        pieces = diff_text("甲" + "哈" * 1000 + "乙", "丙" + "哈" * 1000 + "丁")
    assert changed(pieces) == [("removed", "甲"), ("added", "丙"), ("removed", "乙"), ("added", "丁")]
    assert sum(entry.callcount for entry in profile.getstats()) < 200


def test_texts_too_long_to_match_are_shown_whole_between_their_common_ends():
    old, new = "甲乙" * 20_000, "丙甲" * 20_000
    assert diff_text(f"始{old}终", f"始{new}终") == [
        Piece("same", "始"),
        Piece("removed", old),
        Piece("added", new),
        Piece("same", "终"),
    ]


def test_only_changed_lines_are_compared():
    assert diff_lines("一\n二\n三\n", "一\n两\n三\n") == [
        Piece("removed", "二"),
        Piece("added", "两"),
        Piece("same", "\n"),
    ]


def test_a_variants_shuffled_options_are_no_change():
    shuffled = {
        "options": ["会议室", "仓库门口", "前台的抽屉", "茶水间的墙上"],
        "option_reasons": ["四", "三", "一", "二"],
    }
    variant = PARENT | shuffled | {"id": "it_2", "parent_id": "it_1", "answer": ["C"]}
    at_stage_3 = {"of": "parent", "question": PARENT["question"], "options": PARENT["options"]}
    for diff in (diff_records(PARENT, variant), diff_wording(at_stage_3, variant)):
        assert [(label, changed(pieces)) for label, pieces in diff] == [("Options", [("added", "门口")])]
    assert "Key" in dict(diff_records(PARENT, variant | {"answer": ["A"]}))
    assert "Key" in dict(diff_records(PARENT, variant | {"id": "it_1", "parent_id": None}))


def test_a_variant_may_have_more_options_or_fewer():
    variant = PARENT | {"id": "it_2", "parent_id": "it_1", "answer": ["B"], "option_reasons": []}
    fewer = dict(diff_records(PARENT, variant | {"options": ["仓库", "前台的抽屉"]}))
    assert changed(fewer["Options"]) == [("removed", "\nC. 茶水间的墙上\nD. 会议室")]
    more = dict(diff_records(PARENT, variant | {"options": ["楼下", *PARENT["options"]]}))
    assert (changed(more["Options"]), "Key" in more) == ([("added", "楼下")], False)


def test_what_belongs_to_an_option_is_compared_under_its_own_letter():
    old = PARENT | {"moves": ["ask", "defer", None], "reactions": ["她点点头。", "她走了。", "她笑了。"]}
    new = old | {"moves": ["defer", "ask", None], "reactions": ["她走了。", "她点点头。", "她大笑了。"]}
    marks = {"same": "{}", "removed": "[{}]", "added": "<{}>"}
    shown = {label: "".join(marks[p.kind].format(p.text) for p in pieces) for label, pieces in diff_records(old, new)}
    ask, defer = Skill.ASK.label, Skill.DEFER.label
    assert shown == {
        "Reactions": "A. [她点点头。]<她走了。>\nB. [她走了。]<她点点头。>\nC. 她<大>笑了。",
        "Moves": f"A. [{ask}]<{defer}>\nB. [{defer}]<{ask}>\nC. —",
    }
