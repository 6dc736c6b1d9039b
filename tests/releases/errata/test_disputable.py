"""Finding the item to dispute, and who is told."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import InboxEntry
from tests.releases.errata.test_disputes import dispute
from tests.review.helpers import OTHER_STORY
from tests.sombench_site.repeats.forms import form_at
from tests.support import rows
from tests.support.cast import PASS

MY_WORK, DISPUTES = "/p/som/my-work", "/p/som/disputes"


def address(item):
    return f"{DISPUTES}?item={item.pk}"


def offered(person, **query):
    return [each["id"] for each in person.get("projects/som/disputable-items", **query).json()["results"]]


@pytest.mark.slow
def test_a_reviewer_disputes_from_their_own_work_and_follows_the_case(cast):
    [released] = cast.released(rows.single(rationale="她没看见。"))
    [verified] = cast.verified(rows.single(story=OTHER_STORY))
    rounds = [f"/assignments/{seat.pk}" for seat in cast.ann.member.assignments.all()]
    for page in (cast.ann.page(MY_WORK), "".join(map(cast.ann.page, rounds))):
        assert address(released) in page and address(verified) not in page
    page = cast.ann.page(address(released))
    assert rows.STORY in page and released.current.question in page and "她没看见" not in page
    assert OTHER_STORY not in cast.ann.page(address(verified))
    form = form_at(cast.ann.browser, address(released))
    refused = cast.ann.browser.post(form.action, form.filled(reason=" "))
    assert refused.status_code == 400 and rows.STORY in refused.text
    assert cast.ann.browser.post(form.action, form.filled(reason="应该选B。")).status_code == 302
    page = cast.ann.page(MY_WORK)
    assert "Waits for an adjudicator" in page and address(released) not in page
    assert "Waits for an adjudicator" not in cast.ben.page(MY_WORK)
    cast.adjudicator.adjudicate(PASS)
    assert "Dispute it again" in cast.ann.page(MY_WORK)


@pytest.mark.slow
def test_a_lead_searches_all_that_is_released_and_others_only_their_own_work(cast):
    first, second = cast.released(rows.single(), rows.single(story=OTHER_STORY))
    cast.lead.edit(second, question="改过的问题？")
    page = cast.lead.page(f"{DISPUTES}?q=小周 钥匙")
    assert address(second) in page and address(first) not in page and "改过的问题" not in page
    assert offered(cast.ann) == [first.pk, second.pk] and offered(cast.lead, version="2.0") == []
    assert offered(cast.editor) == [] and rows.STORY not in cast.editor.page(address(first))


@pytest.mark.slow
def test_the_offer_does_not_tell_an_audit_from_any_other_round(cast):
    [item] = cast.released(rows.single())
    cy = cast.add("cy", "reviewer")
    cast.lead.post("projects/som/audits", size=1, seed=1)
    seat = cy.solve(cy.take())
    assert offered(cy) == [] and "Finish it first" in cy.page(address(item))
    cy.judge(seat)
    assert offered(cy) == [] and address(item) not in cy.page(MY_WORK) + cy.page(f"/assignments/{seat['id']}")
    cast.lead.post("projects/som/releases", version="1.1")
    assert offered(cy) == [item.pk]


@pytest.mark.slow
def test_leads_are_told_of_a_dispute_and_those_who_raised_it_of_the_ruling(cast):
    [item] = cast.released(rows.single())
    cast.add("pat", "lead")

    def told():
        entries = InboxEntry.objects.filter(kind="dispute", subject=case["id"])
        return sorted((each.member.user.username, each.detail.get("ruled", False)) for each in entries)

    case = dispute(cast.lead, item).json()
    dispute(cast.lead, item)
    assert told() == [("pat", False)]
    InboxEntry.objects.all().delete()
    dispute(cast.ann, item)
    cast.adjudicator.adjudicate(PASS)
    assert told() == [("ann", True), ("lead", False), ("lead", True), ("pat", False)]


@pytest.mark.slow
def test_the_lists_make_as_many_queries_for_three_released_rounds_as_for_one(cast):
    def queries():
        cast.ann.page(MY_WORK)
        with CaptureQueriesContext(connection) as made:
            cast.ann.page(MY_WORK), cast.ann.page(DISPUTES)
        return len(made)

    dispute(cast.ann, *cast.released(rows.single()))
    one = queries()
    for item in cast.verified(rows.single(story="甲。"), rows.single(story="乙。")):
        cast.lead.post("projects/som/releases", version="1.1")
        dispute(cast.ann, item)
    assert queries() == one


@pytest.mark.slow
def test_the_cases_come_before_the_items_on_offer(cast):
    [item] = cast.released(rows.single())
    page = cast.lead.page(DISPUTES)
    assert page.index("None so far.") < page.index(f'class="nowrap" href="{address(item)}')
