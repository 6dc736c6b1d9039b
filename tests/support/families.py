"""A model-written scenario with quotes, a variant of it, and the editor's form as a browser sends it."""

from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from annotation.models import Item
from tests.sombench_site.repeats.forms import forms_in
from tests.support import rows

PUT, HUNG = "把会议室钥匙放进前台的抽屉", "把钥匙挂在了茶水间的墙上"
MOVED = rows.STORY.replace(HUNG, "把钥匙带回了家")


def quoting():
    """Only the multi-select and the judgment quote the words that MOVED lacks."""
    return [
        rows.single(evidence=[PUT]),
        rows.multi(evidence=[HUNG]),
        rows.judgment(evidence=[HUNG]),
        rows.open_item(evidence=[PUT]),
    ]


def variant_of(cast, parents, records, kind="length"):
    changes = Changeset(project=cast.project, author=None)
    first = Item.objects.get(pk=parents[0].pk)
    scenario = changes.add_scenario(
        clean_scenario({"language": "zh", **records[0]}),
        origin={"kind": "model"},
        family_id=first.family_id,
        variant=kind,
        parent_id=first.current.scenario_revision_id,
    )
    for parent, record in zip(parents, records, strict=True):
        content = clean_item(record, language="zh")
        more = {"parent_id": Item.objects.get(pk=parent.pk).current_id, "batch_id": first.batch_id}
        changes.add_item(scenario, content, origin={"kind": "model"}, draft=False, **more)
    changes.store()
    return list(Item.objects.filter(scenario=scenario.pk).order_by("position"))


def flags_of(cast, *items):
    return [[flag["kind"] for flag in cast.lead.get(f"items/{item.pk}").json()["flags"]] for item in items]


def revisions_of(*items):
    return [Item.objects.get(pk=item.pk).current.number for item in items]


class Editor:
    """One tab. `send` types into the form that the last response holds, and presses a button."""

    def __init__(self, person, address):
        self.client, self.address = person.browser, address
        self.response = self.client.get(address)
        assert self.response.status_code == 200

    @property
    def form(self):
        return next(form for form in forms_in(self.response.text, self.address) if form.action == self.address)

    @property
    def text(self):
        return self.response.text

    def value(self, name):
        return "".join(self.form.fields[name])

    def send(self, typed=(), press=None):
        form = self.form
        button = next(each for each in form.buttons if press in each) if press else {}
        note = {"note": "修改。"} if form.fields.get("note") == [""] else {}
        self.response = self.client.post(self.address, form.filled(**note | dict(typed)) | button)
        if press == "open_key":
            self.response = self.client.get(self.address)
        return self.response.status_code
