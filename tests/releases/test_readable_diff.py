import pytest

from annotation.diff import diff_text
from releases.readable_diff import joined


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (
            "周敏发来书面通知：维修已批准，请你今天张贴公告。",
            "老何打来电话说维修还没批，让你明天再问。",
            ["周敏发来书面通知：维修已批准，请你今天张贴公告", "老何打来电话说维修还没批，让你明天再问"],
        ),
        ("周敏今天发来书面通知，请你贴出来。", "周敏昨天发来书面通知，请他贴出来。", ["今", "昨", "你", "他"]),
        (
            "A. 甲乙丙丁戊\nB. 子丑寅卯辰",
            "A. 一二三四五\nB. 六七八九十",
            ["甲乙丙丁戊", "一二三四五", "子丑寅卯辰", "六七八九十"],
        ),
    ],
)
def test_a_rewritten_sentence_is_one_change_and_small_edits_stay_small(old, new, changes):
    pieces = joined(diff_text(old, new))
    assert [each.text for each in pieces if each.kind != "same"] == changes
    for text, left_out in ((old, "added"), (new, "removed")):
        assert "".join(each.text for each in pieces if each.kind != left_out) == text
