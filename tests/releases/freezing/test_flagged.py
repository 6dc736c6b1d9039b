import re

import pytest
from django.core.management import call_command

from releases.models import Release
from releases.storage import folder_of
from sombench_site.operations.verify import verify
from tests.blindness.world import seen_by
from tests.releases.errata.test_disputes import CONTESTED
from tests.releases.freezing.test_changes_during_a_freeze import meanwhile, rule_on  # noqa: F401
from tests.support import rows
from tests.support.flagging import as_shown, flag

PAGE = "/p/som/freeze"


def freeze_on_page(cast, page, query=""):
    selection = re.search(r'name="selection" value="(\w+)"', page)[1]
    return cast.lead.browser.post(PAGE + query, {"version": "1.0", "selection": selection})


def card_of(release):
    return (folder_of(release) / "README.md").read_text()


def test_the_api_keeps_flagged_items_unless_told_and_says_so(cast):
    items = cast.verified(*rows.scenario())
    flag(items[0]), flag(items[0], "rationale")
    assert cast.lead.get("projects/som/release-preview").json()["flagged_items"] == [items[0].pk]
    kept = cast.lead.post("projects/som/releases", version="1").json()
    assert (kept["items"], kept["flagged"]) == (4, 1)
    assert kept["warnings"]
    assert "Of the released items, 1 had an open flag" in kept["methods"]["en"]
    clean = cast.lead.post("projects/som/releases", version="2", without_flagged=True).json()
    assert (clean["items"], clean["flagged"], clean["warnings"]) == (3, 0, [])
    assert clean["manifest"]["flagged"] == {"included": 0, "left_out": 1, "dismissed": 0, "doubted_parent": 0}
    assert clean["manifest"]["quality"] == kept["manifest"]["quality"]
    first, second = Release.objects.order_by("version")
    assert "Items with an open flag" in card_of(first)
    assert "Another 1 verified item had an open flag" in card_of(second)
    for release in (first, second):
        assert not verify(folder_of(release)).differences
        assert "也说得通" not in (folder_of(release) / "items.jsonl").read_text()


@pytest.mark.slow
def test_the_command_warns_of_flagged_items_and_leaves_them_out_if_told(cast, capsys):
    flag(cast.verified(*rows.scenario())[0])
    call_command("release", "freeze", "som", "1", "--json")
    out, err = capsys.readouterr()
    assert '"flagged": 1' in out
    assert "--without-flagged leaves out: 1." in err
    call_command("release", "freeze", "som", "2", "--json", "--without-flagged")
    assert '"flagged": 0' in capsys.readouterr().out


def test_the_page_leaves_flagged_items_out_unless_told(cast):
    items = cast.verified(*rows.scenario())
    flag(items[0])
    page = cast.lead.page(PAGE)
    assert items[0].current.question in page
    assert freeze_on_page(cast, page).status_code == 302
    assert Release.objects.get().entries.count() == 3


@pytest.mark.slow
def test_a_flag_raised_after_the_preview_stops_the_page_whichever_way_it_was_told(cast):
    items = cast.verified(*rows.scenario())
    for item, query in zip(items, ("", "?with_flagged=on"), strict=False):
        page = cast.lead.page(PAGE + query)
        flag(item)
        assert freeze_on_page(cast, page, query).status_code == 400
    assert freeze_on_page(cast, cast.lead.page(PAGE + query), query).status_code == 302
    assert Release.objects.get().manifest["flagged"]["included"] == 2


def test_a_flag_raised_while_the_files_are_written_stops_only_a_freeze_that_would_not_have_it(cast, meanwhile):  # noqa: F811
    items = cast.verified(*rows.scenario())
    meanwhile(lambda: flag(items[0]))
    assert cast.lead.post("projects/som/releases", version="1", without_flagged=True).status_code == 409
    meanwhile(lambda: flag(items[1]))
    assert cast.lead.post("projects/som/releases", version="1").status_code == 201


def test_a_variant_that_goes_in_while_its_parent_is_in_doubt_is_named_and_counted(cast):
    parent, variant = cast.verified(rows.single(id="a"), rows.multi(parent_id="a"))
    assert cast.lead.get("projects/som/release-preview").json()["doubted_parent"] == 0
    flag(parent, "suspected_wrong_key")
    assert f'href="/items/{variant.pk}"' in cast.lead.page(PAGE)
    assert variant.current_id in seen_by(cast.lead)
    [warning] = cast.lead.post("projects/som/releases", version="1", without_flagged=True).json()["warnings"]
    assert "1 is a variant of an item that was flagged" in warning in card_of(Release.objects.get())
    for action in ("repair", "dismiss"):
        cast.lead.post("projects/som/flags/bulk", action=action, items=as_shown(cast.lead), note="要改。")
    shown = cast.add("pat", "lead", "reviewer").get("projects/som/release-preview").json()
    assert (shown["doubted_parent"], shown["doubted_parent_items"]) == (1, None)


def test_a_release_counts_dismissed_flags_and_cannot_be_empty(cast):
    flag(*cast.verified(rows.single()))
    assert cast.lead.post("projects/som/releases", version="1", without_flagged=True).status_code == 409
    cast.lead.post("projects/som/flags/bulk", action="dismiss", items=as_shown(cast.lead), note="误报。")
    frozen = cast.lead.post("projects/som/releases", version="1", without_flagged=True).json()
    assert "A lead had dismissed a flag on 1 of" in frozen["methods"]["en"]


def test_a_lead_who_takes_seats_learns_only_how_many_are_flagged(cast):
    cast.released(rows.single(story="旧。" + rows.STORY))
    items = cast.verified(*rows.scenario())
    flag(items[0])
    pat = cast.add("pat", "lead", "reviewer")
    preview = pat.get("projects/som/release-preview", without_flagged=True).json()
    assert (preview["flagged"], preview["flagged_items"], preview["counts"]["items"]) == (1, None, 4)
    assert preview["since"]["added"] == [item.pk for item in items]
    assert not seen_by(pat)


@pytest.mark.slow
def test_the_preview_warns_of_an_erratum_that_would_go_in_unchanged(cast):
    items = cast.released(*rows.scenario())
    rule_on(cast, items[0], CONTESTED)
    assert cast.lead.get("projects/som/release-preview").json()["unmended_errata"] == [items[0].pk]
    assert f'href="/items/{items[0].pk}"' in cast.lead.page(PAGE)
    assert cast.lead.post("projects/som/releases", version="2").json()["warnings"]
    cast.lead.post(f"items/{items[0].pk}/discard", note="有争议。")
    assert cast.lead.get("projects/som/release-preview").json()["unmended_errata"] == []
