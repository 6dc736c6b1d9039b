import pytest

from accounts.models import AuditEvent, Invitation, Member, Project
from accounts.projects import review_settings
from tests.accounts.helpers import choose_password, events, link_on
from tests.support import rows

NEW = {"name": "试点", "slug": "pilot", "language": "zh"}
SETTINGS = {"name": "新名字", "require_two_matches": "on", "lease_minutes": 30, "active_hours": 48}


@pytest.fixture
def root(cast):
    return cast.add("root", admin=True)


def test_a_site_admin_creates_a_project_and_leads_it(root):
    assert root.browser.post("/site", {**NEW, "lead": "on"}).url == "/p/pilot"
    assert "1.1.1" in root.page("/p/pilot/taxonomy")
    root.page("/p/pilot/team")
    assert events("project.created")[-1] == ("root", "pilot")


def test_a_site_admin_creates_a_project_for_someone_else_and_stays_outside(root):
    choose_password(link_on(root.browser.post("/site", NEW)), username="wang")
    member = Member.objects.get(project__slug="pilot")
    assert (member.user.username, member.roles) == ("wang", ["lead"])
    root.page("/p/pilot", 404)


@pytest.mark.parametrize("slug", ["som", "Pilot", "a/b", "x" * 51])
def test_a_taken_or_malformed_short_name_is_refused_on_the_form(root, slug):
    reply = root.browser.post("/site", {**NEW, "slug": slug})
    assert (reply.status_code, set(reply.context["form"].errors), Project.objects.count()) == (400, {"slug"}, 1)


def test_nobody_else_creates_a_project_or_appoints_a_lead(cast):
    cast.lead.page("/site", 403)
    assert cast.lead.browser.post("/site", NEW).status_code == 403
    assert cast.ann.browser.post("/site/projects/som/invite-lead").status_code == 403
    assert (Project.objects.count(), Invitation.objects.count()) == (1, 0)


def test_to_an_outsider_a_project_and_its_things_look_just_like_what_is_absent(cast, root):
    [item] = cast.load(rows.single())
    seat = cast.ann.take()
    present = ["projects/som/items", "projects/som/members", f"items/{item.pk}", f"assignments/{seat['id']}"]
    absent = ["projects/none/items", "items/it_none", "assignments/as_none"]
    for person in (cast.outsider, root):
        replies = [person.get(path) for path in present + absent]
        assert {(reply.status_code, reply.text) for reply in replies} == {(404, replies[-1].text)}
        for path in ("/p/som", "/p/som/team", "/p/som/settings", f"/items/{item.pk}", f"/assignments/{seat['id']}"):
            person.page(path, 404)
    assert [each["slug"] for each in cast.outsider.get("projects").json()["results"]] == ["other"]


def test_a_lead_cannot_reach_another_projects_rows_through_their_own(cast):
    [item] = cast.load(rows.single())
    cast.lead.post("projects/som/invitations", roles=["reviewer"])
    browser, ann = cast.outsider.browser, cast.ann.member.pk
    replies = [
        browser.post(f"/p/other/team/{ann}", {"paused": "yes"}),
        cast.outsider.api.patch(f"/api/v1/projects/other/members/{ann}", {"paused": True}),
        browser.post(f"/p/other/invitations/{Invitation.objects.get().pk}/revoke"),
        browser.get("/p/other/items/new", {"scenario": item.scenario_id}),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert cast.outsider.get("projects/other/items", q=item.pk).json()["results"] == []
    assert "<b>ann</b>" in cast.lead.page("/p/som/audit")
    assert "<b>ann</b>" not in cast.outsider.page("/p/other/audit")


def test_a_lead_changes_the_settings_and_only_what_changed_is_audited(cast):
    for _twice in range(2):
        assert cast.lead.browser.post("/p/som/settings", SETTINGS).status_code == 302
    changed = {"require_two_matches": True, "allow_exposed": False, "lease_minutes": 30}
    assert review_settings(Project.objects.get()) == {**changed, "adjudicate_flagged": False, "active_hours": 48}
    assert AuditEvent.objects.get(action="project.settings").detail == {**changed, "name": "新名字"}


@pytest.mark.parametrize("bad", [{"lease_minutes": 0}, {"active_hours": 10**12}, {"name": " "}])
def test_a_bad_setting_is_named_and_nothing_is_saved(cast, bad):
    reply = cast.lead.browser.post("/p/som/settings", SETTINGS | bad)
    assert (reply.status_code, set(reply.context["form"].errors)) == (400, set(bad))
    assert not Project.objects.get().require_two_matches


def test_only_a_lead_changes_the_settings(cast):
    assert cast.editor.browser.post("/p/som/settings", SETTINGS).status_code == 403
    assert events("project.settings") == []
