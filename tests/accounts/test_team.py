import pytest

from accounts.models import Member
from tests.accounts.helpers import events
from tests.support import rows
from tests.support.cast import status_of


def patch(by, person, **body):
    return by.api.patch(f"/api/v1/projects/som/members/{person.member.pk}", body)


def submit(by, person, **form):
    return by.browser.post(f"/p/som/team/{person.member.pk}", form, follow=True)


def standing(person):
    member = Member.objects.get(pk=person.member.pk)
    return member.roles, member.paused


def test_a_paused_member_is_shut_out_until_resumed(cast):
    cast.load(rows.single())
    seat = cast.ann.take()
    submit(cast.lead, cast.ann, paused="yes")
    assert "You are paused" in cast.ann.page("/p/som", 403)
    assert cast.ann.get(f"assignments/{seat['id']}").status_code == 403
    assert cast.ann.post("projects/som/reviews/next").status_code == 403
    submit(cast.lead, cast.ann, paused="no")
    assert cast.ann.take()["id"] == seat["id"]
    assert events("member.changed") == [("lead", "ann")] * 2


def test_a_pause_frees_an_open_seat_and_keeps_a_finished_review(cast):
    [item] = cast.load(rows.single())
    third = cast.add("cai", "reviewer")
    cast.ann.review()
    cast.ben.take()
    assert third.take() is None
    cast.pause(cast.ann)
    cast.pause(cast.ben)
    third.review()
    assert status_of(item) == "verified"


def test_a_change_of_roles_holds_from_the_next_request(cast):
    cast.ann.page("/p/som/items", 403)
    assert patch(cast.lead, cast.ann, roles=["editor"]).json()["roles"] == ["editor"]
    cast.ann.page("/p/som/items")
    assert cast.ann.post("projects/som/reviews/next").status_code == 403


def test_a_member_keeps_at_least_one_role(cast):
    assert patch(cast.lead, cast.ann, roles=[]).status_code == 400
    assert "Choose at least one" in submit(cast.lead, cast.ann).text
    assert standing(cast.ann) == (["reviewer"], False)


@pytest.mark.parametrize(
    ("body", "form"), [({"paused": True}, {"paused": "yes"}), ({"roles": ["editor"]}, {"roles": ["editor"]})]
)
def test_the_last_active_lead_cannot_be_paused_or_demoted(cast, body, form):
    cast.pause(cast.add("resting", "lead"))
    assert patch(cast.lead, cast.lead, **body).status_code == 409
    assert "needs at least one lead" in submit(cast.lead, cast.lead, **form).text
    assert standing(cast.lead) == (["lead"], False)
    assert events("member.changed") == [("lead", "resting")]


@pytest.mark.parametrize("form", [{"paused": "yes"}, {"roles": ["editor"]}])
def test_a_lead_can_step_down_once_there_is_another(cast, form):
    cast.add("heir", "lead")
    assert submit(cast.lead, cast.lead, **form).status_code == 200
    cast.lead.page("/p/som/team", 403)


def test_only_a_lead_sees_or_changes_the_team(cast):
    for person in (cast.ann, cast.adjudicator, cast.editor):
        assert patch(person, person, roles=["lead"]).status_code == 403
        assert submit(person, person, roles=["lead"]).status_code == 403
        assert person.get("projects/som/members").status_code == 403
        person.page("/p/som/audit", 403)
    assert events("member.changed") == []


def test_a_request_that_changes_nothing_is_not_audited_as_a_change(cast):
    assert patch(cast.lead, cast.ann, roles=["reviewer"], paused=False).status_code == 200
    assert events("member.changed") == []


@pytest.mark.parametrize("number", [0, 10**30])
def test_an_unknown_member_is_not_found(cast, number):
    assert cast.lead.api.patch(f"/api/v1/projects/som/members/{number}", {"paused": True}).status_code == 404
