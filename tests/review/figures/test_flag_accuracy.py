import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Item, Screening
from review.enums import TURN_PROBLEMS
from sombench_core.ids import new_id
from tests.review.helpers import flag
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE
from tests.support.episodes import add_episode, episode

PATH = "projects/som/flag-accuracy"


def screen(item, *kinds, screener="critic"):
    current_id = Item.objects.get(pk=item.pk).current_id
    screening = Screening.objects.create(id=new_id("sg"), revision_id=current_id, screener=screener, model="m")
    for kind in kinds:
        flag(item, "有疑。", kind, screening)


def new_item(cast, **options):
    return cast.load(rows.single(story=f"{Item.objects.count()}：{rows.STORY}"), **options)[0]


def tables(cast):
    found = cast.lead.get(PATH).json()["tables"]
    return {row["screener"]: row for row in found["screeners"]}, {row["kind"]: row for row in found["kinds"]}


def figures(row, names):
    return [row[name] for name in names.split()]


@pytest.mark.slow
def test_hits_false_alarms_and_misses_by_screener_and_kind(cast):
    cast.set(adjudicate_flagged=True)
    for kinds, verdict in [
        (["wrong_key", "rationale"], REVISE),  # a hit, with the same problem
        (["wrong_key"], DISCARD),  # a hit, with another
        (["wrong_key"], PASS),
        ([], REVISE),  # a miss
        ([], PASS),
        ([], PASS),
        (None, REVISE),  # never screened, so no miss
    ]:
        item = new_item(cast)
        if kinds is not None:
            screen(item, *kinds), screen(item, *kinds), screen(item, *kinds[:1], screener="other")
        cast.ann.review(verdict), cast.ben.review()
    screen(item, "wrong_key")  # after its review
    screen(new_item(cast, draft=True), "wrong_key")
    while seat := cast.adjudicator.take("adjudications"):
        cast.adjudicator.judge(cast.adjudicator.solve(seat), REVISE)  # who saw the flags, and so doesn't count

    screeners, kinds = tables(cast)
    critic = screeners["critic"]
    assert figures(critic, "screened screened_reviewed flagged flagged_unreviewed") == [8, 6, 5, 2]
    for row in screeners.values():
        assert figures(row, "hits same_problem false_alarms found misses passed") == [2, 1, 1, 3, 1, 3]
    assert figures(critic, "hit_rate miss_rate false_alarm_rate") == [0.666667, 0.333333, 0.333333]
    assert critic["hit_rate_low"] < 2 / 3 < critic["hit_rate_high"]
    assert list(kinds) == ["wrong_key", "rationale"]
    assert figures(kinds["wrong_key"], "flagged hits same_problem false_alarms found misses") == [5, 2, 1, 1, 2, 1]
    assert figures(kinds["rationale"], "flagged hits same_problem found miss_rate") == [1, 1, 0, 0, None]
    assert "66.7%" in cast.lead.page("/p/som/flag-accuracy")
    assert "critic,m,8,6,5,2,3,2,1,1," in cast.lead.get(PATH, csv="screeners").getvalue().decode()


def test_a_lead_who_takes_seats_gets_no_count_of_flags_that_wait_for_review(cast):
    screen(new_item(cast), "wrong_key")
    cast.ann.review(REVISE), cast.ben.review(REVISE)
    waiting, both = new_item(cast), cast.add("both", "lead", "reviewer")
    screen(waiting)
    before = both.get(PATH).json()["tables"]
    screen(waiting, "wrong_key", "rationale")
    assert both.get(PATH).json()["tables"] == before
    assert figures(before["kinds"][0], "flagged flagged_reviewed hits") == [None, 1, 1]
    assert "aren’t counted for you" in both.page("/p/som/flag-accuracy")


def test_a_flag_on_a_turn_matches_the_problem_of_the_same_name(cast):
    kinds = [each.value for each in TURN_PROBLEMS]
    screen(add_episode(cast.project, episode()[:2])[1], *kinds)
    for person in (cast.ann, cast.ben):
        person.review(REVISE | {"problems": kinds})
    _screeners, by_kind = tables(cast)
    assert [by_kind[each]["same_problem"] for each in kinds] == [1, 1, 1]


def test_a_screening_of_other_content_is_no_miss(cast):
    item = new_item(cast)
    screen(item)
    cast.lead.edit(item, question="改过的问题？")
    cast.ann.review(REVISE), cast.ben.review(REVISE)
    assert figures(tables(cast)[0]["critic"], "screened screened_reviewed misses") == [1, 0, 0]


def test_a_reopened_item_counts_without_the_reviewer_who_may_have_seen_its_flag(cast):
    pat = cast.add("pat", "lead", "reviewer")
    [item] = cast.verified(rows.single())
    screen(item, "wrong_key"), flag(item, "", "reviewer_doubt")
    assert pat.get(f"items/{item.pk}", keys=True).json()["flags"]
    cast.lead.post(f"items/{item.pk}/reopen", note="再看。")
    cast.add("cai", "reviewer").review(), pat.review(REVISE)
    screeners, kinds = tables(cast)
    assert figures(screeners["critic"], "hits false_alarms") == [0, 1]
    assert figures(kinds["reviewer_doubt"], "hits false_alarms same_problem misses miss_rate") == [
        0,
        1,
        None,
        None,
        None,
    ]
    assert "A reviewer&#x27;s doubt" in cast.lead.page("/p/som/flag-accuracy")


def test_more_items_make_no_more_queries(cast):
    def cost(count):
        for _number in range(count):
            screen(new_item(cast), "wrong_key")
            cast.ann.review(), cast.ben.review()
        tables(cast)
        with CaptureQueriesContext(connection) as queries:
            tables(cast)
        return len(queries)

    assert cost(1) == cost(2)
