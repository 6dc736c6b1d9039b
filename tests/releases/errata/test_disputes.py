import json
import re

import pytest

from releases.errata.entries import affected, errata_of
from releases.exporting import export_folder
from sombench_site.operations.verify import verify
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE, status_of

CONTESTED = {"verdict": "contested", "note": "各地习俗不同。"}


def release(cast, count=1):
    items = cast.released(*(rows.single(story=f"故事{number}。") for number in range(count)))
    return items


def dispute(person, item, **more):
    return person.post("projects/som/disputes", item=item.pk, **{"reason": "我认为应该选B。", **more})


def errata(cast, version="1.0"):
    return cast.lead.get(f"projects/som/releases/{version}/errata").json()["tables"]["errata"]


@pytest.mark.slow
def test_the_adjudicator_answers_blind_before_learning_of_the_dispute(cast):
    [item] = release(cast)
    case = dispute(cast.ann, item).json()
    assert dispute(cast.lead, item, outsider="一位读者", reason="来信说选C。").json() == case
    assert cast.ben.take() is None
    seat = cast.adjudicator.check(cast.adjudicator.take("adjudications"))
    blind = json.dumps(seat, ensure_ascii=False) + cast.adjudicator.page(f"/assignments/{seat['id']}")
    assert not any(word in blind for word in ("应该选B", "disput", '"answer"', "Uphold"))
    [shown] = cast.adjudicator.solve(seat)["items"]
    assert [each["reason"] for each in shown["objections"]] == ["我认为应该选B。", "来信说选C。"]
    page = cast.adjudicator.page(f"/assignments/{seat['id']}")
    assert "Mark it contested" in page and "一位读者" not in page
    verdicts = f"assignments/{seat['id']}/verdicts"
    assert cast.adjudicator.post(verdicts, verdicts={item.pk: {"verdict": "pass"}}).status_code == 400
    cast.adjudicator.browser.post(f"/{verdicts}", {f"verdict-{item.pk}": "contested", f"note-{item.pk}": "习俗不同。"})
    assert [each["ending"] for each in cast.ann.get("projects/som/disputes").json()["results"]] == ["contested"]
    assert cast.ben.get("projects/som/disputes").json()["results"] == []
    assert "一位读者" in cast.lead.page(f"/p/som/disputes/{case['id']}")


@pytest.mark.slow
def test_each_ending_is_a_numbered_erratum_and_the_release_stays_as_it_is(cast, tmp_path):
    items = release(cast, 4)
    frozen = cast.project.releases.get()
    for item, verdict in zip(items, (PASS, REVISE, DISCARD, CONTESTED), strict=True):
        dispute(cast.ann, item)
        cast.adjudicator.adjudicate(verdict)
    assert [status_of(item) for item in items] == ["verified", "needs_revision", "discarded", "verified"]
    endings = [(1, "upheld", None), (2, "repaired", "pending"), (3, "withdrawn", None), (4, "contested", None)]
    assert [(each["number"], each["ending"], each["repair"]) for each in errata(cast)] == endings
    assert "答案有误。" in cast.editor.page(f"/items/{items[1].pk}/edit")

    cast.editor.edit(items[1], answer=["B"])
    assert errata(cast)[1]["repair"] == "pending"
    cast.ann.review(), cast.ben.review()
    assert (errata(cast)[1]["repair"], errata(cast)[1]["repaired_revision"]) == ("verified", 2)
    export_folder(release=frozen, viewer=None, target=tmp_path / "old")
    assert not verify(tmp_path / "old", digest=frozen.digest).differences
    assert json.loads((tmp_path / "old" / "errata.json").read_bytes())["errata"][3]["reason"] == "各地习俗不同。"

    notes = cast.lead.post("projects/som/releases", version="1.1").json()["manifest"]["earlier_errata"]
    assert [each["here"] for each in notes] == ["unchanged", "revised", "absent", "unchanged"]
    assert [each["ending"] for each in errata(cast, "1.1")] == ["upheld", "contested"]
    export_folder(release=cast.project.releases.get(version="1.1"), viewer=None, target=tmp_path / "new")
    assert "withdrawn" in (tmp_path / "new" / "README.md").read_text()


def test_an_item_that_is_only_reopened_and_verified_again_is_not_called_repaired(cast):
    [item] = release(cast)
    dispute(cast.ann, item)
    cast.adjudicator.adjudicate(REVISE)
    cast.lead.post(f"items/{item.pk}/reopen", note="再看一遍。")
    cast.ann.review(), cast.ben.review()
    assert status_of(item) == "verified"
    assert (errata(cast)[0]["repair"], errata(cast)[0]["repaired_revision"]) == ("unchanged", 2)


def review_again(cast, item, version, **edit):
    """A new revision, verified and released."""
    changed = cast.lead.edit(item, **edit) if edit else cast.lead.post(f"items/{item.pk}/reopen", note="再看一遍。")
    assert changed.status_code in (200, 201)
    cast.ann.review(), cast.ben.review()
    return cast.lead.post("projects/som/releases", version=version).json()


@pytest.mark.slow
@pytest.mark.parametrize("disputed_in", ["1.0", "1.2"])
def test_an_erratum_reaches_each_release_with_the_same_story_question_and_key(cast, disputed_in):
    [item] = release(cast)
    review_again(cast, item, "1.1")
    review_again(cast, item, "1.2", rationale="补上解析。")
    review_again(cast, item, "2.0", answer=["B"])
    case = dispute(cast.ann, item, version=disputed_in).json()
    assert dispute(cast.ben, item, version="1.1").json() == case
    cast.adjudicator.adjudicate(DISCARD)
    found = {each.version: each for each in cast.project.releases.all()}
    assert {version: [each["revision"] for each in errata(cast, version)] for version in found} == {
        "1.0": [1], "1.1": [2], "1.2": [3], "2.0": [],
    }  # fmt: skip
    assert {version for version in found if affected(found[version]) == {item.pk}} == {"1.0", "1.1", "1.2"}
    listed = cast.lead.get(f"projects/som/disputes/{case['id']}").json()["errata"]
    assert [each["release"] for each in listed] == ["1.0", "1.1", "1.2"]
    notes = review_again(cast, item, "3.0", answer=["A"])["manifest"]["earlier_errata"]
    assert [each["here"] for each in notes] == ["unchanged"] * 3


def test_errata_that_were_numbered_by_exact_revision_keep_their_numbers(cast):
    reopened, other = release(cast, 2)
    review_again(cast, reopened, "1.1")
    for item in (reopened, other):
        dispute(cast.ann, item)
        cast.adjudicator.adjudicate(CONTESTED)
    upgraded = cast.project.releases.get(version="1.0")
    assert [each["id"] for each in errata_of(upgraded)] == [reopened.pk, other.pk]
    upgraded.exact_errata_until = 2
    assert [(each["number"], each["id"]) for each in errata_of(upgraded)] == [(1, other.pk), (2, reopened.pk)]


@pytest.mark.slow
def test_a_dispute_is_to_be_repaired_only_until_its_repair_is_verified(cast):
    [item] = release(cast)
    case = dispute(cast.ann, item).json()["id"]
    cast.adjudicator.adjudicate(REVISE)
    paths = ["/p/som/disputes", f"/p/som/disputes/{case}", "/p/som/releases/1.0/errata"]

    def labels():
        pages = [cast.ann.page(paths[0]), *map(cast.lead.page, paths)]
        return [sorted(set(re.findall("To be repaired|Repaired, and verified again", page))) for page in pages]

    cast.editor.edit(item, answer=["B"])
    assert labels() == [["To be repaired"]] * 4
    cast.ann.review(), cast.ben.review()
    cast.lead.post("projects/som/releases", version="1.1")
    paths.append("/p/som/releases/1.1/errata")
    assert labels() == [["Repaired, and verified again"]] * 5
    cast.lead.post(f"items/{item.pk}/reopen", note="再看一遍。")
    assert cast.lead.get("projects/som/disputes").json()["results"][0]["repair"] == {"state": "verified", "revision": 2}
    cast.lead.post(f"projects/som/members/{cast.ben.member.pk}/void", reason="太快。")
    assert labels() == [["To be repaired"]] * 5


def test_a_withdrawal_is_no_leads_discard(cast):
    withdrawn, dropped, restored = release(cast, 3)
    for item in (withdrawn, restored):
        dispute(cast.ann, item)
        cast.adjudicator.adjudicate(DISCARD)
    cast.lead.post(f"items/{restored.pk}/restore", note="再想想。")
    for item in (dropped, restored):
        cast.lead.post(f"items/{item.pk}/discard", note="不要。")
    days = cast.lead.get("projects/som/overview").json()["tables"]["progress"]
    assert [sum(day[name] for day in days) for name in ("discarded", "discarded_by_leads", "withdrawn")] == [3, 2, 1]


def test_nobody_with_a_part_in_the_item_or_the_dispute_gets_it(cast):
    [item] = cast.load(rows.single())
    reviewed = cast.add("reviewed", "reviewer", "adjudicator")
    reviewed.review(), cast.ben.review(REVISE)
    skipped, raised = cast.add("skipped", "adjudicator"), cast.add("raised", "adjudicator")
    skipped.step(skipped.take("adjudications"), "skip", reason="没空。")
    cast.adjudicator.adjudicate()
    cast.lead.post("projects/som/releases", version="1.0")
    dispute(raised, item)
    assert [each.take("adjudications") for each in (reviewed, skipped, raised, cast.adjudicator)] == [None] * 4
    assert cast.lead.get("projects/som/disputes").json()["results"][0]["nobody_can_take"]
    assert "no adjudicator may take: 1" in cast.lead.page("/p/som")
    assert cast.add("fresh", "adjudicator").take("adjudications")


def test_the_first_ruling_stands_when_an_idle_adjudicator_comes_back(cast):
    [item] = release(cast)
    dispute(cast.ann, item)
    idle, other = cast.adjudicator.solve(cast.adjudicator.take("adjudications")), cast.add("other", "adjudicator")
    assert other.take("adjudications") is None
    cast.expire(idle)
    other.adjudicate(PASS)
    cast.adjudicator.judge(idle, DISCARD)
    assert ([each["ending"] for each in errata(cast)], status_of(item)) == (["upheld"], "verified")


def test_a_ruling_leaves_alone_an_item_that_was_edited_since_the_release(cast):
    [item] = release(cast)
    cast.lead.edit(item, answer=["B"])
    dispute(cast.ann, item)
    cast.adjudicator.adjudicate(DISCARD)
    assert (errata(cast)[0]["ending"], status_of(item)) == ("withdrawn", "in_review")


@pytest.mark.parametrize(
    ("change", "status"), [({"reason": " "}, 400), ({"version": "9"}, 400), ({"outsider": "某人"}, 403)]
)
def test_a_dispute_needs_a_reason_and_a_released_item_and_only_a_lead_speaks_for_others(cast, change, status):
    [item] = release(cast)
    assert dispute(cast.ann, item, **change).status_code == status
    assert cast.outsider.post("projects/other/disputes", item=item.pk, reason="不对。").status_code == 400
    assert cast.lead.get("projects/som/disputes").json()["results"] == []


def test_only_a_disputed_item_can_be_marked_contested(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    assert cast.ann.post(f"assignments/{seat['id']}/verdicts", verdicts={item.pk: CONTESTED}).status_code == 400
