import pytest

from annotation.diff import Piece, diff_records, diff_wording
from annotation.following_options import following
from tests.support import rows

PLACES = ["书桌的抽屉", "蓝色的书包", "窗台上"]
KNOWS = ["林晓知道", "林晓不知道", "赵明知道"]


@pytest.mark.parametrize(
    ("old", "new", "sources"),
    [
        (PLACES, ["那个蓝色的书包", "书桌的抽屉里", "窗台上"], "BAC"),
        (PLACES, ["窗台上。", "书桌的抽屉。", "蓝色的书包。"], "CAB"),
        (PLACES, ["蓝色的书包里", "衣柜", "窗台上"], "BAC"),
        (PLACES, ["衣柜", "床底下", "窗台上"], "ABC"),
        (PLACES, ["蓝色的书包里", "蓝色的书包旁", "窗台上"], "ABC"),
        (KNOWS, ["林晓知道。", "林晓不知道。", "赵明知道。"], "ABC"),
        (KNOWS, ["周敏知道", "周敏不知道", "陈立知道"], "ABC"),
    ],
)
def test_a_reworded_option_is_known_by_its_text_and_otherwise_by_its_order(old, new, sources):
    assert following("ABC", old, new) == list(sources)


def test_a_diff_shows_that_another_option_is_right_only_where_it_shows_the_key():
    old = rows.single(options=PLACES)
    new = old | {"options": PLACES[::-1]}
    assert dict(diff_records(old, new))["Key"] == [Piece("removed", "A. 书桌的抽屉"), Piece("added", "A. 窗台上")]
    assert list(dict(diff_wording(old, new))) == ["Options"]
