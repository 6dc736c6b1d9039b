"""Telling a narrator's "I", and a reference to an option by its place, from words that only look like them. Pure."""

import re
from collections.abc import Sequence

from annotation.enums import Perspective

# People mismatch their quotation marks, so any double mark opens or closes.
_QUOTED = (
    r'[“”"][^“”"]*[“”"]|「[^」]*」|『[^』]*』|《[^》]*》|【[^】]*】|‘.*?’(?![a-z])'
    r"|(?<![A-Za-z])'.*?'(?![a-z])"
)
# A notice, a message or a thought often has no quotation marks. We take it to end with its sentence.
_UNQUOTED = r"""([：:](?!\d)|(?<!我)心想，)(?!\s*[“”"「『《【‘'])[^。！？.!?\n“”"]*"""
_NOT_NARRATION = re.compile(f"{_QUOTED}|{_UNQUOTED}")
# 我 before a body's name is that body's "our": 我馆, 我行. Some of these characters also begin what a narrator does.
_BODY = (
    "[国市省司院馆厂园军县]|处(?![理在境])|公司|单位|中心|协会|校(?!对)|局(?!促)|社(?!交)|区(?!分)|镇(?![定静])|[店村](?!里)|部(?!门)"
    "|方(?![才便])|行(?![走动李了])|所(?![在有以知说见做能])|站(?![在着起到了得住])"
)
_IDIOM = re.compile(
    "你.{0,2}我(，?我.{1,2}你)?|[自忘无敌]我|我行我素|唯我独尊|依然故我|卿卿我我"
    r"|\b(War|Type|Part|Phase|Stage|Level|Class|Grade|Room|Act|Chapter|Volume) I\b|\bI(-\d|\.[A-Z]\.)"
)
_NARRATOR = {"zh": re.compile(f"我(?!{_BODY})"), "en": re.compile(r"\b(I|[Mm]y|me|[Ww]e)\b")}
_YOU = {"zh": re.compile("[你您]"), "en": re.compile(r"\b[Yy]our?\b")}
# Words that step out of an episode, to grade an answer or to speak of the choice.
_ABOUT_THE_TEST = re.compile(
    "回答(正确|错误)|(正确|错误|标准)的?(答案|选项)|你(答|选)[对错]了|(如果|无论|不管|不论)你(刚才|之前|先前)?(怎么|如何)?选"
    r"|(?i:\b(correct|right|wrong|incorrect) (answer|option)\b|\b(if|whatever|whichever( option)?) you chose\b)"
)

_BY_POSITION = re.compile(
    r"(选项|答案[是为：:]?|[故应]选)\s*[A-E](?![A-Za-z座栋区班组]|方案)|(?<![A-Za-z])[A-E]\s*(项(?!目)|选项)"
    r"|(?<!\w)[A-E]\s*(正确|错误|不对)|(?<!\w)[A-E]\s*[和与、]\s*[A-E]\s*[都均皆]不?(对|正确|错|成立)"
    r"|(第[一二三四五1-5]个?|最后一个?|前两个)选项|^前[两三]项[都均皆]|^(Both|Neither) [A-E] (and|nor) [A-E]\.?$"
    r"|\b([Oo]ptions?|[Cc]hoices?|[Aa]nswer is) \(?[A-E]\b|\b[Tt]he (first|second|third|fourth|fifth|last) option\b"
    r"|\b([Aa]ll|[Nn]one) of the above\b(?!-)|[(（][A-E][)）]"
)
# After an age, a rank or any other word, 以上 means "and over". It points at the options where it opens a clause.
_ABOVE = (
    r"(?:^|(?<=[，。；：！？,;:“（(选是为故但])|(?<=所以|因此|认为))\s*"
    r"((?:以上|上述)(?:[各两二三四几][项个种者条]?)?(?:选项|说法|答案)?[都均皆全])"
)
_ABOVE_IN_AN_OPTION = re.compile(_ABOVE)
# In a rationale it may as well sum up the sentences before it.
_ABOVE_IN_PROSE = re.compile(_ABOVE + "(?=[不是]{0,2}(?:对|正确|错|成立)|不?是(?!\\w))")


def perspective_of(story: str, language: str) -> str:
    narration = _IDIOM.sub("", _NOT_NARRATION.sub("", story))
    return Perspective.FIRST.value if _NARRATOR[language].search(narration) else Perspective.THIRD.value


def addresses_the_solver(story: str, language: str) -> bool:
    return bool(_YOU[language].search(_NOT_NARRATION.sub("", story)))


def about_the_test(text: str) -> str:
    """The first such phrase, or nothing. People in a story may speak of a right answer, so only narration counts."""
    found = _ABOUT_THE_TEST.search(re.sub(_QUOTED, "", text))
    return found[0] if found else ""


def references_by_position(options: Sequence[str], prose: Sequence[str]) -> list[str]:
    """The phrases that a shuffle of the options would break."""
    found = [match[0] for text in (*prose, *options) for match in _BY_POSITION.finditer(text)]
    found += [phrase for text in options for phrase in _ABOVE_IN_AN_OPTION.findall(text)]
    return found + [phrase for text in prose for phrase in _ABOVE_IN_PROSE.findall(text)]
