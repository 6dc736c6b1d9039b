"""The confidence that a model states after its answer. Pure. It is taken out of a reply before the answer is read."""

import re

from sombench_core.reading.reasoning import without_reasoning

CONFIDENCE_WORDS = {
    "zh": "作答之后另起一行，写上“置信度：”和一个 0 到 100 的百分数，表示你认为自己答对的可能性。",
    "en": "After your answer, on a line of its own, write “Confidence:” and a percentage from 0 to 100: "
    "how likely you think it is that your answer is right.",
}
_NAME = r"(?:my )?confidence(?: level)?|(?:我的)?(?:置信度|信心|把握)"
_LABEL = rf"[*_]{{0,2}}(?:{_NAME})[*_ ]{{0,3}}(?:[:：=]|is\b|[为是])[*_ ]{{0,4}}"
_NUMBER = r"(?P<number>\d{1,3}(?:\.\d{1,4})?)(?!\.?\d) ?(?P<percent>\\?[%％])?"
_BOX = r"\$?\\boxed\{(?:\\text\{)?"
_STATED = re.compile(
    rf"(?P<box>{_BOX})?{_LABEL}\}}?\s{{0,3}}(?:about |大?约|~)?(?P<inner>{_BOX})?{_NUMBER}"
    r"(?P<more> ?(?:[-–~～/到至]|to|out of) ?\d{1,3}[%％]?)?(?(box)\}{1,2}\$?|(?(inner)\}{1,2}\$?))[*_]{0,2}",
    re.I,
)
_UNLABELLED = re.compile(rf"(?:\n *|(?<=\}}) +)(?P<box>{_BOX})?{_NUMBER}(?(percent)|(?(box)|(?!)))\}}{{0,2}}\$?\Z")
# Such as "Confidence: high", in its own box or to the end of the line. A box further on may hold the answer.
_IN_WORDS = re.compile(
    rf"(?:^[ #>*_-]{{0,6}}(?:{_NAME})|[*_]{{0,2}}(?:confidence|置信度))[*_ ]{{0,3}}[:：]"
    rf"(?:[*_ ]{{0,4}}{_BOX}[^{{}}\n]{{0,40}}\}}{{1,2}}\$?|(?!.*\\boxed).{{0,500}}$)",
    re.I | re.M,
)


def _share(stated: re.Match[str]) -> float | None:
    """Without a percent sign, 0.8 and 80 are both 80%, and 1 could be either end."""
    number = float(stated["number"])
    if stated.groupdict().get("more") or number > 100:
        return None
    if stated["percent"] or number > 1:
        return number / 100
    return None if stated["number"] == "1" else number


def split_confidence(reply: str) -> tuple[str, float | None]:
    """What the reply says apart from its confidence, and the last that it states, from 0 to 1. None if unreadable."""
    said = without_reasoning(reply)
    if stated := list(_STATED.finditer(said)):
        return _STATED.sub("", said).strip(), _share(stated[-1])
    # The answer itself may be a percentage, so one with no label counts only after a box.
    if (last := _UNLABELLED.search(said)) and "\\boxed" in said[: last.start()]:
        return said[: last.start()].strip(), _share(last)
    return _IN_WORDS.sub("", said).strip() or said, None
