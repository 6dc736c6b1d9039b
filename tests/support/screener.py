"""A scripted screener, for a ModelServer."""

import json
import re

_NUMBERS = re.compile(r"(?:这些编号的题目：|with these numbers: )([\d, ]+)")
_SCENARIO = re.compile(r"(?:【情境和题目】|\[Scenario and items\])\n(.*)")


def finding(quote, kind="other_answer", reason="另一个选项也成立。"):
    return {"kind": kind, "quote": quote, "reason": reason}


class Screener:
    """`findings` is by question, or a function of an item as the prompt shows it and of how often it was criticised."""

    def __init__(self, findings=None, answer="A"):
        self.findings, self.answer = findings or {}, answer
        self.solved, self.criticised = [], []
        self.before_critique = lambda: None

    def __call__(self, body):
        prompt = body["messages"][0]["content"]
        if not (numbers := _NUMBERS.search(prompt)):
            self.solved.append(prompt)
            return f"\\boxed{{{self.answer}}}" if "boxed" in prompt else "她不知道东西被移动了。"
        self.criticised.append(prompt)
        if reply := self.before_critique():
            return reply
        items = {item["number"]: item for item in json.loads(_SCENARIO.search(prompt)[1])["items"]}
        critiques = [
            {"number": number, "analysis": "核对过了。", "findings": self.findings_of(items[number])}
            for number in map(int, numbers[1].split(","))
        ]
        return {"story_analysis": "她不在场。", "items": critiques}

    def findings_of(self, item):
        if callable(self.findings):
            return self.findings(item, len(self.criticised))
        return self.findings.get(item["question"], [])
