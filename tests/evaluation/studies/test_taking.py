import json
import re
from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import IntegrityError, transaction
from django.test import Client
from django.utils import timezone

from accounts.models import AuditEvent
from evaluation.models import Participant, Sheet, Study, StudyLink
from tests.evaluation.studies.conftest import NORTH, SOUTH, Opened, singles
from tests.support import rows


def story(sheet):
    return sheet["scenario"]["story"]


@pytest.mark.slow
def test_a_sample_is_seeded_stratified_and_leaves_open_items_out(lab):
    lab.release(*singles(8, ("1.1.1", "1.1.1", "1.1.1", "2.1.1")), rows.open_item(story="故事0。"))
    samples = [Opened(lab.cast, sample=4, seed=seed).items for seed in (1, 1, 2, 3, 4)]
    assert samples[0] == samples[1] and any(each != samples[0] for each in samples)
    assert all(Counter(item["paradigm"] for item in each) == {"1.1.1": 3, "2.1.1": 1} for each in samples)
    first = lab.cast.lead.get("projects/som/studies", limit=3).json()
    assert len(first["results"]) + len(lab.cast.lead.api.get(first["next"]).json()["results"]) == 5


def test_a_design_that_cant_work_is_refused_and_one_that_opened_cant_change(study, cast):
    usual = {"version": "1.0", "name": "甲", "consent": "乙", "populations": ["丙"], "scenarios_each": 2}
    faults = {"version": "9", "sample": 5, "scenarios_each": 5, "attention_checks": 3, "failures_allowed": 1}
    for name, value in (faults | {"populations": ["丙", " 丙"], "consent": " ", "target": 0}).items():
        response = cast.lead.post("projects/som/studies", **usual | {name: value})
        assert (response.status_code, list(response.json())) == (400, [name])
    assert cast.ann.post("projects/som/studies", **usual).status_code == 403
    assert cast.outsider.get(f"studies/{study.id}/report").status_code == 404
    with pytest.raises(IntegrityError, match="never changes"), transaction.atomic():
        Study.objects.update(design={"least_seconds": 9})


def test_a_link_stops_at_its_cap_its_date_or_the_leads_word_and_those_inside_go_on(study, cast):
    link = study.new_link(cap=2)
    assert link.rpartition("/")[2] not in str(list(StudyLink.objects.values()))
    assert study.knock(link=link, consent=False).status_code == study.knock("火星", link).status_code == 400
    first, again = (study.knock(link=link, attempt="x" * 20).json() for _tap in "12")
    assert first == again
    assert [study.knock(link=link).status_code for _each in "12"] == [201, 409]
    StudyLink.objects.filter(cap=100).update(expires_at=timezone.now())
    assert study.knock().json() == {"detail": "This link has expired."}
    third = study.new_link()
    cast.lead.api.delete(f"/api/v1/studies/{study.id}/links/{StudyLink.objects.latest('pk').pk}")
    assert study.knock(link=third).status_code == 409
    second = study.send(first["secret"], first).json()
    cast.lead.post(f"studies/{study.id}/close")
    assert study.send(first["secret"], second).status_code == 409
    assert study.anyone.delete(f"/api/v1/participants/{first['secret']}").status_code == 204


@pytest.mark.slow
def test_nobody_gets_two_scenarios_of_a_family_and_the_least_answered_in_their_population_comes_first(lab):
    parent = rows.single(id="p", story="原作。")
    lab.release(parent, rows.single(story="改写。", parent_id="p", variant="surface"), *singles(2))
    study = Opened(lab.cast)
    for population in (NORTH, SOUTH, NORTH, SOUTH):
        study.finish(population)
    for sheets in (Sheet.objects.filter(participant__population=place) for place in (0, 1)):
        assert len(set(sheets.values_list("scenario"))) >= 3
    study = Opened(lab.cast, scenarios_each=3)
    had = [{story(sheet) for sheet in study.finish()[1][:-1]} for _person in range(4)]
    assert Counter(each for stories in had for each in stories) == {
        "原作。": 2,
        "改写。": 2,
        "故事0。": 4,
        "故事1。": 4,
    }


def test_each_population_is_dealt_on_its_own_and_a_place_left_by_someone_who_went_away_is_dealt_again(study):
    firsts = [[story(study.join(population)) for population in (NORTH, SOUTH)] for _round in range(4)]
    assert [len(set(side)) for side in zip(*firsts, strict=True)] == [4, 4]
    gone = Sheet.objects.filter(participant__population=0).first()
    Sheet.objects.filter(pk=gone.pk).update(shown_at=timezone.now() - timedelta(hours=2))
    study.join(NORTH)
    assert Sheet.objects.filter(participant__population=0, scenario=gone.scenario).count() == 2


def test_a_participant_is_told_the_same_whether_they_are_right_or_wrong_and_reaches_nothing_else(lab):
    items = lab.release(*rows.scenario(rationale="理由在此", paradigm="1.1.1"))
    study = Opened(lab.cast, scenarios_each=1, attention_checks=1)
    (secret, told), (_other, told_otherwise) = (study.finish(choose=lambda item, a=a: [a]) for a in "AB")
    for shown in (*told, *told_otherwise):
        shown.pop("secret", None), shown.pop("code", None)
    assert told == told_otherwise
    assert {name for item in told[0]["items"] for name in item} == {"id", "type", "question", "options"}
    page = Client().get(f"/participants/{study.join()['secret']}").text
    assert told[0]["items"][0]["question"] in page
    assert not [hint for hint in ("理由在此", "1.1.1", *(item.pk for item in items)) if hint in page + str(told)]
    bearer = {"Authorization": f"Bearer {secret}"}
    assert Client().get(f"/api/v1/studies/{study.id}/items", headers=bearer).status_code == 401


def test_a_sheet_is_stored_once_and_cant_be_changed(study):
    first = study.join()
    secret = first["secret"]
    assert study.send(secret, first, lambda item: ["A", "B"]).json() == {
        "answers": {"1": ["Choose exactly one option."]}
    }
    assert study.send(secret, first | {"number": 2}).status_code == 409
    second = study.send(secret, first).json()
    assert study.send(secret, first).json() == second == study.anyone.get(f"/api/v1/participants/{secret}").json()
    assert study.send(secret, first, lambda item: ["B"]).status_code == 409
    code = study.send(secret, second).json()["code"]
    assert study.lead.get(f"studies/{study.id}", csv="codes").text.split()[1:] == [f"{code},0"]


@pytest.mark.slow
def test_the_pages_keep_a_draft_and_a_refused_form_and_store_nothing_about_the_person(study):
    phone, events = Client(REMOTE_ADDR="203.0.113.9", HTTP_USER_AGENT="Phone/7"), AuditEvent.objects.count()
    own = phone.post(study.link, {"population": NORTH, "consent": "on"})["Location"]
    assert own in phone.get(study.link).text
    for changes, status in (
        ({"answer-1": {"values": ["B", "我叫张三"]}}, 200),
        ({"name": {"values": []}}, 400),
        (7, 400),
    ):
        assert phone.post(f"{own}/draft", {"stage": 1, "changes": json.dumps(changes)}).status_code == status
    assert re.findall(r'value="(\w+)" checked', Client().get(own).text) == ["B"]
    refused = phone.post(own, {"number": 1, "answer-1": "C"})
    assert (refused.status_code, re.findall(r'value="(\w+)" checked', refused.text)) == (400, ["C"])
    stored = str([*Participant.objects.values(), *Sheet.objects.values()])
    assert not [each for each in ("203.0", "Phone", "张三", own.rpartition("/")[2]) if each in stored]
    assert phone.post(own, {"number": 1, "answer-1": "C", "confidence-1": "60"}).status_code == 302
    assert Sheet.objects.get(number=1).shown_at is None
    assert (Session.objects.count(), AuditEvent.objects.count()) == (0, events)


@pytest.mark.slow
def test_withdrawing_erases_every_answer_and_the_figures_forget_them(study, cast):
    people = [study.finish() for _person in range(12)]
    assert study.tables()["populations"][0]["participants"] == 12
    assert Client().post(f"/participants/{people[0][0]}/withdraw").status_code == 200
    assert cast.lead.post(f"studies/{study.id}/erasures", code=people[1][1][-1]["code"].lower()).status_code == 204
    assert cast.lead.post(f"studies/{study.id}/erasures", code="NOBODY").status_code == 400
    assert (Participant.objects.count(), Sheet.objects.count()) == (10, 20)
    assert study.anyone.get(f"/api/v1/participants/{people[0][0]}").status_code == 404
    assert study.fates() == {"withdrawn": 2}
    assert study.tables()["populations"][0]["answers"] <= 20


@pytest.mark.slow
def test_the_rules_exclude_the_inattentive_the_hasty_and_the_unfinished_and_never_the_wrong(study, cast):
    study = Opened(cast, attention_checks=1, least_seconds=30)

    def take_part(*, attentive=True, seconds=40, sheets=2):
        sheet = first = study.join()

        def choose(item):
            asked = re.search("请选择“(.+)”", item["question"])
            return ["ABCD"[item["options"].index(asked[1]) - (not attentive)]] if asked else ["B"]

        for _each in range(sheets):
            Sheet.objects.exclude(shown_at=None).update(shown_at=timezone.now() - timedelta(seconds=seconds))
            sheet = study.send(first["secret"], sheet, choose).json()
        return sheet

    assert take_part(attentive=False)["code"] and take_part(seconds=5)["code"]
    for _person in range(10):
        take_part()
    take_part(sheets=1)
    assert study.fates() == {"failed_checks": 1, "too_fast": 1, "unfinished": 1}
    [row] = study.tables()["populations"]
    assert (row["participants"], row["accuracy"], row["items"]) == (10, 0, 4)


def test_a_lead_opens_and_runs_a_study_from_the_pages(study, cast):
    lead, form = cast.lead.browser, {"version": "1.0", "name": "甲", "consent": "乙", "populations": "北\r\n\r\n南"}
    form |= {"seed": 0, "target": 5, "attention_checks": 0, "failures_allowed": 0, "least_seconds": 0}
    refused = lead.post("/p/som/studies/new", form | {"scenarios_each": 9})
    assert refused.status_code == 400 and "乙" in refused.text
    page = lead.post("/p/som/studies/new", form | {"scenarios_each": 2})["Location"]
    assert page in cast.lead.page("/p/som/studies")
    link = re.search(r"//testserver(/join-study/\w+)", lead.post(page, {"action": "link", "cap": 3, "days": 1}).text)[1]
    assert link not in cast.lead.page(page) and study.knock("南", link).status_code == 201
    progress = cast.lead.get(page.lstrip("/")).json()["tables"]["progress"]
    assert [row["participants_needed"] for row in progress] == [10, None]
    assert lead.post(page, {"action": "close"}).status_code == 400
    lead.post(page, {"action": "close", "sure": "on"})
    assert Client().post(link, {"population": "南", "consent": "on"}).status_code == 409
