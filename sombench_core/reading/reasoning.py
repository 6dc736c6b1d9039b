"""Telling what a model said from what it thought, and from its chat template's own tokens."""

import re

_THOUGHT = (
    r"(?:\w{1,20}:)?(?:(?:[a-z]{1,20}_)?think|thinking|thoughts?|reasoning|analysis|reflection|scratchpad|思考|推理)"
    r"(?:_process|过程)? ?"
)
_OPENS = (
    rf"[<◁]\|?(?:(?:begin|start)_(?:of_)?)?{_THOUGHT}(?:_(?:begin|start))?\|?[>▷]"
    r"|<\|channel\|?>\s?(?:analysis|thought)(?:<\|message\|>)?"
    # Not "[Reasoning]", which is also a heading: such a thought is known by its end.
    r"|\[think\]|\A\s*(?-i:analysis(?=[A-Z\u4e00-\u9fff]))"
)
_CLOSES = (
    rf"[<◁]\|?(?:(?:/|end_(?:of_)?){_THOUGHT}|{_THOUGHT}_end)\|?[>▷]|[\[【]/{_THOUGHT}[\]】]"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>|<channel\|>"
    r"|(?-i:assistantfinal|\[BEGIN FINAL RESPONSE\]|Here is my response:|\.\.\.done thinking\.)|<\|inner_suffix\|>"
)
_MARKER = re.compile(f"(?P<closes>{_CLOSES})|{_OPENS}", re.I)
_END_OF_TURN = re.compile(
    r"</s>|<eo[ast]>|\[(?:EOS|END|END FINAL RESPONSE)\]|<end_of_turn>|<\|im_start\|>user"
    r"|[<\[][|｜](?:im_end|eo[tm]_id|end|return|user|end[_▁]?of[_▁]?(?:text|turn|sentence))[|｜][>\]]",
    re.I,
)
# A box of GLM's is an answer's own mark, and stays.
_CONTROL_TOKEN = re.compile(r"<[|｜](?!(?:begin|end)_of_box)[\w▁/]{1,40}[|｜]>")


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it. A tag further on may be part of a story, and is left."""
    markers = list(_MARKER.finditer(content))
    if not markers:
        return content, ""
    before = _CONTROL_TOKEN.sub("", content[: markers[0].start()]).strip()
    # Some chat templates put the opening tag in the prompt.
    if before and (not markers[0]["closes"] or before.startswith(('{"', "{\n", "```json"))):
        return content, ""
    thoughts, start, thinking = [], 0, True
    for marker in markers:
        passed = content[start : marker.start()].strip()
        if passed and not thinking:
            break
        thoughts.append(passed)
        start, thinking = marker.end(), not marker["closes"]
    if thinking:
        thoughts.append(content[start:].strip())
    return "" if thinking else content[start:].strip(), "\n".join(filter(None, thoughts))


def without_reasoning(reply: str) -> str:
    """What is said after the last thought, or else before it, up to the end of the model's turn.

    A thought that never closes takes the rest with it. One that never opened began with the reply.
    """
    said, start, thinking = "", 0, False
    for marker in _MARKER.finditer(reply):
        if not thinking:
            said = "" if marker["closes"] else _in_its_turn(reply[start : marker.start()]) or said
        start, thinking = marker.end(), not marker["closes"]
    return said if thinking else _in_its_turn(reply[start:]) or said


def _in_its_turn(text: str) -> str:
    """A server that misses the stop token lets the model go on, and make up further turns."""
    turns = (_CONTROL_TOKEN.sub("\n", turn).strip() for turn in _END_OF_TURN.split(text))
    return next(filter(None, turns), "")
