"""Flags in the API, in filters and in warnings, and who gets to see them."""

import json
import re
from io import StringIO

import pytest
from django.core.management import call_command

from annotation.flags.raising import open_flags
from annotation.models import Exposure, Flag, Item
from annotation.status import SetAside, change_status
from tests.support import rows
from tests.support.replay import replayed

RENAMED = rows.STORY.replace("赵明", "孙磊")


@pytest.fixture
@replayed
def items(cast):
    """The first has a flag, and the second has none."""
    return cast.load(rows.single(evidence=["没有这句"]), rows.judgment(evidence=["赵明把钥匙"]))


def listed(person, **query):
    return [each["id"] for each in person.get("projects/som/items", **query).json()["results"]]


def command(*arguments):
    out, err = StringIO(), StringIO()
    call_command(*arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_the_filter_chooses_by_kind_in_a_list_an_export_and_a_bulk_action(cast, items):
    assert listed(cast.lead, flag="any") == listed(cast.lead, flag="evidence") == [items[0].pk]
    assert listed(cast.lead, flag="stale") == []
    assert cast.lead.get("projects/som/items", flag="nonsense").status_code == 400
    for text in (cast.lead.get("projects/som/export", flag="any").text, command("export", "som", "--flag", "any")[0]):
        record = json.loads(text)
        assert (record["id"], "flags" in record) == (items[0].pk, False)
    cast.lead.post("projects/som/items/bulk", action="hold", filter={"flag": "evidence"})
    assert list(Item.objects.filter(held=True)) == items[:1]
    assert "open flag: 1, of which verified: 0" in command("status", "som")[1]


@pytest.mark.parametrize("away", ["discarded", "set aside"])
def test_an_item_that_has_left_the_bank_shows_no_flag(cast, items, away):
    if away == "discarded":
        cast.lead.post(f"items/{items[0].pk}/discard", note="不要。")
        assert cast.lead.get(f"items/{items[0].pk}").json()["flags"] == []
    else:
        change_status([SetAside(items[0].family_id, True)])
    assert (listed(cast.lead, flag="any"), open_flags().count()) == ([], 0)
    assert "flag" not in command("status", "som")[1]


def test_a_dismissal_needs_a_lead_a_note_and_an_open_flag_and_is_kept(cast, items):
    path = f"items/{items[0].pk}/flags"
    for person, body, status in (
        (cast.editor, {"kind": "evidence", "note": "无妨。"}, 403),
        (cast.lead, {"kind": "evidence", "note": " "}, 400),
        (cast.lead, {"kind": "nonsense", "note": "无妨。"}, 400),
        (cast.lead, {"kind": "stale", "note": "无妨。"}, 409),
    ):
        assert person.post(f"{path}/dismiss", **body).status_code == status
    assert cast.lead.post(f"{path}/dismiss", kind="evidence", note="是转述。").json()["flags"] == []
    assert cast.lead.post(f"{path}/dismiss", kind="evidence", note="再次。").status_code == 409
    [flag] = cast.lead.get(path).json()["results"]
    assert [flag[name] for name in ("quote", "closure", "closed_by", "note")] == [
        "没有这句",
        "dismissed",
        "lead",
        "是转述。",
    ]
    [event] = cast.project.events.filter(action="flags.dismissed")
    assert (event.target, event.detail) == ("", {"flags": 1})


def test_someone_who_takes_seats_must_ask_for_flags_and_the_sight_is_recorded(cast, items):
    both, item = cast.add("both", "lead", "reviewer"), items[0]
    assert "flags" not in both.get(f"items/{item.pk}").json()
    for path, query in (("projects/som/items", {"flag": "any"}), (f"items/{item.pk}/flags", {})):
        assert both.get(path, **query).status_code == 400
    assert not Exposure.objects.filter(user=both.user).exists()
    assert len(both.get(f"items/{item.pk}/flags", keys="true").json()["results"]) == 1
    assert both.take() is None


def test_a_lead_sees_no_flag_of_an_item_until_their_own_verdict_is_in(cast, items):
    both, path = cast.add("both", "lead", "reviewer"), f"items/{items[0].pk}"
    seat = both.solve(both.take())
    assert both.get(path, keys="true").json()["flags"] == []
    assert both.get(f"{path}/flags", keys="true").status_code == 409
    assert both.post(f"{path}/flags/dismiss", kind="any", note="无妨。").status_code == 409
    both.judge(seat)
    assert len(both.get(path, keys="true").json()["flags"]) == 1


def test_a_dry_run_warns_with_the_line_and_flags_nothing(cast):
    report = cast.import_bytes(rows.jsonl([rows.multi(), rows.single(evidence=["没有这句"])]), dry_run=True)
    assert report.warnings[-1] == "items.jsonl, line 2: The evidence “没有这句” isn't in the story."
    assert not Flag.objects.exists()


def test_an_import_that_changes_a_story_warns_of_its_other_items_and_records_their_sight(cast, items):
    both, data = cast.add("both", "lead", "reviewer"), rows.jsonl([rows.single(id=items[0].pk, story=RENAMED)])
    warning = cast.import_bytes(data, update=True, dry_run=True, by=both).warnings[-1]
    assert all(words in warning for words in ("赵明是故意的", "evidence “赵明把钥匙”", "names “赵明”"))
    assert Exposure.objects.filter(user=both.user, revision=items[1].current_id).exists()
    cast.import_bytes(data, update=True)
    assert sorted(open_flags().filter(item=items[1]).values_list("kind", flat=True)) == ["absent_name", "evidence"]


def test_the_form_for_a_new_item_saves_a_doubt_only_once_it_has_shown_it(cast):
    def send(evidence, page=""):
        form = {"story": rows.STORY, "language": "zh", "type": "open", "question": "为什么？", "reference": "因为。"}
        warned = re.findall(r'name="warned" value="(\w+)"', page)
        return cast.lead.browser.post("/p/som/items/new", form | {"evidence": evidence, "warned": warned})

    first = send("没有这句")
    second = send("也没有那句", first.text)
    assert "“没有这句”" in first.text
    assert "“也没有那句”" in second.text
    assert not Item.objects.exists()
    assert send("也没有那句", second.text).status_code == 302
    assert [flag.quote for flag in open_flags()] == ["也没有那句"]
    assert send("随后去了仓库").status_code == 302
