"""An upgrade leaves a project's stored prompts alone, and offers the newer text."""

import pytest

from generation import prompts

PAGE, API = "/p/som/prompts/scenario", "projects/som/prompts/scenario"


@pytest.fixture
def upgraded(cast, model):
    model(lambda body: {})
    [stored] = prompts.versions_of(cast.project, "scenario")
    stored.text = stored.text.replace("交稿前请逐项自查", "请检查")
    stored.save(force_insert=True)
    return stored


def is_warned(cast):
    warnings = cast.lead.post("projects/som/generations", writer="writer", dry_run=True).json()["warnings"]
    return any("SoMBench" in each for each in warnings)


def test_a_new_project_is_offered_nothing(cast, model):
    model(lambda body: {})
    assert (cast.lead.get(API).json()["newer_shipped_text"], is_warned(cast)) == (None, False)


def test_the_newer_text_is_offered_until_it_is_taken_and_then_counts_as_unedited(cast, upgraded):
    newer = cast.lead.get(API).json()["newer_shipped_text"]
    assert newer == prompts.shipped_text("scenario", "zh") and is_warned(cast)
    assert "<ins>" in cast.lead.page(PAGE)
    assert cast.lead.browser.post(PAGE, {"text": newer.replace("\n", "\r\n"), "base": 1}).status_code == 302
    [taken, _old] = prompts.versions_of(cast.project, "scenario")
    assert (taken.text, taken.author, is_warned(cast)) == (newer, None, False)
    assert 'id="newer"' not in cast.lead.page(PAGE)


def test_an_edited_prompt_is_offered_the_newer_text_but_not_warned_of(cast, upgraded):
    cast.lead.browser.post(PAGE, {"text": upgraded.text + "\n多写对话。", "base": 1})
    assert 'id="newer"' in cast.lead.page(PAGE) and not is_warned(cast)
