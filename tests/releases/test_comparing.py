import json
from types import SimpleNamespace

import pytest

from tests.blindness.world import seen_by
from tests.releases.conftest import printed, refusal
from tests.support import rows
from tests.support.replay import replayed

PAGE, API = "/p/som/releases/2.0/changes", "projects/som/releases/2.0/changes"


@pytest.fixture
@replayed
def bank(cast):
    changed, removed, reopened, _same = cast.released(*rows.scenario())
    cast.lead.post(f"items/{removed.pk}/discard", note="不要。")
    cast.lead.edit(changed, question="林晓会先去<b>何处找钥匙？", answer=["B"])
    cast.lead.post(f"items/{reopened.pk}/reopen", note="再看看。")
    [added] = cast.verified(rows.single(story="新故事。", rationale="新题的解析。"))
    cast.lead.post("projects/som/releases", version="2.0")
    return SimpleNamespace(changed=changed.pk, removed=removed.pk, reopened=reopened.pk, added=added.pk)


@pytest.mark.slow
def test_the_command_and_the_api_list_what_was_changed_added_and_removed(cast, bank):
    found = json.loads(printed("release", "compare", "som", "1.0", "2.0", "--json"))
    assert found["counts"] == {"added": 1, "removed": 1, "changed": 2, "unchanged": 1}
    assert [(each["change"], each["id"], bool(each["diff"])) for each in found["results"]] == [
        ("changed", bank.changed, True),
        ("changed", bank.reopened, False),
        ("added", bank.added, False),
        ("removed", bank.removed, False),
    ]
    assert {"question", "answer", "revision"} <= set(found["results"][0]["fields"])
    first = cast.lead.get(API, since="1.0", limit=3).json()
    assert first["results"] + cast.lead.api.get(first["next"]).json()["results"] == found["results"]
    said = printed("release", "compare", "som", "1.0", "2.0")
    assert "Question: 林晓会先去[-哪里-]{+<b>何处+}找钥匙？\n  Key: [-A-]{+B+}" in said
    assert printed("release", "compare", "som", "2.0", "2.0") == "0 added, 0 removed, 0 changed, 4 unchanged.\n"
    assert "no release 3.0" in refusal("release", "compare", "som", "1.0", "3.0")
    assert [cast.lead.get(API, **query).status_code for query in ({}, {"since": "3.0"})] == [400, 404]


def test_a_lead_who_takes_seats_is_asked_first_and_sees_only_the_changed_items_keys(cast, bank):
    both = cast.add("both", "lead", "reviewer")
    assert "Open these keys?" in both.page(PAGE)
    assert "keys" in both.get(API, since="1.0").json()
    assert seen_by(both) == set()
    page = both.browser.post(PAGE, {"open_key": "1"}, follow=True).text
    assert "<del>哪里</del><ins>&lt;b&gt;何处</ins>" in page
    assert "新题的解析" not in page
    shown = {f"{item_id}.{number}" for item_id in (bank.changed, bank.reopened) for number in (1, 2)}
    plain = cast.add("plain", "lead")
    plain.page(PAGE)
    assert seen_by(both) == seen_by(plain) == shown
    cast.ann.page(PAGE, status=403)
