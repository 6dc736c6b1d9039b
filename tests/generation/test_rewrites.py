import pytest

from annotation.models import Exposure, Item
from gateway.endpoints import add_endpoint
from gateway.models import Endpoint
from jobs.models import Job
from tests.generation.conftest import run_job
from tests.support import writer
from tests.support.model_server import ModelServer
from tests.support.replay import replayed
from tests.support.screener import Screener


@replayed
def generate_parent(cast):
    with ModelServer(writer.scenario) as server:
        add_endpoint(name="writer", base_url=server.url, model="m", actor=None)
        run_job(cast, "generations", paradigm=["1.1.1"], perspective="third_person", length="short")


@pytest.fixture
def rewrite(cast, run):
    """One generated scenario, and a writer that answers a rewrite by changing its echo of the parent."""
    changes = []

    def reply(body):
        echoed = writer.echo(body)
        changes[-1](echoed)
        return echoed

    def run_rewrite(kind, change, **more):
        changes.append(change)
        return run("rewrites", kind=[kind], **more)[0]

    generate_parent(cast)
    with ModelServer(reply) as server:
        Endpoint.objects.update(base_url=server.url)
        yield run_rewrite


def in_first_person(reply):
    reply["story"] = "我在一旁。" + reply["story"]


def longer(reply):
    reply["story"] += writer.filler("more", 250)


def longer_by_a_sentence(reply):
    reply["story"] += "赵明是她的上司。"


def reworded_reference(reply):
    [item] = [each for each in reply["items"] if each["type"] == "open"]
    item.update(reference="钥匙被拿走了，而她并不知道。", key="changed")


def renamed(reply):
    reply["story"] = reply["story"].replace("林晓", "陈岚")
    reply["cast"][0]["name"] = reply["knowledge"][0]["who"] = "陈岚"


def new_distractors(reply):
    for item in reply["items"]:
        for option in item["options"]:
            option["text"] = option["text"].replace("错", "误")


def move_key(reply, declared):
    options = reply["items"][0]["options"]
    right = next(index for index, option in enumerate(options) if option["correct"])
    options[right]["correct"], options[right - 1]["correct"] = False, True
    reply["items"][0]["key"] = declared


def she_saw_it(reply, declared="changed"):
    reply["story"] += "林晓也看见了。"
    reply["knowledge"][0]["how"] = "亲眼看见"
    move_key(reply, declared)


@pytest.mark.parametrize(
    ("kind", "change", "count", "labels"),
    [
        ("perspective", in_first_person, 6, ("first_person", "short")),
        ("length", longer, 6, ("third_person", "long")),
        ("surface", renamed, 6, ("third_person", "short")),
        ("distractor", new_distractors, 2, ("third_person", "short")),
        ("knowledge", she_saw_it, 6, ("third_person", "short")),
        ("power", writer.outranked, 6, ("third_person", "short")),
        ("control", she_saw_it, 6, ("third_person", "short")),
    ],
)
def test_each_kind_makes_a_scenario_of_its_own_in_the_parents_family(rewrite, bank, kind, change, count, labels):
    unit = rewrite(kind, change)
    assert unit["candidates"][0]["faults"] == []
    parents, variants = {each["id"]: each for each in bank(variant="original")}, bank(variant=kind)
    assert len(variants) == count
    for variant in variants:
        parent = parents[variant["parent_id"]]
        assert (variant["perspective"], variant["length"]) == labels
        assert variant["scenario_id"] != parent["scenario_id"]
        assert [variant[name] for name in ("family_id", "paradigm", "type")] == [
            parent[name] for name in ("family_id", "paradigm", "type")
        ]
        declared = unit["candidates"][0]["notes"]["declared"][parent["id"]]
        assert (variant["answer"] == parent["answer"]) == (declared == "kept")


def without(*sources):
    return lambda reply: reply.update(items=[each for each in reply["items"] if each["source"] not in sources])


def both(*changes):
    return lambda reply: [change(reply) for change in changes]


@pytest.mark.parametrize(
    ("kind", "change", "code"),
    [
        ("power", lambda reply: move_key(reply, "changed"), "no_op"),
        ("power", both(writer.outranked, lambda reply: reply.update(story=reply["story"][:-8] + "！")), "no_op"),
        ("distractor", lambda reply: None, "no_op"),
        ("perspective", lambda reply: reply.update(story=reply["story"] + "他走了。"), "first_person"),
        ("length", lambda reply: reply.update(story=reply["story"] + "他走了。"), "length"),
        ("surface", lambda reply: reply.update(story=reply["story"] + "他走了。"), "names_kept"),
        ("perspective", both(in_first_person, lambda reply: move_key(reply, "kept")), "key_moved"),
        ("perspective", both(in_first_person, lambda reply: move_key(reply, "changed")), "key_moved"),
        ("perspective", both(in_first_person, lambda reply: reply["items"].pop()), "item_set"),
        ("knowledge", lambda reply: she_saw_it(reply, "kept"), "declared_kept"),
        ("knowledge", both(she_saw_it, lambda reply: reply["items"][1].update(key="changed")), "declared_changed"),
        ("knowledge", both(she_saw_it, lambda reply: reply["items"][5].update(key="changed")), "declared_changed"),
        ("knowledge", both(she_saw_it, lambda reply: reply["items"][1].update(question="别的问题？")), "too_much"),
        ("power", both(writer.outranked, lambda reply: reply.update(writer.story("other"))), "too_much"),
        ("control", both(she_saw_it, lambda reply: reply.update(writer.story("other"))), "too_much"),
        ("control", both(she_saw_it, lambda reply: reply["items"][1].update(question="别的问题？")), "too_much"),
        ("control", both(she_saw_it, without(2, 3, 4, 5)), "item_set"),
        ("control", both(she_saw_it, without(1)), "no_key_moved"),
        ("knowledge", both(she_saw_it, without(2)), "item_set"),
        ("control", longer_by_a_sentence, "no_key_moved"),
        ("power", both(longer_by_a_sentence, reworded_reference), "no_key_moved"),
        ("distractor", both(new_distractors, longer), "too_much"),
    ],
)
def test_a_rewrite_that_breaks_its_declaration_is_rejected(rewrite, bank, kind, change, code):
    [candidate] = rewrite(kind, change)["candidates"]
    assert {fault["code"] for fault in candidate["faults"]} == {code}
    assert len(bank()) == 6


def test_a_control_may_leave_out_items_and_the_rest_keep_their_parents(cast, model, rewrite, bank):
    screener = Screener()
    model(screener, "critic")
    unit = rewrite("control", both(she_saw_it, without(2, 3)), screener=["critic"])
    parents, controls = bank(variant="original"), bank(variant="control")
    kept = [parents[at] for at in (0, 3, 4, 5)]
    assert [(each["parent_id"], each["question"]) for each in controls] == [(p["id"], p["question"]) for p in kept]
    assert [each["origin"]["key"] for each in controls] == ["changed", "kept", "kept", "kept"]
    assert (unit["outcome"], unit["left_out_ids"]) == ("accepted", [])
    assert parents[1]["question"] not in screener.criticised[0]
    assert parents[1]["question"] in cast.lead.page(f"/jobs/{Job.objects.get(kind='rewrite').pk}/results")


def test_the_preview_warns_of_unverified_parents_and_takes_whole_scenarios(cast, rewrite):
    def preview():
        return cast.lead.post(
            "projects/som/rewrites", writer="writer", kind=["length"], filter={"type": "open"}, dry_run=True
        ).json()

    assert (preview()["items"], "aren't verified yet: 6" in preview()["warnings"][0]) == (6, True)
    assert Exposure.objects.filter(user=cast.lead.user).count() == 6
    cast.ann.review()
    cast.ben.review()
    assert preview()["warnings"] == []


def test_a_variant_goes_stale_when_its_parent_is_repaired_and_can_then_be_made_again(cast, rewrite, bank):
    variant_id = rewrite("perspective", in_first_person)["item_ids"][0]
    assert "<ins>我在一旁。</ins>" in cast.lead.page(f"/items/{variant_id}/parent")
    again = {"writer": "writer", "kind": ["perspective"], "dry_run": True}
    parent = Item.objects.get(pk=variant_id).parent.item
    cast.lead.post(f"items/{parent.pk}/reopen", note="再审。")
    assert cast.lead.post("projects/som/rewrites", **again).json()["scenarios"] == 0
    cast.lead.edit(parent, question="她先去哪里？")
    assert [each["id"] for each in bank() if each["stale"]] == [variant_id]
    assert "Stale" in cast.lead.page(f"/items/{variant_id}")
    assert cast.lead.post("projects/som/rewrites", **again).json()["scenarios"] == 1


def test_a_lead_who_reviews_sees_no_key_of_a_job_without_a_warning_and_a_record(cast, rewrite):
    unit = rewrite("perspective", in_first_person)
    both_roles, job = cast.add("both", "lead", "reviewer"), Job.objects.get(kind="rewrite")
    seen = Exposure.objects.filter(user=both_roles.user)
    preview = both_roles.post("projects/som/rewrites", writer="writer", kind=["length"], dry_run=True).json()
    assert (preview["scenarios"], preview["sample_prompt"]) == (1, "")
    assert (
        both_roles.post("projects/som/rewrites", writer="writer", kind=["length"], filter={"paradigm": "1"}).status_code
        == 400
    )
    assert both_roles.get(f"jobs/{job.pk}/results").status_code == 400
    for address in (
        f"/jobs/{job.pk}",
        f"/jobs/{job.pk}/results",
        f"/jobs/{job.pk}/results/{unit['number']}",
        f"/items/{unit['item_ids'][0]}/parent",
    ):
        assert "她没有看见" not in both_roles.page(address)
    assert not seen.exists()
    assert "她没有看见" in both_roles.browser.post(f"/jobs/{job.pk}/results", {"open_key": "1"}, follow=True).text
    assert seen.count() == 12
    assert both_roles.take() is None


def test_a_longer_story_must_still_be_the_parents(rewrite):
    [candidate] = rewrite("length", lambda reply: reply.update(story=writer.story("other", size=450)["story"]))[
        "candidates"
    ]
    assert [fault["code"] for fault in candidate["faults"]] == ["too_much"]
