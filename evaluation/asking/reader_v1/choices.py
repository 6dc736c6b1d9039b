"""Turning a short phrase, such as "(A) and C" or "无法确定", into letters. Pure."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

_JUDGMENT_WORDS = {
    "A": "是|是的|对|对的|yes|true",
    "B": "否|不是|不是的|不对|no|false",
    "C": "无法确定|不能确定|无法判断|不能判断|不确定|(?:cannot|can't|can not) (?:tell|determine|be determined)",
}
_MARKUP = re.compile(r"\\(?:text[a-z]{0,2}|math[a-z]{2,4}|mbox|left|right|quad|displaystyle)\b|\\[()\[\]{}]|[*_`${}]")
_EDGES = " \t\n.。!,;:\"'“”‘’「」()[]【】"

_ONE = (
    r"""(?:(?i:options?|choices?) |选项 ?)?[(\[【"'“「]{0,2}"""
    r"(?!I (?!and|is)[a-z])[A-Z]+(?![A-Za-z0-9]|['’][a-z])"  # not "I think"
    r"""[)\]】"'”」]{0,2}(?: ?选?项)?"""
)
JOIN = r"(?: ?[,、;&+] ?(?:and |和)?| ?(?:and|以及|[和与及]) ?| |(?<=\)))"
# A line that holds only a letter goes on with the list above it.
LIST = rf"{_ONE}(?:{JOIN}{_ONE}|\.?\n(?:- )?{_ONE}(?=\.?(?:\n|$))){{0,25}}"
_LIST = re.compile(LIST)
_END = re.compile(
    r" ?(?:$|[\n.。!,;:(\]\-—–→✅✓]|因为|(?:because|since|as)\b|[都均]?是?(?:正确|对的)(?!吗)|都对"
    r"|(?:is|are) (?:both |all )?(?:the )?(?:correct|right|best))"
)
_DOUBT = re.compile(r"[ ,(]{0,3}(?:或|还是|也?可能|也许|(?:or|maybe|possibly|perhaps)\b|/|\?|吗)", re.I)
_DENIED = r"[ .:,)\-]{0,3}[都均则]?是?(?:不对|不正确|不符|错|(?i:(?:is |are )?(?:not\b|wrong|incorrect)))"
_DENIAL = re.compile(_DENIED)
_ASIDE = re.compile(rf"[,;] ?(?={LIST}{_DENIED})")
_LABEL = re.compile(r"(?:^|[\n;,、。 ])(?:- )?\(?([A-Z])[.):、]")


def plain(text: str) -> str:
    """Without full-width forms, Markdown or LaTeX."""
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text))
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
        """An option that is quoted after its letter becomes the letter alone."""
        for letter, own in self.texts.items():
            label = rf"(?<![A-Za-z])\(?{letter}(?:[.):、] ?| ?\(| )"
            text = re.sub(rf"{label}(?i:{own})\)?[.。]?(?=$|[\n,;、 ])", letter, text)
        return text

    def _by_text(self, phrase: str) -> set[str] | None:
        phrase = phrase.strip(_EDGES)
        found = {letter for letter, own in self.texts.items() if re.fullmatch(own, phrase, re.I)}
        return (found if len(found) == 1 else set()) if found else None

    def listed(self, text: str) -> set[str] | None:
        """The letters in a match of LIST. A run such as "CA" is two letters, but "NO" and "ADD" are words."""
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

    def leading(self, text: str) -> set[str] | None:
        """The choice that a text opens with, whatever explanation follows."""
        text = _ASIDE.split(text, maxsplit=1)[0]
        found = _LIST.match(text)
        if not found or (letters := self.listed(found[0])) is None:
            return self._leading_words(text)
        rest = text[found.end() :]
        if _DOUBT.match(rest):
            return set()
        if _DENIAL.match(rest) and not (self.judgment and letters == {"B"}):
            return None
        if not (_END.match(rest) or found[0][-1] in ")]】"):
            # "A colleague would…" is a sentence; "A、C、D也许" is a list that can't be trusted.
            return set() if len(letters) > 1 else self._leading_words(text)
        line, _, below = rest.partition("\n")
        said = self._by_text(line)
        if said and said != letters:
            return set()
        # "A. in other words" with "C. in other words" below: taking A alone would be a guess.
        nearby = line + "\n" + below.partition("\n")[0]
        if self.several and re.match(r"[.:]? ?\w", line) and self.labels_in(nearby) - letters:
            return set()
        return letters

    def _leading_words(self, text: str) -> set[str] | None:
        line = text.partition("\n")[0]
        if (found := self.whole(line)) is not None:
            return found
        clause = re.split("[,.。;!(—]" if self.judgment else "[.。]", line, maxsplit=1)[0]
        found = self._by_text(clause)
        return set() if found and _DOUBT.match(line[len(clause) :].lstrip(",").removeprefix("可能")) else found

    def labels_in(self, text: str) -> set[str]:
        return set(_LABEL.findall(text)) & set(self.letters)
