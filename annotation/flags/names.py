"""Telling people's names in a story by their shape and place, and whether a story still has one. Pure.

It prefers to miss a name: a word that is taken for one would raise a false alarm when an edit removes it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

_HAN = "\u3400-\u9fff"
# Surnames that seldom begin an ordinary word, and those that often do (高兴, 马上, 方法).
_PLAIN_SURNAMES = (
    "王李张刘陈杨赵吴徐孙胡朱郭罗郑梁谢宋唐韩冯邓曹彭肖萧潘袁蔡蒋杜苏魏吕丁沈姚卢姜崔谭廖范汪贾韦邹孟秦邱尹薛闫阎侯"
    "陶贺郝龚邵覃莫孔汤葛伍庞倪聂鲁岳翟殷詹耿俞柳阮裴柯祁邢樊董傅"
)
_WORD_SURNAMES = "黄周何高林马许曾田于余叶程任陆钟金石夏付方白熊江段雷龙史黎顾毛万钱严武戴向常温康施文牛洪齐易乔庄章"
_SURNAMES = _PLAIN_SURNAMES + _WORD_SURNAMES
_DOUBLE_SURNAMES = "欧阳|司马|上官|诸葛|司徒|慕容|东方|夏侯"
_TITLES = (
    "先生|女士|小姐|太太|老师|教授|医生|大夫|经理|主任|老板|师傅|阿姨|叔叔|奶奶|爷爷|大爷|大妈|校长|教练|律师|警官"
)
_RELATIVES = (
    "爸爸|妈妈|父亲|母亲|爷爷|奶奶|外公|外婆|姥姥|姥爷|哥哥|姐姐|弟弟|妹妹|叔叔|阿姨|舅舅|姑姑|表[哥姐弟妹]|丈夫|妻子"
)
# What follows a name more often than it ends one.
_NOT_IN_A_NAME = (
    "的了着过是在和与跟同及或把被给对向从到去来说问答道想看听见知觉认以为会要能可不没有也都就还又再才却很最更正已将让叫请"
    "告拿走回找带做吃喝买放坐站笑哭这那哪什怎一两几个们他她它我你您吗呢吧啊上下里外前后时得地打用当并而但因所如刚只便"
    "自喜感希决发离进出收送接表提非总经每现之最此家先应该需真拒邀准计参注解讨询担相"
)
# Characters that given names are commonly made of.
_GIVEN = (
    "明华丽红芳玲强伟杰敏娜静军磊洋勇艳娟涛超秀霞平刚桂英兰梅萍辉鹏飞宇浩凯健俊帆婷雪琳晶欣颖倩慧莉丹峰斌波亮博昊轩涵萱"
    "梓晨阳雨悦佳怡琪瑶璇菲媛蕾蓉芸芬楠晴昕萌悠乐东南北西冬秋春晓建国志德永文雅思子嘉诗梦婉海云玉美珍凤燕翔龙虎松柏枫坤"
    "哲豪泽瑞睿鑫毅航宁安康庆成荣振鸿宏翠琴莲菊茹莹璐彤薇妍婕菁露欢聪贝青冰月山川远天元新光正家一心"
)
_ORDINARY = (
    "小(?:[心子家康龙山青天一]|[白黄金毛][菜瓜鱼巾]|熊猫|马路|程序|石[头子]|方[块桌])|阿[姨婆公]"
    "|张[开贴望嘴口罗扬]|陈[列述旧设]|谢[谢绝意]|郑重|胡[说乱同萝子闹椒]|王[子国牌后者]|李子|杨[树柳梅]|孙[子女]|范[围畴例]"
    "|陶[瓷醉艺]|贺[卡礼]|汤[圆匙]|莫[名非]|董事|罗列|杜绝|苏[醒打州]|韩[国语剧]|唐[诗朝突]|沈阳|庞大|岳[父母阳]|柳[树絮]"
    "|殷[勤切]|周一|金[子山]|[叶石]子|江[南山]|[黄白][山天云雪]|[夏春秋冬雨明晴天]天|雷雨|[温文]雅|万一|何[一家]"
    "|[国文光聪]明|国[家庆]|[平天]安|安[静宁心]|平[静平]|美[丽国]|健康|海[洋龙]|阳[光春]|欢乐|青春|新[鲜建一]|永远|成[家一]"
    "|东[西南北]|[西南][南北]|[冰雨]雪|明[明亮]|[一刚]刚|一[一家天心]|飞翔|[安正]心|月[亮光]|建成|宁静|德国|英国"
)
_FOREIGN = (
    "汤姆杰克玛丽莉莎安娜妮约翰彼得艾米露西迈尔大卫鲍勃爱丝苏珊琳达凯特瑞斯蒂芬亨利乔治保罗萨拉马丁尼娅伊夫森逊詹"
)
_ANY_GIVEN = f"(?![{_NOT_IN_A_NAME}])[{_HAN}]"
# A person is where a clause begins, or follows a word that leads to one.
_LEADS = "和与跟同对向给问叫请让被把是找见到诉的时后来天么果为友事学师生理任长员板妈爸哥姐弟妹子儿居安"
_PLACE = f"(?:(?<![{_HAN}])|(?<=[{_LEADS}]))"
_NAME = re.compile(
    f"(?!{_ORDINARY})(?:"
    f"(?P<sure>[{_SURNAMES}](?:{_TITLES})|{_RELATIVES}|(?<![大缩最很太从])[小阿][{_GIVEN}{_SURNAMES}]|老[{_PLAIN_SURNAMES}])"
    f"|{_PLACE}(?:"
    f"(?P<full>(?:{_DOUBLE_SURNAMES}|[{_PLAIN_SURNAMES}])(?:{_ANY_GIVEN}){{1,2}}|[{_WORD_SURNAMES}][{_GIVEN}]{{1,2}})"
    f"|(?P<unsure>[{_FOREIGN}]{{2,4}}|[{_GIVEN}]{{2}})))"
)
_SPEAKS = "[说问答对和把]"
_LATIN_NAME = re.compile(r"(?<![A-Za-z])[A-Z][a-z]+(?![A-Za-z])")
_NOT_LATIN_NAMES = re.compile(
    "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May|June|July|August|September|October"
    "|November|December|Christmas|English|Chinese|Mr|Mrs|Ms|Miss|Dr|The|An|He|She|It|They|We|You|His|Her|Their|My|This"
    "|That|There|What|Why|Who|How|Where|When|Which|Yes|No|If|In|On|At|To|But|And|Do|Does|Did|Is|Are|Was|Can|Because"
    "|Let|Today|These|Those|Everything|Everyone|Remember|Then|After|Before"
)
_ACTS = r"(?:['’]s|\s+(?:and|is|was|has|had|said|told|left|went|[a-z]+ed|[a-z]+[^s\W]s)\b)"
_BETWEEN_NAMES = re.compile(r"[、,，;；/&()（）“”\"]|\band\b|(?<=\w\w)[和与及](?=\w\w)")
_SPEECH = re.compile(r'[“"][^“”"]*[”"]|「[^」]*」')
NARRATOR = "“我”"


def _chinese_names(story: str) -> Iterator[str]:
    for found in _NAME.finditer(story):
        name = found[0]
        if found["full"] and len(name) > 2 and story.count(name[:-1]) > story.count(name):
            name = name[:-1]  # its last character begins the next word
        if not found["unsure"] or story.count(name) > 1 or re.search(name + _SPEAKS, story):
            yield name
            if found["full"] and len(name) > 2 and story.count(name) == 1:
                yield name[:-1]


def _latin_names(story: str) -> Iterator[str]:
    for word in set(_LATIN_NAME.findall(story)):
        if _NOT_LATIN_NAMES.fullmatch(word) or re.search(rf"\b{word.lower()}\b", story):
            continue
        # Any word has a capital where a sentence begins, so there it must act as a person does.
        if re.search(rf"(?:[a-z,] |[{_HAN}]){word}(?![a-z])|\b{word}(?:{_ACTS}| [A-Z][a-z]+{_ACTS}|[{_HAN}])", story):
            yield word


@lru_cache(maxsize=256)
def names_in(story: str) -> frozenset[str]:
    narrator = [NARRATOR] if has_name(story, NARRATOR) else []
    return frozenset([*_chinese_names(story), *_latin_names(story), *narrator])


def names_listed(who: str) -> list[str]:
    """The people in one cell of a who-knows-what table."""
    parts = [part.strip() for part in _BETWEEN_NAMES.split(who)]
    return [part for part in parts if len(part) > 1]


def looks_like_a_name(text: str) -> bool:
    """A table also lists “the bystanders” and “the reader”, which no story need spell out."""
    found = _NAME.fullmatch(text)
    if found:
        return not re.fullmatch(_RELATIVES, text)
    return all(_LATIN_NAME.fullmatch(word) and not _NOT_LATIN_NAMES.fullmatch(word) for word in text.split())


def mentions(text: str, name: str) -> bool:
    return name in text and (not name.isascii() or bool(re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![a-z])", text)))


_SAME_RELATIVE = (
    {"爸爸", "父亲", "爸"},
    {"妈妈", "母亲", "妈"},
    {"外婆", "姥姥"},
    {"外公", "姥爷"},
    {"妻子", "老婆", "太太"},
    {"丈夫", "老公"},
)


def has_name(story: str, name: str) -> bool:
    """Whether a reader of the story would know who is meant: “Maya” names Maya Patel, and 秀兰 names 罗秀兰."""
    if name == NARRATOR:
        return "我" in _SPEECH.sub("", story)
    if name.isascii():
        return any(mentions(story.lower(), word) for word in name.lower().split() if word != "the")
    if name in story or any(name in same and any(each in story for each in same) for same in _SAME_RELATIVE):
        return True
    is_full_name = len(name) == 3 and name[0] in _SURNAMES and not re.fullmatch(_TITLES, name[1:])
    return is_full_name and bool(re.search(f"(?<![{_SURNAMES}]){re.escape(name[1:])}", story))
