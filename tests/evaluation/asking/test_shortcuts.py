import pytest

from evaluation.asking.prompts import prompt_for
from evaluation.asking.shortcuts import shortcut_reply, words_of

STORY = "林晓把钥匙放进前台的抽屉，猫在睡觉。Tom left at 9."
JUDGMENT = ["是", "否", "无法确定"]


def test_a_word_is_a_pair_of_chinese_characters_or_a_run_of_other_letters():
    assert words_of("找钥匙，猫！ＴＯＭ的key_ring") == {"找钥", "钥匙", "猫", "tom", "的", "key", "ring"}


@pytest.mark.parametrize(
    ("shortcut", "kind", "question", "options", "letters"),
    [
        ("first_option", "single", "？", ["短", "长一些"], "A"),
        ("first_option", "multi", "？", ["短", "长一些"], "A"),
        ("first_option", "judgment", "？", JUDGMENT, "A"),
        ("longest_option", "single", "？", ["a  b  c", "长一些的", "同样的长"], "B"),
        ("longest_option", "multi", "？", ["一", "一二三", "一二", "一二"], "B,C,D"),
        ("longest_option", "judgment", "？", JUDGMENT, "C"),
        ("shared_words", "single", "？", ["抽屉抽屉抽屉", "前台的抽屉", "仓库"], "B"),
        ("shared_words", "single", "？", ["狗", "猫"], "B"),
        ("shared_words", "single", "？", ["to", "TOM"], "B"),
        ("shared_words", "single", "？", ["仓库", "墙上"], "A"),
        ("shared_words", "multi", "？", ["仓库", "放进前台", "墙上", "的抽屉"], "B,D"),
        ("shared_words", "judgment", "林晓把钥匙丢了。", JUDGMENT, "A"),
        ("shared_words", "judgment", "林晓把门锁了", JUDGMENT, "B"),
    ],
)
def test_what_each_rule_chooses(shortcut, kind, question, options, letters):
    record = {"story": STORY, "language": "zh", "type": kind, "question": question, "options": options}
    assert shortcut_reply(shortcut, record, prompt_for(record)) == f"\\boxed{{{letters}}}"
