from annotation.models import Item
from review.models import Outcome
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import PASS, REVISE, status_of


def calibrate(cast, *items, by=None):
    scenarios = [item.scenario_id for item in items]
    return (by or cast.lead).post("projects/som/calibrations", name="第一周", scenarios=scenarios)


def test_everyone_takes_a_calibration_first_and_it_verifies_nothing(cast):
    [waiting, picked] = cast.load(rows.single(story="先来的故事。"), rows.single())
    assert calibrate(cast, picked).json()["held"] == 1
    funnel = cast.funnel()
    for person, queue in ((cast.ann, "reviews"), (cast.ben, "reviews"), (cast.adjudicator, "adjudications")):
        done = person.review({"verdict": "pass"}, queue=queue)
        assert (done["purpose"], done["items"][0]["id"]) == ("calibration", picked.pk)
    assert (status_of(picked), cast.funnel(), Outcome.objects.count()) == ("in_review", funnel, 0)
    assert cast.ann.review()["items"][0]["id"] == waiting.pk
    assert cast.ann.take() is None
    [listed] = cast.lead.get("projects/som/calibrations").json()["results"]
    assert (listed["people_finished"], listed["people"]) == (3, 3)


def test_the_debrief_shows_a_scenario_only_to_those_who_have_finished_it(cast):
    items = cast.verified(
        rows.single(rationale="第一条理由"), rows.single(story="另一个故事。", rationale="第二条理由")
    )
    carol, dan = cast.add("carol", "reviewer"), cast.add("dan", "reviewer")
    path = f"projects/som/calibrations/{calibrate(cast, *items).json()['id']}"
    page = path.replace("projects/", "/p/")
    cast.lead.api.patch(f"/api/v1/{path}", {"conclusions": "第二题选A"})
    carol.review(REVISE | {"note": "卡罗的意见"}, right=False)
    seat = dan.solve(dan.take())
    assert dan.get(path).json()["scenarios"] == [] and "卡罗的意见" not in dan.page(page)
    dan.judge(seat, PASS)

    shown = dan.get(path).json()
    [[item]] = [each["items"] for each in shown["scenarios"]]
    assert (item["chosen"], item["matched"], item["split"]) == ({"A": 1, "B": 1, "C": 0, "D": 0}, 1, True)
    assert (shown["hidden_scenarios"], shown["conclusions"]) == (1, None)
    text = dan.page(page)
    assert "卡罗的意见" in text and "第一条理由" in text
    assert not any(hidden in text for hidden in ("carol", "第二条理由", "第二题选A"))
    assert items[1].current_id not in seen_by(dan)
    dan.review()
    assert "第二题选A" in dan.page(page)
    assert "carol" in cast.lead.page(page)
    assert f"{items[0].pk},林晓会先去哪里找钥匙？,2,1,1,1,0" in cast.lead.page(f"{page}?csv=items")


def test_a_lead_who_reviews_is_warned_before_the_debrief_opens(cast):
    [item] = cast.verified(rows.single(rationale="理由在此"))
    pat = cast.add("pat", "lead", "reviewer")
    page = f"/p/som/calibrations/{calibrate(cast, item, by=pat).json()['id']}"
    assert "理由在此" not in pat.page(page) and "Open these keys?" in pat.page(f"{page}?keys")
    assert "理由在此" in pat.browser.post(f"{page}?keys", {"open_key": "1"}, follow=True).text
    assert seen_by(pat) == {item.current_id}


def test_a_closed_calibration_is_offered_no_more_and_only_a_lead_changes_one(cast):
    [item] = cast.verified(rows.single())
    assert calibrate(cast, item, by=cast.ann).status_code == 403
    path = f"/api/v1/projects/som/calibrations/{calibrate(cast, item).json()['id']}"
    assert cast.ann.api.patch(path, {"closed": True}).status_code == 403
    assert cast.ann.browser.post(path.replace("api/v1/projects", "p"), {"closed": "yes"}).status_code == 403
    assert cast.lead.api.patch(path, {"closed": True}).json()["closed"]
    assert cast.ann.take() is None


def test_a_scenario_in_the_middle_of_its_round_or_of_another_project_cannot_be_picked(cast):
    [item] = cast.load(rows.single())
    assert cast.outsider.post("projects/other/calibrations", name="x", scenarios=[item.scenario_id]).status_code == 400
    cast.ann.take()
    assert "middle of its round" in calibrate(cast, item).json()["scenarios"][0]
    assert calibrate(cast).status_code == 400
    assert not Item.objects.get().held


def test_searching_for_scenarios_keeps_those_already_ticked(cast):
    first, second, third = cast.load(*(rows.single(story=story) for story in ("苹果。", "香蕉。", "橘子。")))
    sent = {"scenarios": [first.scenario_id], "name": "甲"}
    text = cast.lead.browser.post("/p/som/calibrations/new", sent | {"search": "1", "q": "香蕉"}).text
    assert f'value="{first.scenario_id}" checked' in text and second.scenario_id in text
    assert third.scenario_id not in text and not cast.project.exercises.exists()
    assert "put on hold" in cast.lead.browser.post("/p/som/calibrations/new", sent, follow=True).text


def test_only_someone_who_can_still_take_a_scenario_is_told_to_finish_it(cast):
    [item] = cast.verified(rows.single())
    path = f"projects/som/calibrations/{calibrate(cast, item).json()['id']}"
    page = path.replace("projects/", "/p/")
    assert "until you have finished them" in cast.ann.page(page)
    assert "Only people who took part" in cast.add("eve", "editor").page(page)
    cast.lead.api.patch(f"/api/v1/{path}", {"closed": True})
    assert "Only people who took part" in cast.ann.page(page)
