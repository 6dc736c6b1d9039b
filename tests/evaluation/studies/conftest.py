import pytest
from rest_framework.test import APIClient

from evaluation.models import Study
from tests.support import rows
from tests.support.participants import COLUMNS, as_csv

NORTH, SOUTH, ABROAD = "北方", "南方", "海外"


class Opened:
    """A study, reached through the API as its lead and its participants would."""

    def __init__(self, cast, **design):
        usual = {"version": "1.0", "name": "基线", "consent": "知情同意。", "populations": [NORTH, SOUTH, ABROAD]}
        response = cast.lead.post(
            "projects/som/studies", **usual | {"scenarios_each": 2, "attention_checks": 0} | design
        )
        assert response.status_code == 201, response.text
        self.lead, self.id, self.anyone = cast.lead, response.json()["id"], APIClient()
        self.items = Study.objects.get(pk=self.id).items
        self.link = self.new_link()

    def new_link(self, **limits):
        return "/join-study/" + self.lead.post(f"studies/{self.id}/links", **limits).json()["url"].rpartition("/")[2]

    def knock(self, population=NORTH, link=None, **more):
        return self.anyone.post(f"/api/v1{link or self.link}", {"population": population, "consent": True, **more})

    def join(self, population=NORTH):
        return self.knock(population).json()

    def send(self, secret, sheet, choose=lambda item: ["A"]):
        answers = {item["id"]: choose(item) for item in sheet["items"]}
        body = {"number": sheet["number"], "answers": answers, "confidence": dict.fromkeys(answers, 80)}
        return self.anyone.post(f"/api/v1/participants/{secret}", body)

    def finish(self, population=NORTH, **how):
        """The participant's secret, and all that they were shown."""
        shown = [self.join(population)]
        while shown[-1]["stage"] == "solve":
            shown.append(self.send(shown[0]["secret"], shown[-1], **how).json())
        return shown[0]["secret"], shown

    def upload(self, table, columns=COLUMNS):
        return self.lead.api.post(f"/api/v1/studies/{self.id}/imports", {"file": as_csv(table, columns)}, "multipart")

    def load(self, table):
        response = self.upload(table)
        assert response.status_code == 200, response.text

    def tables(self, part="/report"):
        return self.lead.get(f"studies/{self.id}{part}").json()["tables"]

    def fates(self):
        return {row["fate"]: row["participants"] for row in self.tables()["exclusions"] if row["participants"]}


def singles(count, paradigms=("1.1.1", "2.1.1")):
    """Each a family of its own, with the key A."""
    return [rows.single(story=f"故事{n}。", paradigm=paradigms[n % len(paradigms)], answer=["A"]) for n in range(count)]


@pytest.fixture
def study(lab):
    lab.release(*singles(4))
    return Opened(lab.cast)
