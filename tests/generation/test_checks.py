import pytest

from generation.scenarios.working import check, parse
from generation.writing.phrases import perspective_of, references_by_position
from generation.writing.reply_schemas import WrittenScenario
from jobs.models import Job
from tests.support import writer

PAYLOAD = {"paradigm": "1.1.1", "perspective": "third_person", "length": "short", "judgment_keys": "ABC", "slot": 5}
pytestmark = pytest.mark.django_db
BODY = {"seed": 1, "messages": [{"content": "100 到\n答案分别为“是”“否”“无法确定”"}]}


def codes(change):
    written = writer.scenario(BODY)
    change(written, *written["items"][:2])
    return {
        fault.code
        for fault in check(Job(id="none", project_id=0), parse(WrittenScenario(**written), "zh", PAYLOAD), PAYLOAD)
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda all_, one, many: None, set()),
        (
            lambda all_, one, many: all_.update(
                story=all_["story"] + "他说：“我不知道。”这是自我安慰。众人你一言我一语。"
            ),
            set(),
        ),
        (lambda all_, one, many: all_["items"][2]["options"].reverse(), set()),
        (lambda all_, one, many: one.update(rationale="她负责A项目，维生素C也在那里。"), set()),
        (lambda all_, one, many: all_["items"].pop(), {"item_set"}),
        (lambda all_, one, many: all_.update(story=writer.OPENING), {"length"}),
        (lambda all_, one, many: all_.update(story=all_["story"] + "我走了。"), {"third_person"}),
        (lambda all_, one, many: all_.update(story=writer.OPENING + " so it is" * 20), {"language"}),
        (lambda all_, one, many: all_["cast"].append({"name": "路人", "role": ""}), {"cast"}),
        (lambda all_, one, many: all_["knowledge"][0].update(who="别人"), {"knowledge"}),
        (lambda all_, one, many: one.update(evidence=["把钥匙放进了抽屉"]), {"quote"}),
        (lambda all_, one, many: one.update(evidence=[]), {"no_evidence"}),
        (lambda all_, one, many: one.update(rationale="所以选项B正确。"), {"position"}),
        (lambda all_, one, many: one["options"][3].update(text="以上都不对"), {"position"}),
        (lambda all_, one, many: one["options"][0].update(text="她会去自己早上亲手放钥匙的抽屉"), {"giveaway"}),
        (lambda all_, one, many: one["options"][1].update(correct=True), {"shape"}),
        (lambda all_, one, many: one["options"][1].update(reason=""), {"unexplained"}),
        (lambda all_, one, many: one["options"][1].update(text="错的乙处"), {"repeated"}),
        (lambda all_, one, many: one["options"].pop(), {"option_count"}),
        (lambda all_, one, many: many["options"][0].update(correct=False), {"multi_key"}),
        (lambda all_, one, many: many.update(question=one["question"]), {"repeated"}),
        (lambda all_, one, many: all_["items"][2].update(options=all_["items"][3]["options"]), {"judgment_keys"}),
        (lambda all_, one, many: all_["items"][4].update(options=all_["items"][3]["options"]), set()),
        (lambda all_, one, many: all_["items"][2].update(options=all_["items"][4]["options"]), {"judgment_keys"}),
        (lambda all_, one, many: all_["items"][5].update(reference=""), {"shape"}),
    ],
)
def test_each_fault_is_found_and_nothing_else_is(change, expected):
    assert codes(change) == expected


def test_a_wrong_option_needs_its_reason_even_when_no_option_has_one():
    assert codes(lambda all_, one, many: [option.update(reason="") for option in one["options"]]) == {"unexplained"}


@pytest.mark.parametrize(
    ("story", "expected"),
    [("Lin said, “I’m off.” She left.", "third_person"), ("Lin’s key was gone when I came in.", "first_person")],
)
def test_english_narration_is_told_from_speech(story, expected):
    assert perspective_of(story, "en") == expected


@pytest.mark.parametrize(
    ("story", "language", "narrated"),
    [
        ("我馆谢绝携带液体入内。高静拦住了他。", "zh", False),
        ("柜员念道，我行不收手续费，我方也不担责。", "zh", False),
        ("门上贴着：我们今天休息。林晓转身走了。", "zh", False),
        ("她的短信写道：我到楼下了。", "zh", False),
        ("两人你来我往，众人你看看我，我看看你。", "zh", False),
        ("The sign read: We are closed. Lin left.", "en", False),
        ("纸条上只有一行字：我先走了。", "zh", False),
        ("他心想，我可不能迟到。", "zh", False),
        ("公告称，我处周五停水。", "zh", False),
        ("Lin said, 'I'm late,' and left.", "en", False),
        ("Lin texted: I will be late.", "en", False),
        ("Lin took the I-95 to a talk on World War I.", "en", False),
        ("Tom's bag was on my desk, and Lin's wasn't.", "en", True),
        ("The boys' coach told me about the girls' team.", "en", True),
        ("8:30我到了。", "zh", True),
        ("门上贴着：今天休息。我转身走了。", "zh", True),
        ("他说：“走吧。”我没动。", "zh", True),
        ("我站在门口。", "zh", True),
        ("我所在的小组输了。", "zh", True),
        ("我校对了稿子。", "zh", True),
        ("The sign read: Closed. We left.", "en", True),
    ],
)
def test_a_notice_a_bodys_our_and_an_idiom_are_no_narrator(story, language, narrated):
    assert (perspective_of(story, language) == "first_person") == narrated


@pytest.mark.parametrize(
    ("option", "rationale", "found"),
    [
        ("六十岁以上都不受限制", "科长以上均须到场。", []),
        ("三楼以上全停了电", "她没问价，也没留电话。以上都说明她无意代销。", []),
        ("以上都不对", "", ["以上都"]),
        ("以上三项均成立", "", ["以上三项均"]),
        ("上述说法皆错", "", ["上述说法皆"]),
        ("抽屉", "所以以上都不对。", ["以上都"]),
        ("A和B都对", "正确答案：B", ["答案：B", "A和B都对"]),
        ("Both A and B", "", ["Both A and B"]),
        ("前两项均成立", "", ["前两项均"]),
        ("小A和小B都对她撒了谎", "她应选B座。", []),
        ("None of the above", "", ["None of the above"]),
    ],
)
def test_all_of_the_above_is_told_from_and_over(option, rationale, found):
    assert references_by_position([option], [rationale]) == found
