"""Hits against false alarms on controls, and pairs whose key flips apart from those whose key stays."""

import csv
import html
import io
import re

import numpy as np
import pytest

from evaluation.figures.key_pairs import key_pairs
from evaluation.runs import item_sets, starting
from evaluation.runs.key_changes import key_facts
from sombench_site.operations.verify import verify
from tests.support import rows

OPTIONS = rows.single()["options"]


def choosing(text_for):
    def reply(body):
        prompt = body["messages"][0]["content"]
        letter = re.search(rf"([A-D])\. {text_for(prompt)}", prompt)[1]
        return f"\\boxed{{{letter}}}"

    return reply


@pytest.fixture
def bank(lab):
    """Two families. In each control one key flips and one stays. The second lists its options in another order."""
    for number, (options, drawer, wall) in enumerate([(OPTIONS, "A", "B"), (OPTIONS[::-1], "D", "C")]):
        story = {"story": f"故事{number}。"}
        flips, stays = lab.cast.load(rows.single(**story), rows.single(question="她把钥匙放在哪里？", **story))
        control = {"story": f"对照{number}。", "variant": "control", "options": options}
        lab.cast.load(
            rows.single(parent_id=flips.pk, answer=[wall], **control),
            rows.single(parent_id=stays.pk, question="她把钥匙放在哪里？", answer=[drawer], **control),
        )
    lab.model("m", choosing(lambda prompt: OPTIONS[0]))


def shares(group):
    return {name: each["share"] for name, each in group.items() if isinstance(each, dict) and "share" in each}


def test_a_model_that_always_gives_the_templates_answer_shows_as_such(lab, bank):
    run = lab.evaluate("--trial", "--shuffle", "--repeats", "2", version=None)["run"]
    report = lab.file("report.json")
    controls, groups = report["controls"], report["key_pairs"]["control"]
    assert report["overall"]["accuracy"] == 0.75
    assert shares(controls) == {"hits": 1, "false_alarms": 1, "both_right": 0, "no_answer": 0}
    assert (controls["pairs"], controls["n"], controls["families"]) == (2, 4, 2)
    difference = controls["hits_minus_false_alarms"]
    assert difference["low"] < difference["difference"] == 0 < difference["high"]
    assert shares(groups["flips"]) == {"parent_right": 1, "variant_right": 0, "both_right": 0}
    assert shares(groups["stays"]) == {"parent_right": 1, "variant_right": 1, "both_right": 1}
    assert verify(lab.folder / "out").differences == []

    lead = lab.cast.lead
    assert lead.get(f"runs/{run}").json()["report"]["controls"] == controls
    cells = csv.DictReader(io.StringIO((lab.folder / "out" / "report.csv").read_text("utf-8-sig")))
    [alarms] = [row for row in cells if (row["by"], row["value"]) == ("controls", "false_alarms")]
    assert (alarms["share"], alarms["accuracy"], alarms["pairs"]) == ("1.0", "", "2")
    assert "false_alarms_low" in lead.get(f"runs/{run}", csv="controls").getvalue().decode()
    links = re.findall(r'href="[^"]+\?((?:key|control)_pair[^"]+)"', lead.page(f"/runs/{run}"))
    found = [len(lead.get(f"runs/{run}/answers?{html.unescape(link)}").json()["results"]) for link in links]
    assert found == [4, 4, 8, 4, *[4, 4, 8] * 2]


def test_a_model_that_reads_the_story_has_hits_and_no_false_alarms(lab, bank):
    lab.model("reader", choosing(lambda prompt: OPTIONS["对照" in prompt and "先去哪里" in prompt]))
    lab.evaluate("--trial", version=None, model="reader")
    assert shares(lab.file("report.json")["controls"]) == {
        "hits": 1, "false_alarms": 0, "both_right": 1, "no_answer": 0,
    }  # fmt: skip


def test_the_public_form_does_not_tell_which_items_share_a_key(lab, bank):
    lab.command("run", "export", lab.evaluate("--trial", version=None)["run"], lab.folder / "public", "--public")
    assert [lab.file("report.json", "public")[name] for name in ("controls", "key_pairs")] == [None, None]
    assert not any(b"flips" in path.read_bytes() for path in (lab.folder / "public").iterdir())
    assert verify(lab.folder / "public").differences == []


def test_a_report_of_an_earlier_version_keeps_its_sections(lab, bank, monkeypatch):
    monkeypatch.setattr(starting, "REPORT_VERSION", 2)
    run = lab.evaluate("--trial", version=None)["run"]
    assert not lab.file("report.json").keys() & {"controls", "key_pairs"}
    assert verify(lab.folder / "out").differences == [] and "False alarms" not in lab.cast.lead.page(f"/runs/{run}")


def test_items_that_an_earlier_version_listed_are_compared_by_their_texts_too(lab, bank, monkeypatch):
    with monkeypatch.context() as earlier:
        facts, later = item_sets._facts, {"key_change", "parent_key", "own_rubric"}
        earlier.setattr(
            item_sets, "_facts", lambda *args: [{k: each[k] for k in each.keys() - later} for each in facts(*args)]
        )
        lab.evaluate("--trial", version=None)
    report = lab.file("report.json")
    assert [report["key_pairs"]["control"][change]["pairs"] for change in ("flips", "stays")] == [2, 2]
    assert shares(report["controls"])["false_alarms"] == 1
    assert verify(lab.folder / "out").differences == []


def answered(family, number, on_parent, on_control):
    """A pair with the keys A and B."""
    pair = []
    for variant, key, given in (("original", "A", on_parent), ("control", "B", on_control)):
        outcome = {key: "correct", "": "unreadable", None: "unscored"}.get(given, "wrong")
        record = {"id": f"{family}.{number}.{variant}", "family_id": family, "variant": variant, "repeat": 0}
        record |= {"key_change": "flips", "parent_key": ["A"]}
        record |= {"key": [key], "answer": [given] if given else None, "outcome": outcome}
        pair.append(record | {"rewrite_of": pair[0]["id"] if pair else None})
    return pair


def test_only_the_parents_answer_is_a_false_alarm_and_errors_are_clustered_by_family():
    from statsmodels.api import OLS

    given = [("f", "A", "A"), ("f", "A", "A"), ("g", "A", "C"), ("g", "C", ""), ("h", "A", "B"), ("h", "A", None)]
    records = [
        record for number, (family, *answers) in enumerate(given) for record in answered(family, number, *answers)
    ]
    controls = key_pairs(records)["controls"]
    assert shares(controls) == {"hits": 0.8, "false_alarms": 0.4, "both_right": 0.2, "no_answer": 0.2}
    for name, values in (("false_alarms", [1, 1, 0, 0, 0]), ("hits_minus_false_alarms", [0, 0, 1, 0, 1])):
        fit = OLS(values, np.ones(5)).fit(cov_type="cluster", cov_kwds={"groups": np.array([0, 0, 1, 1, 2])})
        assert controls[name]["stderr"] == pytest.approx(fit.bse[0])


@pytest.mark.parametrize(
    ("kind", "reference", "declared", "change"),
    [
        ("knowledge", "别的说法。", "changed", "flips"),
        ("knowledge", "别的说法。", "kept", "stays"),
        ("knowledge", "别的说法。", "", "unknown"),
        ("knowledge", rows.open_item()["reference"], "changed", "stays"),
        ("surface", "别的说法。", "", "stays"),
    ],
)
def test_an_open_items_key_flips_only_on_the_writers_word(kind, reference, declared, change):
    variant = rows.open_item(variant=kind, reference=reference, points=[])
    assert key_facts(variant, rows.open_item(points=[]), declared=declared)["key_change"] == change


@pytest.mark.parametrize(
    ("options", "facts"),
    [(["抽屉里", "柜子", "桌上"], ("flips", ["A"])), (["柜子", "抽屉里", "桌上"], ("unknown", None))],
)
def test_a_reworded_option_is_known_by_its_place_only_if_the_others_kept_theirs(options, facts):
    parent = rows.single(options=["抽屉", "柜子", "桌上"], answer=["A"])
    found = key_facts(rows.single(variant="control", options=options, answer=["B"]), parent)
    assert (found["key_change"], found["parent_key"]) == facts
