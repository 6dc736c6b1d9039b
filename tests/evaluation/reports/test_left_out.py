import pytest

from tests.support import rows
from tests.support.cast import DISCARD, PASS

CONTESTED = {"verdict": "contested", "note": "各地习俗不同。"}
RELEASE = "projects/som/releases/1.0"


def answering(*letters):
    return lambda body: next(
        f"\\boxed{{{each}}}" for number, each in enumerate(letters) if f"故事{number}。" in str(body)
    )


@pytest.mark.slow
def test_an_item_that_most_models_get_wrong_in_one_way_is_proposed_for_a_dispute(lab, cast):
    items = lab.release(*(rows.single(story=f"故事{number}。") for number in range(3)))
    for name, letters in (("m", "BBA"), ("n", "BCA"), ("o", "ADB")):
        lab.model(name, answering(*letters))
    lab.evaluate("--model", "n"), lab.evaluate("--style", "steps", out="again")
    assert cast.lead.get(f"{RELEASE}/suspects").json()["tables"]["suspects"] == []
    lab.evaluate(model="o", out="third")
    [suspect] = cast.lead.get(f"{RELEASE}/suspects").json()["tables"]["suspects"]
    assert (suspect["id"], suspect["reason"], suspect["case"]) == (items[0].pk, "2 of 3 models answered B.", None)
    assert cast.add("pat", "lead", "reviewer").get(f"{RELEASE}/suspects").status_code == 400
    cast.lead.browser.post("/p/som/disputes", {"item": suspect["id"], "reason": suspect["reason"], "suspect": "true"})
    assert "See its dispute" in cast.lead.page("/p/som/releases/1.0/suspects")
    assert cast.adjudicator.adjudicate()["items"][0]["objections"] == [
        {"source": "suspect", "reason": suspect["reason"]}
    ]


@pytest.mark.slow
def test_reports_and_leaderboards_can_leave_out_the_items_that_errata_affect(lab, cast):
    items = lab.release(*(rows.single(story=f"故事{number}。") for number in range(4)))
    lab.model("m", answering(*"BBBA"))
    run = lab.evaluate()["run"]
    for item, verdict in zip(items, (DISCARD, CONTESTED, PASS), strict=False):
        cast.ann.post("projects/som/disputes", item=item.pk, reason="应该选B。")
        cast.adjudicator.adjudicate(verdict)
    for without, count in (("", 4), ("errata", 2), ("contested", 3)):
        found = cast.lead.get(f"runs/{run}", without=without).json()
        assert (found["report"]["overall"]["accuracy"], found["left_out"]["items"]) == (1 / count, 4 - count)
        assert cast.lead.get(f"runs/{run}/diagnosis", without=without).json()["left_out"] == found["left_out"]
        assert len(cast.lead.get(f"runs/{run}/answers", without=without).json()["results"]) == count
        [board] = cast.lead.get(f"{RELEASE}/leaderboard", without=without).json()["boards"]
        assert (board["items"], board["rows"][0]["overall"]["accuracy"]) == (count, 1 / count)
    page = cast.lead.page(f"/runs/{run}?without=errata")
    assert "leave out 2 of" in page and "answers?without=errata" in page
    assert '<a class="button" href="?csv=report" download>' in page
    assert "故事0" not in cast.lead.page(f"/runs/{run}/answers?without=errata")
    assert "leave out 2 of" in cast.lead.page("/p/som/releases/1.0/leaderboard?without=errata")
    assert cast.lead.get(f"runs/{run}", without="some").status_code == 400
    assert lab.command("run", "export", run, lab.folder / "out")["overall"]["n"] == 4
