import pytest

from tests.support import rows, writer
from tests.support.cast import PASS, REVISE, status_of


@pytest.fixture
def drafted(cast, model, run):
    server = model(
        lambda body: {
            "story": writer.original(body)["story"],
            "knowledge": [],
            "item": writer.single("改好的问题？"),
            "note": "改了问法。",
        }
    )
    [item] = cast.load(rows.single(story=writer.OPENING, options=["错的甲处", "旧的选项", "对的地方", "错的丙处"]))
    assert cast.lead.post(f"items/{item.pk}/draft-repairs", writer="writer").status_code == 409
    cast.ann.review(REVISE | {"note": "问法不清 {{paradigm}}"})
    cast.ben.review(REVISE)
    [unit] = run(f"items/{item.pk}/draft-repairs")
    assert "问法不清 {{paradigm}}" in server.requests[0]["messages"][0]["content"]
    return item, unit["candidates"][0]["id"]


def test_a_draft_changes_nothing_until_a_lead_accepts_or_edits_it(cast, drafted):
    item, draft = drafted
    assert status_of(item) == "needs_revision"
    assert "改好的问题？</textarea>" in cast.lead.page(f"/draft-repairs/{draft}")
    assert cast.editor.post(f"draft-repairs/{draft}/accept").status_code == 403
    record = cast.lead.post(f"draft-repairs/{draft}/accept", rationale="负责人改写的解析。").json()
    assert [record[name] for name in ("question", "rationale", "status")] == [
        "改好的问题？",
        "负责人改写的解析。",
        "in_review",
    ]
    assert (record["options"], record["answer"]) == (["错的甲处", "错的乙处", "对的地方", "错的丙处"], ["C"])
    assert (record["origin"]["drafted_by"], record["origin"]["model_written"]) == ("scripted-model", True)


def test_a_draft_of_an_outdated_revision_is_refused(cast, drafted):
    item, draft = drafted
    cast.editor.edit(item, question="编辑先改了？")
    assert cast.lead.post(f"draft-repairs/{draft}/accept").status_code == 409
    cast.lead.page(f"/draft-repairs/{draft}", 409)


@pytest.mark.parametrize("edited_since", [False, True])
def test_the_writer_is_told_the_ruling_on_a_dispute_and_not_the_reviews_that_passed_the_item(cast, model, edited_since):
    model(lambda body: {})
    [item] = cast.released(rows.single())
    if edited_since:
        assert cast.lead.edit(item, rationale="补上解析。").status_code == 201
    cast.ann.post("projects/som/disputes", item=item.pk, reason="我认为应该选B。")
    cast.adjudicator.adjudicate(REVISE | {"note": "裁决的理由"})
    prompt = cast.lead.post(f"items/{item.pk}/draft-repairs", writer="writer", dry_run=True).json()["sample_prompt"]
    assert "裁决的理由" in prompt and PASS["note"] not in prompt
