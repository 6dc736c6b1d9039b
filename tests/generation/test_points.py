"""Scoring points from the writer, and before hardening's judges."""

import pytest

from gateway.models import Endpoint
from generation.writing.parsing import item_values
from generation.writing.reply_schemas import WrittenItem
from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows, writer

POINTS = ["她没看见钥匙被拿走", "她以为钥匙还在"]


def test_a_new_scenarios_open_item_keeps_the_writers_points(model, run, bank):
    def reply(body):
        written = writer.scenario(body)
        return written | {"items": [each | {"points": POINTS} for each in written["items"]]}

    server = model(reply)
    run("generations", paradigm=["1.1.2"], perspective="third_person", length="short")
    assert [(each["type"], each["points"]) for each in bank() if each["points"]] == [("open", POINTS)]
    assert "得分要点" in server.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("is_old", [False, True])
def test_judges_get_the_points_and_no_probes_name_unless_the_job_began_without(cast, model, is_old):
    [parent] = cast.load(rows.open_item(paradigm="1.1.2", variant="knowledge"))
    variant = {"variant": "length", "parent_id": parent.pk, "paradigm": "1.1.2"}
    cast.load(rows.open_item(story="无要点。", **variant), rows.open_item(story="有要点。", points=POINTS, **variant))
    model(lambda body: "unused")
    model(lambda body: "我是 secret-model，她会意外。", "probe")
    Endpoint.objects.filter(name="probe").update(model="secret-model")
    judge = model(lambda body: {"reasons": "好", "scores": [2] * 5}, "judge")
    asked = {"writer": "writer", "probe": ["probe"], "judge": ["judge"], "samples": 1}
    response = cast.lead.post("projects/som/hardenings", **asked, filter={"variant": "length"})
    assert response.status_code == 201, response.text
    job = Job.objects.get()
    if is_old:
        del job.params["reply_form"]
        job.save(update_fields=["params"])
    work_here(job)
    without, with_points = sorted(
        (str(body["messages"]) for body in judge.requests), key=lambda text: POINTS[0] in text
    )
    assert "得分要点 2" in with_points and POINTS[1] in with_points
    assert ("secret-model" in without, "忠于材料" not in without) == (is_old, is_old)


@pytest.mark.parametrize(("reference", "points"), [(None, POINTS), ("她会直接去茶水间。", [])])
def test_a_reply_without_points_keeps_the_originals_only_with_their_reference(reference, points):
    written = writer.item("open", "她为什么意外？")
    original = {"reference": written["reference"], "points": POINTS}
    item = WrittenItem(**written | {"reference": reference or written["reference"]})
    assert item_values(item, "zh", original=original)["points"] == points


@pytest.mark.parametrize(
    ("kind", "name", "key", "codes"),
    [("power", "林晓", "changed", ["points_kept"]), ("surface", "陈岚", "kept", ["absent_name"])],
)
def test_a_rewrite_must_bring_its_points_up_to_date(cast, model, run, kind, name, key, codes):
    told = writer.story("parent")
    cast.load(rows.open_item(story=told["story"], question="她为什么意外？", points=["林晓以为钥匙还在"]))

    def reply(body):
        echoed = writer.echo(body)
        echoed["items"][0] |= {"reference": "她早就知道了。", "key": key}
        echoed["cast"][0]["name"] = name
        return echoed | {"story": told["story"].replace("林晓", name) + "赵明是她的上司。"}

    model(reply)
    [unit] = run("rewrites", kind=[kind])
    assert [fault["code"] for fault in unit["candidates"][0]["faults"]] == codes
