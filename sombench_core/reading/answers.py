"""Reading the answer out of a model's reply. Pure, and it never guesses: a doubtful reply has no answer.

The forms are tried from the most explicit to the least, and the first that the reply uses decides:
a box, a statement ("the answer is B"), a conclusion that singles one option out as wrong, an endorsement
("only C is right"), and a reply that opens or ends with its choice.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from sombench_core.reading.choices import JOIN, LIST, Choices, plain
from sombench_core.reading.reasoning import without_reasoning

_NEAR = 400  # how far from a cue its choice is looked for
_BOX = re.compile(r"(?:\\|\x08|\b)b?(?:oxed|fbox) ?\{|\[\[|<answer>|<\|begin_of_box\|>", re.I)
_CLOSERS = {"[[": "]]", "<answer>": "</answer>", "<|begin_of_box|>": "<|end_of_box|>"}
_PLACEHOLDER = re.compile(r"[.… ]*|答案|字母|选项|(?:your )?(?:answer|letters?|choice)", re.I)
_RULED_OUT = re.compile(r"(?:不是|而非|并非|不选|排除|\bnot|rather than|instead of|n't) ?$", re.I)
_BEST = "(?:有?可能|合适|适合|恰当|适当|合理|符合|贴切|准确|确切|接近|正确|能|佳|好)"
_BEST_EN = "(?:likely|appropriate|plausible|suitable|reasonable|accurate|probable|fitting)"
_OPTION_EN = "(?:option|choice|statement|one|explanation|interpretation|response|reply)"
_IS = r"[^\n,.。;:不A-Z混误惑]{0,16}?[是为](?=[ :\n]*(?:选项 ?)?[(\[【\"“「]?[A-Z])"
_STATEMENT = re.compile(
    r"(?:(?:答案|正确的?选项|最[佳终]的?选[项择]|结论)[\"】\]]? ?(?:应该?|就)?(?:[是为选]|(?=[:\nA-Z (]))"
    r"|(?:^|(?<=[\n,.。:; ])|我会?|故|应该?|所以|因此|最终|本题)选择?"
    r"|答案不是[A-Z],?而是|正确的是|我(?:认为|觉得)(?:应该)?是|(?:^|(?<=\n))答(?=:)"
    rf"|(?:最{_BEST}|正确的|符合题意的){_IS}|(?i:\b(?:most {_BEST_EN}|best|correct) {_OPTION_EN} (?:is|would be)\b)"
    r"|(?i:\b(?:answers?|(?:correct|right|best|final|my) (?:options?|choices?))\"?"
    r"(?: (?:is|are|would be|should be|must be)\b| ?(?=[:=\n]))"
    r"|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with)\b))"
    r"[ :=\n]*(?:- )?"
)
_SINGLED_OUT = re.compile(
    rf"(?:(?:错误|有误|不(?:正确|对|成立|恰当|合理|合适|准确))的(?!答案|原因|理由)|不符|最不){_IS}[ :\n]*"
    rf"|(?i:\b(?:incorrect|false|wrong|least {_BEST_EN}) {_OPTION_EN} is\b)[ :\n]*"
)
_CALLED_WRONG = re.compile(
    r"(?<![A-Za-z])([A-Z])(?:选?项)?(?:的[说表叙][法述])? ?"
    r"(?:是?(?:错|不正确|不对)|is (?:incorrect|wrong|false))"
)
_ENDORSEMENT = re.compile(
    rf"(?<![A-Za-z小老])({LIST})(?:[.:]? ?[“\"「(][^\n“”\"「」()]{{1,80}}[”\"」)])? ?"
    rf"(?:[都均才也]?[是为]?(?:正确|对的)|都对|符合题意|[是为]?最为?{_BEST}(?![^\n,.。;]{{0,6}}[错误不惑])"
    rf"|(?:is|are) (?:also |both |all )?(?:the )?(?:correct|right|best|most {_BEST_EN})\b|is the(?= answer))"
    r"(?![^\n,.。;]{0,8}[?吗]|与否| about)(的?答案| answer)?"
)
_SUPPOSED = re.compile(
    r"如果|假如|假设|要是|若|否则|也许|或许|可能(?:会|的?$)|有人|误以为|以为$|错误的?$"
    r"|干扰|是否|不是 ?$|并非|不能说|不认为|不$|除了?$|(?:次优|备选|其次|第二)的?$"
    r"|\b(?:except|but for|apart from|alternative|(?:second|next)(?:[ -]best)?)[ -]$"
    r"|\b(?:if|unless|whether|otherwise|maybe|perhaps|might|suppose|tempting|neither|nor)\b"
    r"|\b(?:wrong|incorrect|not|n't think(?: that)?(?: the)?) $|n't (?:think|say|believe)\b",
    re.I,
)
_FINAL = re.compile(r"最终|更正|改为|\b(?:final|correction)\b", re.I)
_CORRECTING = re.compile(r"不对|等等|\b(?:wait|actually)\b", re.I)
_TAKING_BACK = re.compile(r"(?<!\w)(?:不对|等等|抱歉)(?=[,.。!:…])|更正|\b(?:correction|wait|sorry)\b", re.I)
_CONCLUDING = re.compile(r"所以|因此|综上|故(?![事意])|\b(?:therefore|thus|so|hence)\b", re.I)
_SETTLING = re.compile("|".join(each.pattern for each in (_FINAL, _CORRECTING, _CONCLUDING)), re.I)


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
    earlier: set[str] = set()
    end, was_supposed = 0, False
    for start, stop, content in _boxes(text):
        between = plain(text[end:start])
        if content is not None and (_PLACEHOLDER.fullmatch(plain(content)) or _RULED_OUT.search(between[-20:])):
            continue
        letters = _in_box(content or "", choices)
        supposed = _is_supposed(between, len(between))
        if chosen is None:
            chosen = letters
        elif not between or re.fullmatch(JOIN, between):
            chosen = chosen | letters if chosen and letters else set()
        elif supposed and not was_supposed and letters != chosen:
            # "If she had seen it, A" may be an aside, or a change of mind.
            chosen = set()
        elif re.fullmatch(r",? ?(?:or|或者?|还是|/)", between):
            chosen = set()
        else:
            replaces = letters >= earlier or _replaces(between, plain(text[stop : stop + _NEAR]), choices)
            chosen = letters if replaces else set()
        earlier, end, was_supposed = letters, stop, supposed
    return None if chosen is None else _after_the_box(chosen, choices.without_texts(plain(text[end:])), choices)


def _replaces(before: str, after: str, choices: Choices) -> bool:
    """Whether a box takes the place of an earlier one. It may be an example, or one more letter of a multi-select."""
    if any(cue.search(before) for cue in (_FINAL, _CORRECTING, _STATEMENT)):
        return True
    return not choices.several and bool(_CONCLUDING.search(before) or not re.search(r"\w", after))


def _after_the_box(boxed: set[str], after: str, choices: Choices) -> set[str]:
    """A later statement counts if it corrects the box, or the box holds no choice. Otherwise the two must agree."""
    if (final := _FINAL.search(after)) and (later := _stated(after[final.start() :], choices)) is not None:
        return later
    later = _stated(after, choices)
    if not later or not choices.is_possible(later) or later == boxed:
        return boxed
    if not boxed:
        return later
    # An explanation may go through a multi-select's letters one by one.
    return boxed if later < boxed else set()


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
        letters = choices.leading(tail, announced=bool(re.search("答案|answer", cue[0], re.I)))
        if letters is None or _is_supposed(text, cue.start()):
            continue
        if choices.opens_a_list(tail, letters, apart="\n" in cue[0]):
            # It states nothing, and what was stated before it may no longer hold.
            chosen = None
            continue
        settled = chosen in (None, letters) or _SETTLING.search(text, end, cue.end())
        chosen, end = letters if settled else set(), cue.end()
    return chosen


def _singled_out(text: str, choices: Choices) -> set[str] | None:
    """Some questions ask which option is wrong, and the reply then calls the others right.

    Only a conclusion counts, or a reply that says nothing else. Where the remaining options could be the answer
    just as well, as in a multi-select, nothing is read.
    """
    chosen: set[str] | None = None
    for cue in _SINGLED_OUT.finditer(text):
        tail = text[cue.end() : cue.end() + _NEAR]
        sentence = re.split(r"[\n.。!?;]", text[max(0, cue.start() - 100) : cue.start()])[-1]
        if not (_CONCLUDING.search(sentence) or cue.start() <= len("The ")) or _is_supposed(text, cue.start()):
            continue
        letters = choices.leading(tail)
        if letters and (choices.several or len(letters) == 1):
            alone = chosen in (None, letters) and not choices.opens_a_list(tail, letters, apart="\n" in cue[0])
            clear = alone and not (choices.several or choices.judgment) and len(choices.letters) > 2
            # "The wrong one is A, and B is right" has gone on to the answer.
            chosen = letters if clear and _endorsed(tail, choices) is None else set()
    return chosen


def _endorsed(text: str, choices: Choices) -> set[str] | None:
    """To be called the right answer outweighs being called right."""
    found = [each for each in _ENDORSEMENT.finditer(text) if not _is_supposed(text, each.start())]
    answers = [each for each in found if each[2] and not choices.several]
    sets = [letters for each in answers or found if (letters := choices.listed(each[1]))]
    return set().union(*sets) if sets else None


def _opening_line(text: str, choices: Choices) -> set[str] | None:
    """A choice that has the first line to itself."""
    letters = choices.whole(text.partition("\n")[0])
    return letters if letters and not choices.opens_a_list(text[:_NEAR], letters, apart=True) else None


def _bare(text: str, choices: Choices) -> set[str] | None:
    """A choice that opens the reply, or has its last line alone. A walk through the options is neither."""
    if (letters := choices.whole(text)) is not None:
        return letters
    above, _, last_line = text.rpartition("\n")
    first = choices.leading(text[:_NEAR])
    last = choices.whole(last_line) if above else None
    if first and (choices.labels_before_a_heading(text) - first) and _opening_line(text, choices) is None:
        first = None
    if last and (first or set()) >= last:
        return first
    if last and choices.leading(above.rstrip().rpartition("\n")[2][:_NEAR]) is not None:
        return set()
    return set() if first and last else first or last


def _ends_on_the_one_wrong_option(text: str, choices: Choices) -> bool:
    """As in "A is right. So B is wrong", where the question may ask for either."""
    last = re.split(r"[\n.。]", text.rstrip(".。"))[-1]
    if choices.several or len(choices.letters) < 3 or len(set(_CALLED_WRONG.findall(text))) != 1:
        return False
    return bool(_CONCLUDING.match(last.strip()) and _CALLED_WRONG.search(last) and not _ENDORSEMENT.search(last))


def _implied(text: str, choices: Choices) -> set[str] | None:
    """Where no answer is stated, the verdicts on the options must not go against a choice that opens the reply."""
    verdict = _singled_out(text, choices)
    if verdict is None:
        verdict = _endorsed(text, choices)
        if verdict and _ends_on_the_one_wrong_option(text, choices):
            verdict = set()
        # An option that is named, and not plainly ruled out, may be endorsed in other words.
        if verdict and choices.several and choices.named_in(text) - verdict:
            verdict = set()
    opening = _opening_line(text, choices)
    if verdict is None or (opening and not choices.is_possible(verdict) and not opening & verdict):
        return _bare(text, choices)
    return set() if opening and not choices.several and opening != verdict else verdict


def _is_amended(letters: set[str], text: str, choices: Choices) -> bool:
    """Whether the reply goes on to take its choice back, or adds one to a multi-select."""
    *before, rest = _TAKING_BACK.split(text)
    if before and (named := choices.named_in(rest)) and not letters <= named:
        return True
    rest = re.split(rf"(?<![A-Za-z])[{''.join(letters)}]+(?![A-Za-z])", text)[-1]
    added = _ENDORSEMENT.search(rest)
    return bool(choices.several and added and re.search("也|also", added[0]))


def read_answer(reply: str, *, item_type: str, options: Sequence[str]) -> list[str] | None:
    """The sorted letters that a reply to a closed item chooses, or None."""
    choices = Choices(item_type, options)
    said = unicodedata.normalize("NFKC", without_reasoning(reply))
    letters = _boxed(said, choices)
    text = choices.without_texts(plain(said))
    if letters is None:
        letters = _stated(text, choices)
        if letters is None:
            letters = _implied(text, choices)
        # Reasoning in marks that aren't known looks like this: one choice stated, and another letter at the end.
        last_line = plain(said).rpartition("\n")[2]
        if letters and len(last_line) == 1 and last_line in set(choices.letters) - letters:
            return None
    if not letters or not choices.is_possible(letters):
        return None
    return None if _is_amended(letters, choices.without_texts(plain(_BOX.sub(" ", said))), choices) else sorted(letters)


def read_open_answer(reply: str) -> str | None:
    """The whole reply, since a rubric scores the grounds too. None if it says nothing."""
    said = without_reasoning(reply)
    return said if any(character.isalnum() for character in plain(_BOX.sub("", said))) else None
