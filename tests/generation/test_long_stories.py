"""A story that passes every other check, but is too long for the bank, goes back to the writer."""

import pytest

from sombench_core.text import MAX_TEXT
from tests.generation.test_hardening import Probe, variants
from tests.support import rows, writer
from tests.support.cast import REVISE

OPTIONS = [option["text"] for option in writer.single()["options"]]


def rewrite(body):
    parent = writer.original(body)
    item = writer.single("母题1") | {"source": 1, "key": "kept"}
    return writer.outranked(writer.echo(body) | writer.story(1) | {"story": parent["story"], "items": [item]})


def repair(body):
    return {"story": writer.original(body)["story"], "knowledge": [], "item": writer.single(), "note": "改了问法。"}


@pytest.mark.parametrize(
    ("path", "asked", "reply", "outcome"),
    [
        (
            "generations",
            {"paradigm": ["1.1.1"], "perspective": "third_person", "length": "long"},
            writer.scenario,
            "accepted",
        ),
        ("rewrites", {"kind": ["power"]}, rewrite, "accepted"),
        ("hardenings", {"probe": ["probe"]}, lambda body: variants("甲题3"), "hardened"),
        ("items/{}/draft-repairs", {}, repair, "drafted"),
    ],
)
def test_a_story_that_the_bank_would_refuse_is_sent_back(cast, model, run, path, asked, reply, outcome):
    def too_long_at_first(body):
        written = reply(body)
        if len(body["messages"]) == 1:
            # Spaces don't count towards a story's length band.
            written.get("variants", [written])[0]["story"] += " " * MAX_TEXT + "完。"
        return written

    server = model(too_long_at_first)
    model(Probe(), "probe")
    [item] = cast.load(rows.single(story=writer.story(1)["story"], question="母题1", options=OPTIONS))
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    [unit] = run(path.format(item.pk), **asked)
    assert (unit["outcome"], len(server.requests)) == (outcome, 2)
    assert str(MAX_TEXT) in server.requests[1]["messages"][-1]["content"]
    assert len(unit["candidates"][0]["content"]["story"]) < MAX_TEXT
