"""A scripted writer: it reads the shipped Chinese prompts, and its replies have the right form and no sense."""

import json
import random
import re

from annotation.item_types.judgment import JUDGMENT_OPTIONS

OPENING = "林晓把钥匙放进抽屉，赵明看见了。"


def filler(seed, size):
    chance = random.Random(str(seed))
    return "".join(chr(chance.randrange(0x7000, 0x7900)) for _ in range(size))


def options(texts, right):
    return [{"text": text, "correct": text in right, "reason": f"这是{text}的理由"} for text in texts]


def item(kind, question, texts=(), right=()):
    reference = "她不知道钥匙被拿走了。" if kind == "open" else ""
    fields = {"reference": reference, "rationale": "她没有看见。", "evidence": ["把钥匙放进抽屉"]}
    return {"type": kind, "question": question, "options": options(texts, right), **fields}


def story(seed, *, first_person=False, size=150):
    return {
        "story": ("我在一旁。" if first_person else "") + OPENING + filler(seed, size),
        "cast": [{"name": "林晓", "role": "职员"}, {"name": "赵明", "role": "同事"}],
        "knowledge": [{"who": "林晓", "knows": "钥匙在抽屉里", "how": "亲手放的"}],
    }


def single(question="她会去哪里找？"):
    return item("single", question, ["对的地方", "错的甲处", "错的乙处", "错的丙处"], ["对的地方"])


def scenario(body):
    """As the prompt asks, with the right options always first."""
    prompt = body["messages"][0]["content"]
    keys = re.findall("“(.+?)”", re.search("答案分别为(.*)", prompt)[1])
    told = story(body["seed"], first_person="视角：第一人称" in prompt, size=150 if "100 到" in prompt else 450)
    judgments = [
        item("judgment", f"陈述{'甲乙丙'[at]}。", JUDGMENT_OPTIONS["zh"], [key]) for at, key in enumerate(keys)
    ]
    multi = item("multi", "哪些成立？", ["对一", "对二", "错一", "错二", "错三"], ["对一", "对二"])
    return told | {"items": [single(), multi, *judgments, item("open", "她为什么意外？")]}


def original(body):
    """The parent, as the prompt holds it."""
    return json.loads(re.search(r'^\{"story".*', body["messages"][0]["content"], re.MULTILINE)[0])


def echo(body):
    """A rewrite that changes nothing."""
    parent = original(body)
    return story(0) | parent | {"change": "改了一处。", "items": [each | {"key": "kept"} for each in parent["items"]]}


def outranked(reply):
    """Makes an echo a sound `power` rewrite: a sentence more, and another key for the first item that has one."""
    reply["story"] += "赵明是她的上司。"
    closed = next(each for each in reply["items"] if each["options"])
    marks = [option["correct"] for option in closed["options"]]
    for option, correct in zip(closed["options"], marks[1:] + marks[:1], strict=True):
        option["correct"] = correct
    closed["key"] = "changed"
    return reply
