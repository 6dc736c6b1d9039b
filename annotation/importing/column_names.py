"""The names that people and public benchmarks give their columns."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from annotation.content import LETTERS, detect_language

RECORD_FIELDS = (
    "story", "question", "type", "options", "answer", "reference", "rationale", "perspective", "length", "variant",
    "id", "revision", "source_id", "scenario_id", "family_id", "parent_id",
    "paradigm", "language", "evidence", "knowledge", "option_reasons", "origin", "meta", "points",
)  # fmt: skip
WRONG = "wrong_answers"
# A row is a turn only if it has all of these.
MAKE_A_TURN = ("turn", "event", "reactions")

_USUAL = {
    "story": "scenario context passage 故事 情境 情景 场景",
    "question": "问题 题干 题目",
    "type": "questiontype 题型",
    "options": "choices 选项",
    "answer": "answers key correctanswer 答案 正确答案",
    "reference": "referenceanswer 参考答案",
    "rationale": "explanation 解析 理由",
}
# These count only where no column has a usual name for the field.
_RARER = {
    "story": "stories situation narrative vignette background dialogue dialog conversation article paragraph premise "
    "storytext scenariotext fullcontext shortcontext fullstory 背景 材料 短文 文章 对话 背景材料 阅读材料 故事内容 "
    "故事文本 故事背景 背景故事 情境描述 情景描述 场景描述 情境故事 情境材料 情境内容 場景",
    "question": "questions questiontext stem query prompt input statement 提问 设问 试题 题面 题目内容 问题描述 "
    "问题内容 試題 問題 題幹 題目",
    "type": "itemtype qtype 题目类型 问题类型 試題類型 試題題型 试题类型 題型",
    "options": "option choice choicelist answerchoices answeroptions candidates alternatives endings targetscores "
    "备选项 备选答案 候选项 选项列表 選項",
    "answer": "answerkey correct correctanswers correctoption correctchoice rightanswer trueanswer gold goldanswer "
    "goldlabel groundtruth label target solution ans answeridx answerindex answerletter "
    "标准答案 正确选项 答案选项 標準答案 正確答案",
    "reference": "modelanswer sampleanswer 參考答案",
    "rationale": "答案解析 题目解析 试题解析 解释",
    "points": "scoringpoints markingpoints 得分要点 评分要点 得分点 采分点 得分要點 評分要點",
    "id": "qid itemid questionid 编号 题号 题目编号",
    "scenario_id": "情境编号 故事编号",
    "paradigm": "范式 范式编号",
    "perspective": "视角 人称",
    "length": "篇幅",
    "language": "lang 语言",
    "evidence": "证据 原文依据",
}
# These count only in a row that has a turn, an event and reactions. Other files mean other things by them.
_USUAL_TURN = {
    "turn": "turn 回合",
    "event": "event 事件",
    "reactions": "reactions 反应",
    "skill": "skill 技能",
    "moves": "moves 选项技能 各选项体现的技能",
}
_RARER_TURN = {
    "turn": "turnnumber turnno 回合数 回合号 回合序号 回合编号 轮次 輪次",
    "event": "events 事件描述 事件内容 新事件",
    "reactions": "reaction 反應 对方反应 他人反应 选项反应 各选项反应 各选项的反应",
    "skill": "考查技能 考察技能",
    "moves": "move",
}
_FOR_AN_OPTION = {
    "reactions": re.compile(
        r"(?:reactions?(?:to)?|反应|反應)(?:option|选项)?([a-z1-9])|(?:option|选项|选)?([a-z1-9])(?:reaction|的?反应)"
    ),
    "moves": re.compile(r"(?:moves?|选项技能|技能)([a-z1-9])|(?:option|选项)?([a-z1-9])(?:move|的?技能)"),
}
_USUAL_OPTION = re.compile(r"(?:option|choice|选项)([a-z])|([a-h])(?:选项)?")
_RARER_OPTION = re.compile(
    r"(?:option|opt|choice|answer|ans|ending|sol|选项|選項|备选|备选项|答案)([a-j]|[0-9]{1,2}|[一二三四五六七八])|([a-h])项"
)
_WRONG = re.compile(
    r"(?:(?:wrong|incorrect|false)(?:answer|option|choice)s?|distractors?|干扰项|错误答案|错误选项)[0-9]?"
)
_LANGUAGE_TAG = re.compile(
    r"(?:^|[\s_\-(（])(?:(zh|cn|chinese)|(en|eng|english))(?:$|[\s_\-)）])|(中文)|(英文)", re.IGNORECASE
)


def plain(header: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", header)).lower()


def _by_name(names: dict[str, str]) -> dict[str, str]:
    return {name: field for field, listed in names.items() for name in listed.split()}


_USUAL_FIELD = {plain(field): field for field in RECORD_FIELDS} | _by_name(_USUAL)
_RARER_FIELD = _by_name(_RARER)
_USUAL_TURN_FIELD, _RARER_TURN_FIELD = _by_name(_USUAL_TURN), _by_name(_RARER_TURN)


def usual_field(header: str) -> str | None:
    """A field, or an option's letter."""
    # A header may say the same thing on two lines, in two languages.
    for name in map(plain, [header, *header.splitlines()]):
        if name in _USUAL_FIELD:
            return _USUAL_FIELD[name]
        if option := _USUAL_OPTION.fullmatch(name):
            return (option[1] or option[2]).upper()
    return None


def _field_named(name: str) -> str | None:
    if option := _RARER_OPTION.fullmatch(plain(name)):
        mark = option[1] or option[2]
        if mark.upper() in LETTERS:
            return mark.upper()
        return str(int(mark) if mark.isdecimal() else "一二三四五六七八".index(mark) + 1)
    return usual_field(name) or _RARER_FIELD.get(plain(name)) or (WRONG if _WRONG.fullmatch(plain(name)) else None)


@lru_cache(maxsize=4096)
def _without_remarks(header: str, field_named: Callable[[str], str | None]) -> str | None:
    bare = unicodedata.normalize("NFKC", _LANGUAGE_TAG.sub(" ", header))
    bare = re.sub(r"[(\[【]([A-Ha-h0-9])[)\]】]", r"\1", bare)
    bare = re.sub(r"[(\[【][^)\]】]*[)\]】]|[*:.()]", "", bare)
    if found := field_named(bare):
        return found
    # "故事 / Story": both halves must say the same.
    halves = {field_named(half) for half in re.split(r"[/|\n]|(?<=[\u3400-\u9fff])\s*(?=[A-Za-z]{3})", bare)}
    return halves.pop() if len(halves) == 1 else None


def rarer_field(header: str) -> str | None:
    """A field, or an option's letter or number. It allows a remark, as in `题干（必填）`, or a language tag."""
    return _without_remarks(header, _field_named) if len(header) <= 80 else None


def _usual_turn_field(header: str) -> str | None:
    if (name := plain(header)) in _USUAL_TURN_FIELD:
        return _USUAL_TURN_FIELD[name]
    for field, pattern in _FOR_AN_OPTION.items():
        if found := pattern.fullmatch(name):
            mark = found[1] or found[2]
            return f"{field}.{LETTERS[int(mark) - 1] if mark.isdecimal() else mark.upper()}"
    return None


def _turn_field_named(name: str) -> str | None:
    return _usual_turn_field(name) or _RARER_TURN_FIELD.get(plain(name))


def turn_field(header: str, *, broad: bool = True) -> str | None:
    """A field of a turn, or one option's part of it, such as `reactions.B`."""
    if not broad:
        return _usual_turn_field(header)
    return _without_remarks(header, _turn_field_named) if len(header) <= 80 else None


def usual_turn_names(field: str) -> str:
    """For a message, such as `event (事件)`."""
    return f"{field} ({_USUAL_TURN[field].split()[1]})"


def any_field(header: str) -> str | None:
    return usual_field(header) or rarer_field(header)


def language_of(header: str) -> str:
    if tag := _LANGUAGE_TAG.search(header):
        return "zh" if tag[1] or tag[3] else "en"
    return detect_language(header)


@lru_cache(maxsize=256)
def synonym_groups(headers: tuple[str, ...]) -> list[list[str]]:
    """The groups of columns whose names mean the same main field."""
    groups: dict[tuple[str, str], list[str]] = {}
    for header in headers:
        if (field := any_field(header)) in ("story", "question", "options", "answer"):
            # A key has no language, but a text mustn't be filled in from the other one.
            groups.setdefault((str(field), "" if field == "answer" else language_of(header)), []).append(header)
    return [group for group in groups.values() if len(group) > 1]
