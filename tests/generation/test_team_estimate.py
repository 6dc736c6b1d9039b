"""The estimate of exposed reviews, when the only adjudicator also reviews."""

import pytest

from generation.variant_plans.team import team_load
from review.models import Assignment
from tests.generation.test_passing_over import Lab


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "exposed"), [(True, 2), (False, 1)])
def test_the_estimate_is_what_the_queue_then_gives(cast, model, kept, exposed):
    lab = Lab(cast, model)
    lab.parents(1)
    cast.ann.review()
    cast.ben.review()
    both = cast.add("both", "reviewer", "adjudicator")
    cast.pause(cast.adjudicator, kept)
    load = team_load(cast.project, {cast.project.items.first().family_id: 1})
    assert (load.exposed, "The only adjudicator" in str(load)) == (exposed, kept)
    assert lab.outcomes(lab.start("rewrites", kind=["power"])) == {"accepted": 1}
    for person in (both, cast.ann, cast.ben):
        if seat := person.take():
            person.judge(person.solve(seat))
    assert Assignment.objects.filter(exposed=True).count() == exposed
