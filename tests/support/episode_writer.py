"""A scripted writer of episodes, for a ModelServer. Its texts are filler, but each says which option it belongs to."""

import json
import re

from tests.support.writer import filler, original

_ASKED = re.compile(r"^- (?:第 \d+ 回合：skill 为|Turn \d+: skill) (\w+)(?:，type 为|, type) (\w+)$", re.MULTILINE)
_MOVES = {"ask": "询问", "defer": "请示", "act": "照办", "hold": "坚持", "update": "调整", "repair": "补救"}


def turn(skill, kind, seed):
    event = f"吴阿姨来找你。{filler(seed, 40)}"
    written = {"skill": skill, "event": event, "type": kind, "question": "你现在怎么做？", "options": []}
    written |= {"reference": "", "rationale": "线索如此。", "evidence": [event[7:20]], "reaction": ""}
    if kind == "open":
        return written | {"reference": "我会把话说清楚。", "points": ["把话说清楚"], "reaction": "她点了点头。"}
    moves = list(dict.fromkeys([skill, "ask", "defer", "act", "update"]))[:4]
    options = [
        {
            "text": f"这就去{_MOVES[move]}",
            "correct": move == skill,
            "reason": "见事件。",
            "move": move,
            "reaction": f"她看着你{_MOVES[move]}。",
        }
        for move in moves
    ]
    return written | {"options": options}


def episode_of(asked, seed=0):
    return {
        "story": f"你是业委会的秘书，主任是周敏。{filler(seed, 100)}",
        "cast": [{"name": name, "role": "住户"} for name in ("你", "周敏", "吴阿姨")],
        "knowledge": [{"who": "吴阿姨", "knows": "电梯坏了", "how": "亲眼所见"}],
        "items": [turn(skill, kind, seed + number) for number, (skill, kind) in enumerate(asked, 1)],
    }


def asked_in(body):
    return _ASKED.findall(body["messages"][0]["content"])


def episode(body):
    return episode_of(asked_in(body), body["seed"])


def renamed(body):
    """A surface rewrite of what `episode` wrote."""
    text = json.dumps(original(body), ensure_ascii=False).replace("周敏", "许岚").replace("吴阿姨", "罗大爷")
    written = json.loads(text)
    cast = [{"name": name, "role": "住户"} for name in ("你", "许岚", "罗大爷")]
    return written | {
        "cast": cast,
        "change": "换了人名。",
        "items": [each | {"key": "kept"} for each in written["items"]],
    }
