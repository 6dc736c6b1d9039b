"""One fixed cast for the tests that run in this process. Its people act through HTTP."""

from datetime import timedelta
from functools import cached_property

from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from accounts import team, tokens, users
from accounts.projects import change_settings
from annotation.importing.files import SourceFile
from annotation.importing.importer import Options, import_files
from annotation.models import Item, ItemRevision
from annotation.projects import create_project
from review.models import Assignment
from tests.support.replay import replayed
from tests.support.rows import jsonl

PASS = {"verdict": "pass", "note": "成立。"}
REVISE = {"verdict": "revise", "problems": ["wrong_key"], "note": "答案有误。"}
DISCARD = {"verdict": "discard", "problems": ["other"], "note": "无法修好。"}


class Person:
    def __init__(self, project, name, *roles, **flags):
        self.project = project
        self.user = users.save_user(users.new_user(name=name, **flags), actor=None)
        self.member = team.add_member(project=project, user=self.user, roles=roles, actor=None) if roles else None

    def __getstate__(self):
        """A copy makes clients of its own."""
        return {name: value for name, value in vars(self).items() if name not in ("api", "browser")}

    @cached_property
    def token(self):
        return tokens.make_token(user=self.user, actor=None)

    @cached_property
    def api(self):
        client = APIClient()
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {self.token}")
        return client

    @cached_property
    def browser(self):
        client = Client()
        client.force_login(self.user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    def get(self, path, **query):
        return self.api.get(f"/api/v1/{path}", query)

    def post(self, path, **body):
        return self.api.post(f"/api/v1/{path}", body)

    def page(self, path, status=200):
        response = self.browser.get(path)
        assert response.status_code == status
        return response.text

    def take(self, queue="reviews"):
        """The assignment, or None."""
        response = self.post(f"projects/{self.project.slug}/{queue}/next")
        assert response.status_code in (200, 204), response.text
        return response.json() if response.status_code == 200 else None

    def step(self, seat, stage, **body):
        response = self.post(f"assignments/{seat['id']}/{stage}", **body)
        assert response.status_code == 200, response.text
        return response.json()

    def check(self, seat, *, coherent=True):
        return self.step(seat, "scenario-check", coherent=coherent, boundaries_clear=True, note="")

    def solve(self, seat, *, right=True, coherent=True):
        if seat["stage"] == "scenario":
            seat = self.check(seat, coherent=coherent)
        if seat.get("episode"):
            return self.play(seat, right=right)
        return self.step(seat, "answers", answers=answers_for(seat, right=right))

    def play(self, seat, turns=None, *, right=True):
        """Answers that many more turns of an episode, or all."""
        answers = answers_for(seat, right=right)
        for item_id in list(answers)[len(seat["items"]) - 1 :][:turns]:
            seat = self.step(seat, "turns", item=item_id, answer=answers[item_id])
        return seat

    def judge(self, seat, verdict=PASS, *, right=True):
        return self.step(seat, "verdicts", verdicts=verdicts_for(seat, verdict, right=right))

    def review(self, verdict=PASS, *, right=True, coherent=True, queue="reviews"):
        """A whole round. `verdict` may be a function of the item."""
        seat = self.take(queue)
        assert seat, f"nothing is offered to {self.user.username}"
        return self.judge(self.solve(seat, right=right, coherent=coherent), verdict, right=right)

    def adjudicate(self, verdict=PASS, **how):
        return self.review(verdict, queue="adjudications", **how)

    def edit(self, item, **fields):
        base = Item.objects.get(pk=item.pk).current.number
        return self.post(f"items/{item.pk}/revisions", **{"base": base, "note": "修改。", **fields})


def answers_for(seat, *, right=True):
    revisions = ItemRevision.objects.filter(pk__in=Assignment.objects.get(pk=seat["id"]).shown_ids).order_by("turn")
    wrong = lambda key: ["B"] if key != ["B"] else ["A"]  # noqa: E731
    return {
        each.item_id: "我的回答" if each.type == "open" else each.answer if right else wrong(each.answer)
        for each in revisions
    }


def verdicts_for(seat, verdict=PASS, *, right=True):
    return {
        item["id"]: (verdict(item) if callable(verdict) else verdict)
        | ({"matched": right} if item["type"] == "open" else {})
        for item in seat["items"]
    }


class Cast:
    """A lead, the reviewers Ann and Ben, an adjudicator, an editor, and an outsider who leads another project."""

    @replayed
    def __init__(self):
        self.project = create_project(slug="som", actor=None)
        self.lead = self.add("lead", "lead")
        self.ann = self.add("ann", "reviewer")
        self.ben = self.add("ben", "reviewer")
        self.adjudicator = self.add("adjudicator", "adjudicator")
        self.editor = self.add("editor", "editor")

    @cached_property
    def outsider(self):
        return Person(create_project(slug="other", actor=None), "outsider", "lead", "reviewer", "adjudicator", "editor")

    def add(self, name, *roles, **flags):
        return Person(self.project, name, *roles, **flags)

    def import_bytes(self, data, *, by=None, **options):
        sources = [SourceFile("items.jsonl", data)]
        return import_files(project=self.project, actor=by and by.user, sources=sources, options=Options(**options))

    def load(self, *rows, **options):
        """Imports the rows, and returns the new items."""
        before = self.project.items.count()
        report = self.import_bytes(jsonl(rows), **options)
        assert not report.problems
        return list(self.project.items.order_by("position")[before:])

    def verified(self, *rows, **options):
        items = self.load(*rows, **options)
        for person in (self.ann, self.ben):
            while seat := person.take():
                person.judge(person.solve(seat))
        assert {status_of(item) for item in items} == {"verified"}
        return items

    @replayed
    def released(self, *rows, version="1.0", **options):
        """Verifies the rows and freezes a release, for a test that starts from one. Returns the items."""
        items = self.verified(*rows)
        response = self.lead.post("projects/som/releases", version=version, **options)
        assert response.status_code == 201, response.text
        return items

    def set(self, **settings):
        change_settings(project=self.project, actor=None, **settings)

    def pause(self, person, paused=True):
        team.change_member(project=self.project, member_id=person.member.pk, actor=self.lead.user, paused=paused)

    def expire(self, seat):
        idle_since = timezone.now() - timedelta(minutes=self.project.lease_minutes + 1)
        Assignment.objects.filter(pk=seat["id"]).update(touched_at=idle_since)

    def funnel(self):
        return self.lead.get("projects/som/status").json()


def status_of(item):
    return Item.objects.get(pk=item.pk).status
