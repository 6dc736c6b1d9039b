"""Screeners as a step of a construction job."""

from collections import Counter

import pytest

from annotation.models import Flag, Screening
from gateway.models import Endpoint
from generation.hardening import working
from jobs.models import Job
from jobs.runner import work_here
from tests.generation.test_hardening import Probe, variants
from tests.support import rows, writer
from tests.support.cast import REVISE
from tests.support.model_server import Fault
from tests.support.screener import Screener, finding

CELL = {"paradigm": ["1.1.1"], "perspective": "third_person", "length": "short"}
QUOTE = "把钥匙放进抽屉"


def defects(item, _turn):
    """A question with 坏 has a defect, and one with 坏坏 two."""
    return [finding(QUOTE, kind) for kind in ("other_answer", "knowledge_leak")[: item["question"].count("坏")]]


def asking(*questions):
    """A writer whose replies differ only in the first question. 0 fails a check; a Fault is sent as it is."""
    left = list(questions)

    def reply(body):
        question = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(question, Fault):
            return question
        written = writer.scenario(body | {"seed": 0})
        written["items"][0] |= {"evidence": ["没有这句"]} if question == 0 else {"question": question}
        return written

    return reply


@pytest.fixture
def generate(model, run):
    def start(*questions, screener=None):
        start.writer, start.screener = model(asking(*questions)), model(screener or Screener(defects), "critic")
        results = run("generations", screener=["critic"], **CELL)
        return results[0] if results else None

    return start


def test_a_sound_scenario_goes_to_review_with_its_screenings(generate, bank):
    assert generate("好题？")["outcome"] == "accepted"
    assert {(each["status"], len(each["flags"])) for each in bank()} == {("in_review", 0)}
    assert (Screening.objects.count(), len(generate.writer.requests)) == (6, 1)


def test_a_finding_goes_back_to_the_writer_and_only_what_changed_is_solved_again(cast, generate, bank):
    screener = Screener(defects)
    assert generate("坏题？", "好题？", screener=screener)["outcome"] == "accepted"
    request = generate.writer.requests[1]["messages"][-1]["content"]
    assert all(told in request for told in (QUOTE, "另一个选项也成立。", "坏题？", "难度必须保持"))
    assert (bank(type="single")[0]["question"], Flag.objects.count(), Screening.objects.count()) == ("好题？", 0, 6)
    assert len(screener.solved) == len(set(screener.solved))
    page = cast.lead.page(f"/jobs/{Job.objects.get().pk}/results")
    assert "另一个选项也成立。" in page and "didn’t mend" not in page


def test_a_wrong_judgment_key_may_be_corrected_though_the_keys_were_dealt(model, run, bank):
    def reply(body):
        written = writer.scenario(body | {"seed": 0})
        if len(body["messages"]) > 1:
            for option in (option for item in written["items"][2:5] for option in item["options"]):
                option.update(correct=option["text"] == "是")
        return written

    server = model(reply)
    model(Screener(lambda item, turn: [finding(QUOTE, "wrong_key")] if turn == 1 else []), "critic")
    [unit] = run("generations", screener=["critic"], **CELL)
    assert (unit["outcome"], len(server.requests)) == ("accepted", 2)
    assert [each["answer"] for each in bank(type="judgment")] == [["A"]] * 3


@pytest.mark.slow
def test_a_job_that_stopped_with_a_reply_in_hand_says_so_until_it_is_resumed(cast, generate, bank):
    assert generate("坏题？", Fault.no_credit(), "好题？") is None
    job = Job.objects.get(state="paused")
    cast.lead.post(f"jobs/{job.pk}/cancel")
    assert "already have replies: 1." in cast.lead.page(f"/jobs/{job.pk}")
    cast.lead.post(f"jobs/{job.pk}/resume")
    work_here(Job.objects.get())
    assert (len(bank(status="in_review")), cast.lead.get(f"jobs/{job.pk}").json()["notes"]) == (6, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("replies", "kept", "asked"),
    [
        (["坏甲？", "坏乙？", "坏丙？", "好题？"], "坏甲？", 3),
        (["坏坏甲？", "坏乙？", "坏坏丙？"], "坏乙？", 3),
        (["坏甲？"], "坏甲？", 2),
        (["坏甲？", 0], "坏甲？", 3),
        (["坏甲？", Fault.reply("不是 JSON")], "坏甲？", 4),
        (["坏甲？", Fault.bad_request()], "坏甲？", 2),
        ([0, 0, "坏坏甲？", 0, "坏乙？"], "坏乙？", 5),
    ],
)
def test_the_best_reply_that_passed_the_checks_is_kept_as_a_flagged_draft(cast, generate, bank, replies, kept, asked):
    unit = generate(*replies)
    [flagged] = bank(flag="any")
    assert (unit["outcome"], flagged["question"], len(generate.writer.requests)) == ("flagged", kept, asked)
    assert Counter(each["status"] for each in bank()) == {"draft": 6}
    assert [each["question"] for each in unit["candidates"][0]["notes"]["findings"]] == [kept]
    assert "另一个选项也成立。" in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results")


def test_a_scenario_with_no_verdict_is_kept_as_a_draft_and_not_called_sound(generate, bank):
    unit = generate("好题？", screener=lambda body: Fault.bad_request())
    assert (unit["outcome"], unit["candidates"][0]["notes"]["no_verdict"]) == ("unscreened", ["critic"])
    assert (len(bank(status="draft")), Screening.objects.count()) == (6, 0)


def test_a_correction_that_got_no_verdict_doesnt_pass_for_mended(generate, bank):
    screener = Screener(defects)
    screener.before_critique = lambda: len(screener.criticised) > 1 and Fault.bad_request()
    assert generate("坏题？", "好题？", screener=screener)["outcome"] == "flagged"
    assert bank(flag="any")[0]["question"] == "坏题？"


@pytest.mark.slow
def test_a_job_paused_by_its_screener_goes_on_with_no_answered_call_repeated(cast, generate, bank):
    screener = Screener(defects)
    screener.before_critique = lambda: len(screener.criticised) == 2 and Fault.no_credit()
    assert generate("坏题？", "好题？", screener=screener) is None
    job, solved = Job.objects.get(state="paused"), len(screener.solved)
    cast.lead.post(f"jobs/{job.pk}/resume")
    work_here(Job.objects.get())
    assert (len(generate.writer.requests), len(screener.solved), len(screener.criticised)) == (2, solved, 3)
    assert bank(type="single", status="in_review")[0]["question"] == "好题？"


@pytest.mark.slow
def test_screeners_that_all_miss_an_item_send_nothing_back_and_hold_nothing_up(model, run, bank):
    server = model(asking("难题？"))
    for name in ("one", "two"):
        model(Screener(answer="A"), name)
    [unit] = run("generations", screener=["one", "two"], **CELL)
    assert (unit["outcome"], len(server.requests), len(bank(status="in_review"))) == ("accepted", 1, 6)
    assert set(Flag.objects.values_list("kind", flat=True)) == {"suspected_wrong_key"}


def test_a_rewrites_screener_is_told_its_claim(cast, model, run, bank):
    cast.load(rows.single(story=writer.OPENING, options=["对的地方", "旧的甲处", "旧的乙处", "旧的丙处"]))
    item = writer.single(rows.single()["question"]) | {"source": 1, "key": "kept"}
    model(lambda body: writer.echo(body) | {"change": "换了三个干扰项。", "items": [item]})
    screener = Screener(lambda item, turn: [finding("错的甲处", "bad_rewrite")])
    model(screener, "critic")
    [unit] = run("rewrites", kind=["distractor"], screener=["critic"])
    assert (unit["outcome"], bank(flag="bad_rewrite")[0]["status"]) == ("flagged", "draft")
    assert "换了三个干扰项。" in screener.criticised[0] and "旧的甲处" in screener.criticised[0]


def test_a_draft_repair_shows_its_findings(cast, model, run):
    [item] = cast.load(rows.single(story=writer.OPENING))
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    model(lambda body: {"story": writer.OPENING, "knowledge": [], "item": writer.single("坏题？"), "note": "改了。"})
    model(Screener(defects), "critic")
    [unit] = run(f"items/{item.pk}/draft-repairs", screener=["critic"])
    assert (unit["outcome"], unit["candidates"][0]["notes"]["findings"][0]["quote"]) == ("drafted", QUOTE)
    assert "另一个选项也成立。" in cast.lead.page(f"/jobs/{Job.objects.get(kind='repair').pk}/results")
    assert not Flag.objects.exists()


def test_the_writer_and_the_screener_of_a_repair_are_told_that_it_is_a_control(cast, model, run):
    [parent] = cast.load(rows.single())
    [item] = cast.load(rows.single(story=writer.OPENING, variant="control", parent_id=parent.pk, evidence=["没有这句"]))
    server = model(lambda body: {"story": writer.OPENING, "knowledge": [], "item": writer.single(), "note": "改了。"})
    model(screener := Screener(), "critic")
    run(f"items/{item.pk}/draft-repairs", screener=["critic"])
    assert "这是一个对照情境" in server.requests[0]["messages"][0]["content"]
    assert '{"kind":"control"' in screener.criticised[0].replace(" ", "")


@pytest.fixture
def harden(cast, model, run):
    def start(parent, first, *corrections, **more):
        options = [option["text"] for option in writer.single()["options"]]
        cast.load(rows.single(story=writer.story("parent", size=100)["story"], question=parent, options=options))
        replies = [variants(*first), *map(variants, corrections)]
        model(lambda body: replies.pop(0) if len(replies) > 1 else replies[0])
        start.screener = Screener(defects)
        model(start.screener, "critic")
        model(Probe(), "probe")
        return run("hardenings", probe=["probe"], **more)[0]

    return start


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "corrections", "outcome", "kept", "screened"),
    [
        (["好甲3", "坏乙2"], [], "hardened", "好甲3", 1),
        (["坏甲3", "好乙2"], ["好丙2"], "hardened", "好丙2", 2),
        (["坏甲3"], ["好丙1"], "flagged", "坏甲3", 1),
        (["坏甲3"], [], "flagged", "坏甲3", 1),
    ],
)
def test_hardening_screens_its_winner_and_takes_a_correction_only_if_it_is_still_harder(
    harden, bank, first, corrections, outcome, kept, screened
):
    unit = harden("母题1", first, *corrections, screener=["critic"])
    [variant] = bank(variant="hardened")
    assert (unit["outcome"], variant["question"], len(harden.screener.criticised)) == (outcome, kept, screened)
    assert variant["status"] == ("draft" if outcome == "flagged" else "in_review")
    assert Screening.objects.get().revision.item_id == variant["id"]


@pytest.mark.parametrize(("parent", "suspect"), [("母题4", "母题4"), ("母题1", "甲题4"), ("母题0", None)])
def test_a_panels_one_wrong_answer_is_flagged_with_its_measurement(harden, bank, parent, suspect):
    harden(parent, ["甲题4"])
    flagged = [
        (each["question"], "错的甲处" in each["flags"][0]["detail"]) for each in bank(flag="suspected_wrong_key")
    ]
    assert flagged == ([(suspect, True)] if suspect else [])


def test_a_variant_that_another_family_took_meanwhile_is_rejected(cast, harden, bank, monkeypatch):
    def admit_after_a_copy(writer_, new, *args, real=working.add_to_bank, **options):
        cast.load(rows.single(story=new.story))
        return real(writer_, new, *args, **options)

    monkeypatch.setattr(working, "add_to_bank", admit_after_a_copy)
    unit = harden("母题1", ["甲题3"])
    assert (unit["outcome"], unit["candidates"][0]["faults"][0]["code"]) == ("rejected", "duplicate")
    assert (bank(variant="hardened"), len(unit["measurements"])) == ([], 1)


def test_a_preview_counts_the_calls_that_the_job_then_makes_and_prices_them(cast, model, run):
    servers = [model(asking("好题？")), model(Screener(), "critic")]

    def preview(**more):
        return cast.lead.post("projects/som/generations", writer="writer", dry_run=True, **CELL, **more).json()

    assert preview(screener=["critic"])["cost"] is None
    assert "critic" in preview(screener=["critic"])["warnings"][-1]
    Endpoint.objects.filter(name="critic").update(model="another")
    Endpoint.objects.update(price_in=2, price_out=2)
    plain, screened = preview(), preview(screener=["critic"])
    assert plain["warnings"] == screened["warnings"]
    assert screened["cost"] == pytest.approx(screened["tokens"] * 2e-6) and screened["cost"] > plain["cost"] > 0
    assert "screener" in cast.lead.post("projects/som/generations", writer="writer", screener=["nobody"]).text
    run("generations", screener=["critic"], **CELL)
    assert [len(each.requests) for each in servers] == [plain["calls"], screened["screening_calls"]]
    assert screened["calls"] == plain["calls"] + screened["screening_calls"]
