"""A variant is written anew from its parent as it is now, and the old one leaves only when the new one enters."""

import pytest

from annotation.models import Item
from generation.hardening.planning import plan_hardening
from generation.plans import JobRequest
from generation.rewrites.regenerating import plan_regeneration
from generation.writing import admitting
from jobs.models import Job
from jobs.runner import work_here
from tests.generation.test_passing_over import Lab, success
from tests.support.flagging import flag

PATHS = ["rewrites", "hardenings"]


@pytest.fixture
def lab(cast, model):
    return Lab(cast, model)


def variant_of(lab, path):
    [parent] = lab.parents(1)
    lab.outcomes(lab.start(path))
    variant = Item.objects.get(parent__isnull=False)
    flag(variant)
    return parent, variant


def plan(lab, path, *items):
    asked = JobRequest(lab.cast.project, lab.cast.lead.user, "writer")
    chosen = Item.objects.filter(pk__in=[item.pk for item in items])
    if path == "rewrites":
        return plan_regeneration(asked, items=chosen)
    return plan_hardening(asked, probe=["probe"], replacing=chosen)


def live_variants():
    return list(Item.objects.filter(parent__isnull=False).exclude(status="discarded"))


@pytest.mark.parametrize("stale", [True, False])
@pytest.mark.parametrize("path", PATHS)
def test_the_new_variant_takes_the_old_ones_place_once(lab, path, stale):
    parent, old = variant_of(lab, path)
    if stale:
        lab.cast.lead.edit(parent, question="改过的题1")
    job = plan(lab, path, old).start(wake=False)
    assert (plan(lab, path, old).units, live_variants()) == ([], [old])
    assert lab.outcomes(job) == {success(path): 1}
    [new] = live_variants()
    assert (new != old, new.parent_id) == (True, Item.objects.get(pk=parent.pk).current_id)
    assert old.current.lead_discard.author == lab.cast.lead.user
    assert plan(lab, path, old).units == []


@pytest.mark.parametrize("path", PATHS)
def test_a_variant_whose_flag_was_dismissed_meanwhile_is_kept_and_costs_no_call(lab, path):
    _parent, old = variant_of(lab, path)
    job, calls = plan(lab, path, old).start(wake=False), lab.calls
    lab.cast.lead.post(f"items/{old.pk}/flags/dismiss", kind="any", note="没问题。")
    assert (lab.outcomes(job), live_variants(), lab.calls) == ({"settled": 1}, [old], calls)


@pytest.mark.slow
@pytest.mark.parametrize("path", PATHS)
def test_a_reply_that_arrives_after_a_cancel_discards_nothing_until_the_job_is_resumed(lab, path, monkeypatch):
    _parent, old = variant_of(lab, path)
    job = plan(lab, path, old).start(wake=False)

    def cancel_first(*args, real=admitting._changeset):
        lab.act(job, "cancel")
        return real(*args)

    with monkeypatch.context() as patch:
        patch.setattr(admitting, "_changeset", cancel_first)
        work_here(job)
    assert (Job.objects.get(pk=job.pk).state, live_variants()) == ("cancelled", [old])
    calls = lab.calls
    lab.act(job, "resume")
    assert (lab.outcomes(job), lab.calls, old in live_variants()) == ({success(path): 1}, calls, False)


def test_one_discarded_parent_is_no_reason_to_lose_the_rest_of_a_rewrite(lab):
    parent, _other = lab.parents(1, each=2)
    lab.outcomes(lab.start("rewrites"))
    lab.discard(parent)
    planned = plan(lab, "rewrites", Item.objects.get(parent__item=parent))
    assert (planned.units, "the parent is discarded" in planned.warnings[0]) == ([], True)


def test_a_decline_leaves_the_old_rewrite(lab):
    _parent, old = variant_of(lab, "rewrites")
    lab.writer.reply = lambda body: {"declined": "改不了。"}
    assert (lab.outcomes(plan(lab, "rewrites", old).start(wake=False)), live_variants()) == ({"declined": 1}, [old])


@pytest.mark.parametrize("path", PATHS)
def test_a_variant_that_was_mended_meanwhile_is_kept(lab, path):
    _parent, old = variant_of(lab, path)
    job = plan(lab, path, old).start(wake=False)
    lab.cast.lead.edit(old, question="改好的问题？")
    assert (lab.outcomes(job), live_variants()) == ({"already_made": 1}, [old])


@pytest.mark.parametrize("path", PATHS)
def test_what_cannot_be_made_anew_is_left_out_with_a_word(lab, path):
    parent, old = variant_of(lab, path)
    assert plan(lab, path, parent).units == []
    lab.discard(parent)
    planned = plan(lab, path, old)
    assert (planned.units, "the parent is discarded" in planned.warnings[0]) == ([], True)
