"""When a flag is raised, when it closes, and when it comes back."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.changeset import ChangedMeanwhile, Changeset
from annotation.enums import Change, FlagSource
from annotation.flags.raising import new_flag, open_flags, raise_flags
from annotation.lineage import parent_revisions
from annotation.models import Flag, Item, Screening
from annotation.records import item_content
from sombench_core.errors import Invalid
from sombench_core.ids import new_id
from tests.support import rows
from tests.support.cast import DISCARD, PASS, status_of
from tests.support.replay import replayed

RENAMED = rows.STORY.replace("赵明", "孙磊")


def kinds(cast, item):
    return sorted(flag["kind"] for flag in cast.lead.get(f"items/{item.pk}").json()["flags"])


def edit(cast, item, **fields):
    response = cast.lead.edit(item, **fields)
    assert response.status_code < 300, response.text


def act(cast, item, action, **body):
    response = cast.lead.post(f"items/{item.pk}/{action}", note="理由。", **body)
    assert response.status_code == 200, response.text


def fresh(item):
    return Item.objects.get(pk=item.pk)


def find(item, kind, quote="", number=None):
    """A screener's finding, on the current revision unless one is named."""
    revision_id = f"{item.pk}.{number}" if number else fresh(item).current_id
    screening = Screening.objects.create(id=new_id("sg"), revision_id=revision_id, screener="critic", model="m")
    flag = new_flag(revision_id, kind, FlagSource.MODEL, quote=quote, reason="有问题。", screening=screening)
    raise_flags([flag])
    return Flag.objects.get(pk=flag.pk).closure


def test_a_story_edit_flags_the_siblings_that_it_breaks_until_it_is_undone(cast):
    single, multi, judgment = cast.load(rows.single(evidence=["赵明把钥匙挂在了"]), rows.multi(), rows.judgment())
    assert not Flag.objects.exists()
    edit(cast, judgment, story=RENAMED, question="孙磊是故意的。")
    assert [kinds(cast, each) for each in (single, multi, judgment)] == [["evidence"], ["absent_name"], []]
    assert "赵明" in cast.lead.get(f"items/{multi.pk}").json()["flags"][0]["detail"]
    edit(cast, judgment, story=rows.STORY, question="赵明是故意的。")
    assert list(Flag.objects.values_list("closure", flat=True)) == ["mended"] * 2


def test_a_flag_by_code_outlasts_other_edits_as_one_flag(cast):
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    [flag] = Flag.objects.all()
    edit(cast, item, question="林晓先去哪里？")
    act(cast, item, "reopen")
    assert list(Flag.objects.all()) == list(open_flags()) == [flag]
    edit(cast, item, evidence=["随后去了仓库"])
    assert kinds(cast, item) == []


def test_a_dismissed_flag_stays_away_until_there_is_a_new_cause(cast):
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    act(cast, item, "flags/dismiss", kind="evidence")
    edit(cast, item, question="林晓先去哪里？")
    for action in ("reopen", "discard", "restore"):
        act(cast, item, action)
    assert kinds(cast, item) == []
    edit(cast, item, evidence=["没有这句", "也没有这句"])
    assert [flag.quote for flag in open_flags()] == ["也没有这句"]


@pytest.mark.parametrize(
    ("change", "closed"),
    [
        ({"rationale": "新的解析。"}, {"rationale", "reviewer_doubt"}),
        ({"paradigm": "1.1.2"}, {"wrong_paradigm", "reviewer_doubt"}),
        ({"answer": ["B"]}, {"rationale", "wrong_paradigm", "wrong_key", "reviewer_doubt"}),
    ],
)
def test_a_judged_flag_closes_when_what_it_is_about_changes(cast, change, closed):
    [item] = cast.load(rows.single(paradigm="1.1.1"))
    for kind in ("rationale", "wrong_paradigm", "wrong_key"):
        find(item, kind)
    raise_flags([new_flag(item.current_id, "reviewer_doubt", FlagSource.PERSON, author=cast.ann.user)])
    act(cast, item, "reopen")
    assert len(kinds(cast, item)) == 4
    edit(cast, item, **change)
    assert set(Flag.objects.filter(closure="changed").values_list("kind", flat=True)) == closed


def test_a_story_edit_closes_a_models_flag_on_a_sibling_and_on_one_restored_later(cast):
    single, multi, judgment = cast.load(rows.single(), rows.multi(), rows.judgment())
    find(multi, "wrong_key")
    find(judgment, "wrong_key")
    act(cast, judgment, "discard")
    edit(cast, single, story=rows.STORY + "天黑了。")
    act(cast, judgment, "restore")
    assert not open_flags().exists()


def test_a_models_flag_returns_once_when_the_edit_is_undone_unless_it_was_dismissed(cast):
    single, multi = cast.load(rows.single(), rows.multi())
    find(single, "wrong_key"), find(single, "rationale")
    for left in (["rationale", "wrong_key"], ["wrong_key"]):
        edit(cast, multi, story=rows.STORY + "天黑了。")
        assert kinds(cast, single) == []
        edit(cast, multi, story=rows.STORY)
        assert kinds(cast, single) == left
        cast.lead.post(f"items/{single.pk}/flags/dismiss", kind="rationale", note="理由。")
    assert open_flags().get().screening.screener == "critic"


def test_a_dismissed_quote_is_doubted_again_in_another_story(cast):
    [item] = cast.load(rows.single(evidence=["赵明挂起了钥匙"]))
    act(cast, item, "flags/dismiss", kind="evidence")
    edit(cast, item, story=rows.STORY.replace("把钥匙挂在了茶水间的墙上", "也走了"))
    assert kinds(cast, item) == ["evidence"]


def test_a_late_flag_is_open_only_if_the_content_is_still_the_same(cast):
    [item] = cast.load(rows.single())
    act(cast, item, "reopen")
    assert find(item, "wrong_key", number=1) == ""
    edit(cast, item, answer=["B"])
    assert find(item, "rationale", number=1) == "changed"
    assert kinds(cast, item) == []


def test_the_same_finding_is_raised_once_for_the_same_content(cast):
    [item] = cast.load(rows.single())
    assert [find(item, "other_answer", quote) for quote in ("茶水间的墙上", "茶水间", "仓库")] == ["", "repeated", ""]
    assert [find(item, "wrong_key", quote) for quote in ("抽屉", "仓库")] == ["", "repeated"]
    act(cast, item, "flags/dismiss", kind="any")
    act(cast, item, "reopen")
    assert find(item, "wrong_key") == "repeated"
    edit(cast, item, answer=["B"])
    assert find(item, "wrong_key") == ""


@pytest.mark.parametrize("mend", ["edit", "discard"])
def test_a_giveaway_closes_when_the_other_question_no_longer_shows_it(cast, mend):
    single, multi, judgment = cast.load(rows.single(), rows.multi(), rows.judgment())
    find(single, "sibling_giveaway", "钥匙还在抽屉里")
    edit(cast, judgment, question="赵明是无意的。")
    edit(cast, multi, question="哪些成立？")
    assert kinds(cast, single) == ["sibling_giveaway"]
    if mend == "edit":
        edit(cast, multi, options=[*rows.multi()["options"][:3], "钥匙丢了"])
    else:
        act(cast, multi, "discard")
    assert kinds(cast, single) == []
    if mend == "edit":
        edit(cast, multi, options=rows.multi()["options"])
    else:
        act(cast, multi, "restore")
    assert kinds(cast, single) == ["sibling_giveaway"]


@pytest.fixture
@replayed
def line(cast):
    """An item, its variant, and that one's variant."""
    return cast.load(
        rows.single(id="a"),
        rows.single(id="b", parent_id="a", variant="length", story=rows.STORY + "天黑了。"),
        rows.single(id="c", parent_id="b", variant="hardened", story=rows.STORY + "天亮了。"),
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [("story", RENAMED), ("question", "去哪里？"), ("options", ["甲", "乙", "丙", "丁"]), ("answer", ["B"])],
)
def test_variants_are_stale_for_as_long_as_their_ancestor_differs(cast, line, field, value):
    edit(cast, line[0], **{field: value})
    assert [kinds(cast, each) for each in line] == [[], ["stale"], ["stale"]]
    assert [cast.lead.get(f"items/{each.pk}").json()["stale"] for each in line] == [False, True, False]
    edit(cast, line[0], **{field: rows.single()[field]})
    assert not open_flags().exists()


def test_a_parents_reopening_rationale_or_paradigm_flags_nothing(cast, line):
    act(cast, line[0], "reopen")
    edit(cast, line[0], rationale="新的解析。", paradigm="1.1.2")
    assert not Flag.objects.exists()


def test_a_dismissed_stale_flag_returns_only_when_the_parent_changes_again(cast, line):
    parent, variant, _ = line
    edit(cast, parent, answer=["B"])
    act(cast, variant, "flags/dismiss", kind="stale")
    edit(cast, parent, rationale="新的解析。")
    act(cast, variant, "reopen")
    assert kinds(cast, variant) == []
    edit(cast, parent, answer=["C"])
    edit(cast, parent, answer=["D"])
    assert kinds(cast, variant) == ["stale"]


def test_a_leads_discard_flags_the_variants_each_time_and_undoing_it_closes_them(cast, line):
    parent, variant, _ = line
    act(cast, parent, "discard")
    assert [kinds(cast, each) for each in line] == [[], ["parent_discarded"], ["parent_discarded"]]
    act(cast, variant, "flags/dismiss", kind="parent_discarded")
    act(cast, parent, "restore")
    assert not open_flags().exists()
    act(cast, parent, "discard")
    assert kinds(cast, variant) == ["parent_discarded"]


def test_a_discard_by_reviewers_flags_a_variant_and_so_does_importing_one_afterwards(cast):
    [parent] = cast.load(rows.single())
    [variant] = cast.load(rows.single(parent_id=parent.pk, story=RENAMED), draft=True)
    for person in (cast.ann, cast.ben):
        person.review(DISCARD)
    if status_of(parent) != "discarded":
        cast.adjudicator.adjudicate(DISCARD)
    [later] = cast.load(rows.multi(parent_id=parent.pk, story=RENAMED))
    assert (kinds(cast, variant), kinds(cast, later)) == (["parent_discarded"], ["absent_name", "parent_discarded"])


def test_a_discard_by_a_ruling_flags_a_variant(cast):
    [parent] = cast.released(rows.single())
    [variant] = cast.load(rows.single(parent_id=parent.pk, story=RENAMED), draft=True)
    cast.ann.post("projects/som/disputes", item=parent.pk, reason="答案不对。")
    cast.adjudicator.adjudicate(DISCARD)
    assert kinds(cast, variant) == ["parent_discarded"]


@pytest.mark.parametrize("own_id", [True, False])
@pytest.mark.parametrize(("answer", "flags"), [(["A"], ["stale"]), (["B"], [])])
def test_an_imported_variant_goes_with_its_parent_as_the_file_has_it(cast, own_id, answer, flags):
    [parent] = cast.load(rows.single(id="a"))
    edit(cast, parent, answer=["B"])
    name = parent.pk if own_id else "a"
    [variant] = cast.load(
        rows.single(id=name, answer=answer), rows.single(parent_id=name, story=RENAMED, answer=answer)
    )
    assert (variant.parent.item, variant.family_id, kinds(cast, variant)) == (parent, parent.family_id, flags)


def test_a_variant_imported_with_its_parents_correction_is_not_stale(cast):
    [parent] = cast.load(rows.single())
    both = rows.single(id=parent.pk, answer=["B"]), rows.single(parent_id=parent.pk, story=RENAMED, answer=["B"])
    [variant] = cast.load(*both, update=True)
    assert (variant.parent_id, kinds(cast, variant)) == (f"{parent.pk}.2", [])


def test_a_restored_variant_gets_what_it_earned_while_it_was_discarded(cast, line):
    parent, variant, _ = line
    act(cast, variant, "discard")
    edit(cast, parent, answer=["B"])
    act(cast, variant, "restore")
    assert [kinds(cast, each) for each in line] == [[], ["stale"], ["stale"]]


def follow(cast, variant, parent_revision_id="", *, revise=False):
    changes, variant = Changeset(project=cast.project, author=cast.lead.user), fresh(variant)
    if revise:
        changes.revise_item(variant, variant.scenario, item_content(variant.current), change=Change.EDITED, origin={})
    changes.follow_parent(variant, parent_revision_id)
    return changes


def test_following_the_parent_closes_stale_unless_the_parent_has_moved_on(cast, line):
    parent, variant, _ = line
    edit(cast, parent, answer=["B"])
    edit(cast, parent, answer=["C"])
    follow(cast, variant, f"{parent.pk}.2", revise=True).store()
    assert kinds(cast, variant) == ["stale"]
    follow(cast, variant).store()
    assert not open_flags().exists()
    assert not cast.lead.get(f"items/{variant.pk}").json()["stale"]
    # A release that holds the variant's first revision still pairs it with the parent's first.
    assert parent_revisions([f"{variant.pk}.1", f"{variant.pk}.2", parent.current_id]) == {
        f"{variant.pk}.1": [f"{parent.pk}.1"],
        f"{variant.pk}.2": [f"{parent.pk}.2", f"{parent.pk}.3"],
    }


def test_following_is_refused_for_another_item_or_a_variant_that_has_changed(cast, line):
    parent, variant, last = line
    for item, revision_id in ((parent, ""), (last, parent.current_id)):
        with pytest.raises(Invalid):
            follow(cast, item, revision_id)
    changes = follow(cast, variant)
    edit(cast, variant, answer=["B"])
    with pytest.raises(ChangedMeanwhile):
        changes.store()


def test_two_items_that_are_each_others_parent_are_flagged_once(cast):
    one, other = cast.load(rows.single(id="a", parent_id="b"), rows.multi(id="b", parent_id="a"))
    edit(cast, one, answer=["B"])
    assert kinds(cast, other) == ["stale"]


def test_a_flag_verifies_and_discards_nothing(cast):
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    for person in (cast.ann, cast.ben):
        person.review(PASS)
    assert (status_of(item), kinds(cast, item)) == ("verified", ["evidence"])


def test_an_import_and_a_list_make_as_many_queries_for_many_flags_as_for_one(cast):
    def queries(numbers):
        parents = [rows.single(id=f"p{n}", story=f"第{n}天。{rows.STORY}", evidence=["没有"]) for n in numbers]
        variants = [rows.multi(parent_id=f"p{n}", story=f"第{n}天。{RENAMED}") for n in numbers]
        with CaptureQueriesContext(connection) as captured:
            cast.load(*parents, *variants)
            assert cast.lead.get("projects/som/items", flag="any").json()["results"]
        return len(captured)

    queries([0])
    assert queries([1]) == queries(range(2, 12))
    assert open_flags().count() == 24
