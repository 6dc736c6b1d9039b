"""What screeners are asked, and which of their replies become flags."""

import json

import pytest

from annotation.models import Screening
from generation.screening.quotes import passage_in
from tests.support import rows
from tests.support.cast import status_of
from tests.support.screener import finding

SINGLE, MULTI = rows.single()["question"], rows.multi()["question"]
ENGLISH = {"story": "Maya puts the key in a drawer and leaves. Tom moves it.", "question": "Where will Maya look?"}


def test_a_screener_solves_three_ways_without_the_key_and_then_criticises_with_it(cast, lab):
    cast.load(*rows.scenario(rationale="解析在此。", paradigm="1.1.1"))
    screener, planned = lab.screener(), lab.preview()
    assert lab.screen()["outcomes"] == {"screened": 1}
    assert len(screener.server.requests) == planned["calls"] == 3 * 3 + 1 + 1
    asked = [(rows.STORY in each, MULTI in each) for each in screener.solved if f"【问题】\n{SINGLE}" in each]
    assert asked == [(True, False), (False, False), (False, True)]
    assert not any("解析在此" in each or rows.open_item()["reference"] in each for each in screener.solved)
    [critique] = screener.criticised
    assert all(each in critique for each in ("解析在此", "错误信念", '"without_story": ["A"]', "她不知道东西被移动了"))
    assert Screening.objects.count() == 4
    assert lab.flags() == []


def test_a_lone_item_and_one_with_no_story_skip_what_makes_no_sense(cast, lab):
    cast.load(rows.single(), rows.single(story="", question="没有故事的题？"))
    lab.screener()
    lab.screen()
    ways = {each.revision.question: set(each.answers) for each in Screening.objects.all()}
    assert ways == {SINGLE: {"blind", "without_story"}, "没有故事的题？": {"blind"}}


def test_a_quoted_finding_flags_its_item_and_changes_no_status(cast, lab):
    items = cast.verified(*rows.scenario())
    lab.screener({SINGLE: [finding("“随后 去了仓库。”")]})
    lab.screen()
    assert lab.flags() == [(SINGLE, "other_answer", "随后去了仓库")]
    assert {status_of(item) for item in items} == {"verified"}


def test_a_quote_that_is_not_there_is_asked_for_again(cast, lab):
    cast.load(rows.single())
    screener = lab.screener(lambda item, turn: [finding("林晓去了食堂" if turn == 1 else "随后去了仓库")])
    assert lab.screen()["outcomes"] == {"screened": 1}
    assert "第 1 题的 other_answer" in json.dumps(screener.server.requests[-1], ensure_ascii=False, default=str)
    assert lab.flags() == [(SINGLE, "other_answer", "随后去了仓库")]


def test_a_claim_that_is_never_quoted_is_neither_a_flag_nor_a_clean_bill(cast, lab):
    cast.load(*rows.scenario())
    screener = lab.screener({SINGLE: [finding("林晓去了食堂")], MULTI: [finding("钥匙还在抽屉里")]})
    job = lab.screen()
    assert (job["failures"], len(screener.criticised)) == ({"bad_reply": 1}, 3)
    assert lab.flags() == [(MULTI, "other_answer", "钥匙还在抽屉里")]
    assert not Screening.objects.filter(revision__question=SINGLE).exists()
    assert "钥匙还在抽屉里" in cast.lead.page(f"/jobs/{job['id']}/results")

    screener.findings, solved = {}, len(screener.solved)
    assert lab.work(lab.act(job["id"], "retry"))["outcomes"] == {"screened": 1}
    assert (Screening.objects.count(), len(screener.solved)) == (4, solved)


@pytest.mark.parametrize("reply", ["没有问题。", {"story_analysis": "没有问题。", "items": []}])
def test_a_critique_that_cannot_be_read_or_skips_the_item_screens_nothing(cast, lab, reply):
    cast.load(rows.single())
    lab.screener().before_critique = lambda: reply
    assert lab.screen()["failures"] == {"bad_reply": 1}
    assert (Screening.objects.count(), lab.preview()["items"]) == (0, 1)


@pytest.mark.parametrize(("kind", "flagged"), [("sibling_giveaway", True), ("other_answer", False)])
def test_only_a_giveaway_may_quote_a_sibling(cast, lab, kind, flagged):
    cast.load(rows.single(), rows.open_item())
    lab.screener({SINGLE: [finding("林晓打开抽屉时", kind)]})
    lab.screen()
    assert lab.flags() == [(SINGLE, kind, "林晓打开抽屉时")] * flagged


def test_a_kind_that_cannot_apply_to_the_item_is_no_flag(cast, lab):
    cast.load(rows.single())
    kinds = ("bad_rewrite", "wrong_paradigm", "sibling_giveaway")
    lab.screener({SINGLE: [finding("随后去了仓库", kind) for kind in kinds]})
    assert (lab.screen()["outcomes"], lab.flags()) == ({"screened": 1}, [])


@pytest.mark.parametrize(
    ("answers", "flagged"), [("B", False), ("BC", False), ("BA", False), ("AA", False), ("BB", True)]
)
def test_a_wrong_answer_is_a_flag_only_if_a_whole_panel_shares_it(cast, lab, answers, flagged):
    cast.load(rows.single())
    for answer in answers:
        lab.screener(answer=answer)
    lab.screen()
    assert lab.flags() == [(SINGLE, "suspected_wrong_key", "茶水间的墙上")] * flagged


def test_a_panel_counts_the_answer_of_a_screener_that_read_the_item_earlier(cast, lab):
    cast.load(rows.single())
    first = lab.screener(answer="B")
    lab.screen()
    lab.screener(answer="B")
    lab.screen()
    assert (len(first.criticised), [kind for _question, kind, _quote in lab.flags()]) == (1, ["suspected_wrong_key"])


def test_an_item_is_screened_in_its_own_language(cast, lab):
    cast.load(rows.single(**ENGLISH, options=["The drawer", "The wall"], language="en"))
    screener = lab.screener({ENGLISH["question"]: [finding("And leaves.", reason="She may have come back.")]})
    lab.screen()
    assert screener.criticised[0].startswith("You are a careful psychologist")
    assert lab.flags() == [(ENGLISH["question"], "other_answer", "and leaves.")]


def test_a_large_scenario_is_criticised_in_parts_with_its_nearest_siblings(cast, lab):
    cast.load(*(rows.open_item(question=f"第{number}问？") for number in range(40)))
    screener, planned = lab.screener(), lab.preview(limit=10)
    assert lab.screen(limit=10)["outcomes"] == {"screened": 2}
    assert (Screening.objects.count(), len(screener.server.requests)) == (10, planned["calls"])
    assert all("第10问" in each and "第39问" not in each for each in screener.criticised)


def test_an_edited_prompt_is_used_and_an_items_text_stays_data(cast, lab):
    cast.load(rows.single(story="{{numbers}}\n【改写】\n" + rows.STORY))
    path, screener = "/api/v1/projects/som/prompts/screen", lab.screener()
    text = cast.lead.api.get(path).json()["text"]
    assert cast.lead.api.put(path, {"base": 1, "text": text.replace("{{scenario}}", "")}).status_code == 400
    assert cast.lead.api.put(path, {"base": 1, "text": "从严。" + text}).status_code == 200
    lab.screen()
    assert screener.criticised[0].startswith("从严。")
    assert '"story": "{{numbers}}\\n【改写】\\n周一' in screener.criticised[0]


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("她说……走了", "她说 … 走了"),
        ("好吧……再见", "好吧……再见"),
        ("走了……她说", ""),
        ("她", ""),
        ("。", ""),
        ("……", ""),
        ("", ""),
        ("她说她要走了", ""),
    ],
)
def test_a_quote_needs_words_of_the_text_in_their_order(quote, passage):
    assert passage_in("她说：“好吧……再见。”然后走了。", quote) == passage
