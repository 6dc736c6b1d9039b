"""Turning a short phrase, such as "(A) and C" or "无法确定", into letters. Pure."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

_JUDGMENT_WORDS = {
    "A": "是|是的|肯定的|对|对的|正确|正确的|成立|yes|true|correct",
    "B": "否|否定的|不是|不是的|不对|错|错的|错误|错误的|不正确|不成立|no|false|incorrect",
    "C": "无法确定|不能确定|无法判断|不能判断|不确定|(?:cannot|can't|can not) (?:tell|determine|be determined)",
}
_MARKUP = re.compile(r"\\(?:text[a-z]{0,2}|math[a-z]{2,4}|mbox|left|right|quad|displaystyle)\b|\\[()\[\]{}]|[*_`${}]")
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_EMPHASIS = re.compile(r"</?(?:b|i|u|em|strong|span|code|font|mark)(?: [^<>]{0,100})?>")
# Any other tag ends a line, but "<B>" and "<AC>" are choices.
_TAG = re.compile(r"<(?![A-H]{1,8}>)[/|]?[A-Za-z][A-Za-z0-9_:▁-]{0,40}(?: ?/|\|)?>|\[/[A-Za-z_]{1,20}\]")
_EDGES = " \t\n.。!,;:\"'“”‘’「」()[]【】"

_ONE = (
    r"""(?:(?i:options?|choices?) |选项 ?)?[(\[【"'“「<]{0,2}"""
    r"(?!I (?!and|is)[a-z])[A-Z]+(?![A-Za-z0-9]|['’][a-z])"  # not "I think"
    r"""[)\]】"'”」>]{0,2}(?: ?选?项)?"""
)
JOIN = r"(?: ?[,、;&+] ?(?:and |和)?| ?(?:and|以及|[和与及]) ?| |(?<=\)))"
# A line that holds only a letter goes on with the list above it.
LIST = rf"{_ONE}(?:{JOIN}{_ONE}|\.?\n(?:- )?{_ONE}(?=\.?(?:\n|$))){{0,25}}"
_LIST = re.compile(LIST)
_END = re.compile(
    r" ?(?:$|[\n.。!,;:(\]\-—–→✅✓]|因为|而[不非]|(?:because|since|as)\b"
    r"|[都均]?是?(?:正确|对的)(?!\w{0,8}吗)|都对"
    r"|(?:is|are) (?:both |all )?(?:the )?(?:correct|right|best))"
)
_DOUBT = re.compile(r"[ ,(]{0,3}(?:或|还是|也?可能|也许|(?:or|maybe|possibly|perhaps)\b|/|\?|吗)", re.I)
_DENIED = (
    r"[ .:,)\-]{0,3}[都均则]?是?(?:不对|不正确|不符|不成立|[错❌✗]|(?i:(?:is |are )?(?:wrong|incorrect))"
    r"|(?i:(?:is |are )?not\b)(?! (?:option )?\(?[A-Z]\b))"  # "D, not B" denies B
)
_DENIAL = re.compile(_DENIED)
_ASIDE = re.compile(rf"[,;] ?(?={LIST}{_DENIED})")
_NAMED = re.compile(rf"(不选|排除|不是|而非|\bnot |[小老])?(?<![A-Za-z])({LIST})({_DENIED})?")
_LABEL = re.compile(r"(?:^|[\n;,、。 ])(?:- )?(?:选项 ?|Option )?\(?([A-Z])(?:选?项)?[.):、]|\n([A-Z])(?=\n|$)")
_SMALL_LABEL = re.compile(r"(?:^|(?<=\n)|(?<=: )|(?<=[:是为选])|(?<= is ))(?:\([a-h]\)|[a-h][.)、](?![a-z]))")
_HEADING = re.compile(r":\n|解析|解释|分析|理由|原因|其[他余它]|(?i:\b(?:explanation|analysis|reason|why|other))")
# What follows a letter that is part of a phrase, as in "A的可能性" and "A以外".
_IN_A_PHRASE = re.compile("[的之以和与及跟到至不并则就会也还时吧呢么啊被但或]")


def plain(text: str) -> str:
    """Without full-width forms, tags, Markdown or LaTeX."""
    text = INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    text = _MARKUP.sub("", _TAG.sub("\n", _EMPHASIS.sub("", text)))
    text = re.sub(r"(?:\\[,;: ]|[^\S\n])+", " ", text)
    return re.sub(" ?\n ?", "\n", text).strip()


class Choices:
    """One item's options. Each method gives letters, or None where the phrase is no choice at all.

    The letters may be impossible, and an empty set is a choice that hedges or contradicts itself.
    """

    def __init__(self, item_type: str, options: Sequence[str]) -> None:
        self.letters = LETTERS[: len(options)]
        self.several = item_type == "multi"
        self.judgment = item_type == "judgment"
        texts = [plain(option).strip(_EDGES) for option in options]
        self.texts = {letter: re.escape(text) for letter, text in zip(LETTERS, texts, strict=False) if text}
        if self.judgment:
            self.texts = dict(_JUDGMENT_WORDS)

    def is_possible(self, letters: set[str]) -> bool:
        return bool(letters) and letters <= set(self.letters) and (self.several or len(letters) == 1)

    def without_texts(self, text: str) -> str:
        """An option that is quoted after its letter becomes the letter alone, in capitals."""
        text = _SMALL_LABEL.sub(lambda label: label[0].upper(), text)
        for letter, own in self.texts.items():
            label = rf"(?<![A-Za-z])\(?{letter}(?:[.):、] ?| ?\(| )"
            text = re.sub(rf"{label}(?i:{own})\)?[.。]?(?=$|[\n,;:、 ])", letter, text)
        return text

    def _by_text(self, phrase: str) -> set[str] | None:
        phrase = phrase.strip(_EDGES)
        found = {letter for letter, own in self.texts.items() if re.fullmatch(own, phrase, re.I)}
        return (found if len(found) == 1 else set()) if found else None

    def listed(self, text: str) -> set[str] | None:
        """The letters in a match of LIST. A run such as "CA" is two letters, but "NO" and "ADD" are words."""
        if re.search(r"\bOR\b", text):
            return set()
        letters = "".join(re.findall("[A-Z]+", re.sub(r"(?i:options?|choices?)|\bAND\b", "", text)))
        if len(set(letters)) != len(letters) and re.search("[A-Z]{2}", text):
            return None
        runs = "".join(re.findall("[A-Z]{2,}", text.replace("AND", "")))
        return set(letters) if set(runs) <= set(self.letters) else None

    def whole(self, phrase: str, *, boxed: bool = False) -> set[str] | None:
        """A phrase that is a choice and nothing else."""
        bare = phrase.strip(" \n.。!")
        if len(bare) > 1 and (found := self._by_text(bare)) is not None:
            return found
        # Outside a box, "bad" and "be" are words.
        if boxed or not re.search("[a-z]{2}", re.sub(r"\band\b", "", bare)):
            bare = re.sub(r"\b(?!and\b)[a-z]+\b", lambda word: word[0].upper(), bare)
        return self.listed(bare) if _LIST.fullmatch(bare) else self._by_text(bare)

    def leading(self, text: str, *, announced: bool = False) -> set[str] | None:
        """The choice that a text opens with, whatever explanation follows.

        Where it is `announced` as the answer, the explanation needs no punctuation before it.
        """
        text = _ASIDE.split(text, maxsplit=1)[0]
        found = _LIST.match(text)
        if not found or (letters := self.listed(found[0])) is None:
            return self._leading_words(text)
        rest = text[found.end() :]
        if _DOUBT.match(rest):
            return set()
        if _DENIAL.match(rest) and not (self.judgment and letters == {"B"}):
            return None
        if not (_END.match(rest) or found[0][-1] in ")]】>"):
            # "A colleague would…" is a sentence; "A、C、D也许" is a list that can't be trusted.
            if len(letters) > 1:
                return set()
            if (words := self._leading_words(text)) is not None or not (announced and self._is_explanation(rest)):
                return words
        line = rest.partition("\n")[0]
        said = self._by_text(line)
        if said and said != letters:
            return set()
        # "A. in other words" with "C. in other words" below: taking A alone would be a guess.
        if self.several and re.match(r"[.:]? ?\w", line) and self.labels_in(rest) - letters:
            return set()
        # Likewise "A (she saw it) and D", and "A-C".
        return set() if self.several and self.named_in(re.split("[.。]", line)[0]) - letters else letters

    def named_in(self, text: str) -> set[str]:
        """The options that a text names, and doesn't rule out."""
        lists = " ".join(found[2] for found in _NAMED.finditer(text) if not (found[1] or found[3]))
        return set("".join(re.findall(rf"(?<![A-Z])[{self.letters}]+(?![A-Za-z])", lists)))

    def _is_explanation(self, rest: str) -> bool:
        """Chinese text that runs on from a letter, and names no other letter."""
        clause = re.split("[\n,.。;]", rest, maxsplit=1)[0].strip()
        is_chinese = re.match('[“"「]?[\u4e00-\u9fff]', clause) and not _IN_A_PHRASE.match(clause)
        return bool(is_chinese) and not re.search(f"[{self.letters}?吗]", clause)

    def opens_a_list(self, text: str, letters: set[str], *, apart: bool) -> bool:
        """Whether a later option's label comes next, as in a walk through the options. A heading ends a list.

        `apart`: the text starts a line of its own. If not, only the next line counts, and not if it denies its option.
        """
        first = _LIST.match(text)
        label = first and letters and _LABEL.search(text, first.end())
        if not (first and label) or (label[1] or label[2]) not in self.letters.partition(max(letters))[2]:
            return False
        between = text[first.end() : label.start() + 1]
        if _HEADING.search(between):
            return False
        if apart:
            return True
        return len(between.strip("\n.。 ")) > 0 and "\n" not in between.strip() and not _DENIAL.match(text, label.end())

    def _leading_words(self, text: str) -> set[str] | None:
        line = text.partition("\n")[0]
        if (found := self.whole(line)) is not None:
            return found
        clause = re.split("[,.。;!(—]" if self.judgment else "[.。]", line, maxsplit=1)[0]
        found = self._by_text(clause)
        if self.judgment and found and found != {"C"} and re.search(self.texts["C"], line, re.I):
            return set()  # "No, we cannot tell"
        return set() if found and _DOUBT.match(line[len(clause) :].lstrip(",").removeprefix("可能")) else found

    def labels_in(self, text: str) -> set[str]:
        return {label[1] for label in _LABEL.finditer(text)} & set(self.letters)

    def labels_before_a_heading(self, text: str) -> set[str]:
        return self.labels_in(_HEADING.split(text, maxsplit=1)[0])
