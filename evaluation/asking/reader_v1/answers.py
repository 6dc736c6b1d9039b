"""Reading the answer out of a model's reply. Pure, and it never guesses: a doubtful reply has no answer.

The forms are tried from the most explicit to the least, and the first that the reply uses decides:
a box, a statement ("the answer is B"), an endorsement ("only C is right"), and a reply that opens with its choice.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from evaluation.asking.reader_v1.choices import JOIN, LIST, Choices, plain

_NEAR = 400  # how far from a cue its choice is looked for
_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_BOX = re.compile(r"(?:\\|\x08|\b)b?(?:oxed|fbox) ?\{|\[\[|<answer>|<\|begin_of_box\|>", re.I)
_CLOSERS = {"[[": "]]", "<answer>": "</answer>", "<|begin_of_box|>": "<|end_of_box|>"}
_PLACEHOLDER = re.compile(r"[.… ]*|答案|字母|选项|(?:your )?(?:answer|letters?|choice)", re.I)
_RULED_OUT = re.compile(r"(?:不是|而非|并非|不选|排除|\bnot|rather than|instead of|n't) ?$", re.I)
_STATEMENT = re.compile(
    r"(?:(?:答案|正确的?选项|最[佳终]的?选[项择]|结论)[\"】\]]? ?(?:应该?|就)?(?:[是为选]|(?=[:\nA-Z (]))"
    r"|(?:^|(?<=[\n,.。:; ])|我会?|故|应该?|所以|因此|最终|本题)选择?"
    r"|正确的是|我(?:认为|觉得)(?:应该)?是|(?:^|(?<=\n))答(?=:)"
    r"|(?i:\b(?:answers?|(?:correct|right|best|final|my) (?:options?|choices?))\"?"
    r"(?: (?:is|are|would be|should be|must be)\b| ?(?=[:=\n]))"
    r"|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with)\b))"
    r"[ :=\n]*(?:- )?"
)
_ENDORSEMENT = re.compile(
    rf"(?<![A-Za-z小老])({LIST}) ?(?:[都均才也]?是?(?:正确|对的)|都对|符合题意|最(?:符合|合理|恰当)"
    r"|(?:is|are) (?:also |both |all )?(?:the )?(?:correct|right|best)\b)(?![^\n,.。;]{0,8}[?吗]|与否| about)"
)
_SUPPOSED = re.compile(
    r"如果|假如|假设|要是|若|否则|也许|或许|可能(?:会|的?$)|有人|误以为|错误的?$"
    r"|干扰|是否|不是 ?$|并非|不能说|不认为|不$"
    r"|\b(?:if|unless|whether|otherwise|maybe|perhaps|might|suppose|tempting|neither|nor)\b"
    r"|\b(?:wrong|incorrect|not|n't think(?: that)?(?: the)?) $|n't (?:think|say|believe)\b",
    re.I,
)
_FINAL = re.compile(r"最终|更正|改为|\b(?:final|correction)\b", re.I)
_SETTLING = re.compile(r"不对|等等|所以|因此|综上|故|\b(?:wait|actually|therefore|thus|so|hence)\b", re.I)


def without_reasoning(reply: str) -> str:
    """What follows the last thought. One that never closes takes the rest with it; a template may have opened it."""
    said = re.split(f"</{_THOUGHT}>", reply, flags=re.I)[-1]
    return re.split(f"<{_THOUGHT}>", said, flags=re.I)[0].strip()


def _boxes(text: str) -> Iterator[tuple[int, int, str | None]]:
    """Start, end and content; None for a box that never closes."""
    for opening in _BOX.finditer(text):
        start = opening.end()
        inside = text[start : start + _NEAR]
        closer = _CLOSERS.get(opening[0].lower(), "}")
        length, depth = inside.lower().find(closer), 1
        if closer == "}":
            length = -1
            for brace in re.finditer("[{}]", inside):
                depth += 1 if brace[0] == "{" else -1
                if not depth:
                    length = brace.start()
                    break
        if length < 0:
            yield opening.start(), len(text), None
        elif not _BOX.search(inside[:length]):
            yield opening.start(), start + length + len(closer), inside[:length]


def _in_box(content: str, choices: Choices) -> set[str]:
    content = choices.without_texts(plain(content))
    found = choices.whole(content, boxed=True)
    return (found if found is not None else _stated(content, choices) or choices.leading(content)) or set()


def _boxed(text: str, choices: Choices) -> set[str] | None:
    """The last box, with those listed beside it. If it can't be read, an earlier one doesn't stand in."""
    chosen: set[str] | None = None
    end = 0
    for start, stop, content in _boxes(text):
        between = plain(text[end:start])
        if content is not None and (_PLACEHOLDER.fullmatch(plain(content)) or _RULED_OUT.search(between[-20:])):
            continue
        letters = _in_box(content or "", choices)
        if chosen is None:
            chosen = letters
        elif not between or re.fullmatch(JOIN, between):
            chosen = chosen | letters if chosen and letters else set()
        else:
            chosen = set() if re.fullmatch(r",? ?(?:or|或者?|还是|/)", between) else letters
        end = stop
    if chosen is not None:
        after = choices.without_texts(plain(text[end:]))
        if (final := _FINAL.search(after)) and (later := _stated(after[final.start() :], choices)) is not None:
            return later
    return chosen


def _is_supposed(text: str, place: int) -> bool:
    """Whether the sentence up to here wonders, supposes or denies, and so asserts nothing."""
    sentence = re.split(r"[\n.。!?;]|但|所以|因此|\b(?:but|so)\b", text[max(0, place - 100) : place])[-1]
    return bool(_SUPPOSED.search(sentence))


def _stated(text: str, choices: Choices) -> set[str] | None:
    """Of statements that differ, the later counts only if the reply says that it settles the matter."""
    chosen: set[str] | None = None
    end = 0
    for cue in _STATEMENT.finditer(text):
        tail = text[cue.end() : cue.end() + _NEAR]
        letters = choices.leading(tail)
        if letters is None or _is_supposed(text, cue.start()):
            continue
        between = text[end : cue.end()]
        settled = chosen in (None, letters) or _FINAL.search(between) or _SETTLING.search(between)
        chosen, end = letters if settled else set(), cue.end()
    return chosen


def _endorsed(text: str, choices: Choices) -> set[str] | None:
    lists = [found[1] for found in _ENDORSEMENT.finditer(text) if not _is_supposed(text, found.start())]
    sets = [letters for each in lists if (letters := choices.listed(each))]
    return set().union(*sets) if sets else None


def _bare(text: str, choices: Choices) -> set[str] | None:
    """A choice that opens the reply, or has its last line alone. A walk through the options is neither."""
    if (letters := choices.whole(text)) is not None:
        return letters
    above, _, last_line = text.rpartition("\n")
    first = choices.leading(text[:_NEAR])
    last = choices.whole(last_line) if above else None
    if first and choices.labels_in(text) - first:
        first = None
    if last and (first or set()) >= last:
        return first
    if last and choices.leading(above.rstrip().rpartition("\n")[2][:_NEAR]) is not None:
        return set()
    return set() if first and last else first or last


def read_answer(reply: str, *, item_type: str, options: Sequence[str]) -> list[str] | None:
    """The sorted letters that a reply to a closed item chooses, or None."""
    choices = Choices(item_type, options)
    said = unicodedata.normalize("NFKC", without_reasoning(reply))
    letters = _boxed(said, choices)
    text = choices.without_texts(plain(said))
    for form in (_stated, _endorsed, _bare):
        if letters is None:
            letters = form(text, choices)
    return sorted(letters) if letters and choices.is_possible(letters) else None


def read_open_answer(reply: str) -> str | None:
    """The whole reply, since a rubric scores the grounds too. None if it says nothing."""
    said = without_reasoning(reply)
    return said if any(character.isalnum() for character in plain(_BOX.sub("", said))) else None
