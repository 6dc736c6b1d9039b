"""An episode is released whole or not at all."""

import json
import re

import yaml
from pyarrow import parquet

from annotation.models import Exposure
from releases.freezing import freeze as freezing
from sombench_site.operations.verify import verify
from tests.releases.conftest import lines, printed, refusal
from tests.releases.test_verify import forge
from tests.support import rows
from tests.support.episodes import episode, mark_verified
from tests.support.flagging import flag

OTHER = "你是新来的图书管理员。"


def preview(person, **query):
    return person.get("projects/som/release-preview", **query).json()


def holders(figures):
    return [each["by"] and (each["by"]["turn"], each["by"]["reason"]) for each in figures["held_back"]]


def configs(folder):
    front = yaml.safe_load((folder / "README.md").read_text().split("---\n")[1])
    return {each["config_name"]: [file["path"] for file in each["data_files"]] for each in front["configs"]}


def test_turns_are_in_the_item_files_and_in_none_that_is_read_a_row_at_a_time(cast, export):
    first, second, *later = episode()
    cast.load(second, rows.single(), first)
    mark_verified(cast, cast.load(*later))
    previewed = preview(cast.lead)
    made = cast.lead.post("projects/som/releases", version="1.0", selection=previewed["selection"]).json()
    folder = export()
    assert made["manifest"]["counts"] == previewed["counts"]
    assert [made["manifest"]["counts"][name] for name in ("items", "episodes", "turns")] == [5, 1, 4]
    assert "4 are the turns of 1 scripted episode" in made["methods"]["en"]
    items = lines(folder / "items.jsonl")
    assert [each["turn"] for each in items] == [1, 2, 3, 4, None]
    sizes = {name: parquet.read_table(folder / path).num_rows for name, [path] in configs(folder).items()}
    assert sizes == {"default": 1, "someval": 1, "episodes": 4}
    assert [len(lines(folder / f"inspect-ai/{name}.jsonl")) for name in ("test", "episodes-test")] == [1, 1]
    assert "only the single-turn items: 1 of the 5" in (folder / "README.md").read_text()
    assert verify(folder).differences == []
    receipt = printed("release", "receipt", "som", "1.0")
    assert not any(turn["event"] in receipt or turn["skill"] in json.loads(receipt)["counts"] for turn in episode())
    assert cast.import_bytes((folder / "episodes/test.parquet").read_bytes(), update=True).unchanged == 4
    assert "episodes" not in preview(cast.lead, type="single")["counts"]
    assert holders(preview(cast.lead, type="single")) == [(3, "filtered")]

    forge(folder, "items.jsonl", '"turn": 4', '"turn": 5')
    forge(folder, "items.jsonl", '"split": "test"', '"split": "dev"')
    forge(folder, "items.jsonl", '"吴阿姨高兴地走了。", ', "")
    found = " ".join(verify(folder).differences)
    for words in ("the turns are 1, 2, 3, 5", "differ in their story or their split", "line 1: its reactions"):
        assert words in found


def test_one_turn_holds_its_episode_back_and_the_funnel_still_adds_up(cast, export):
    turns = mark_verified(cast, cast.load(*episode(), *episode(OTHER)[:2]))
    ours = [turn for turn in turns if turn.scenario.current.story != OTHER]
    flag(ours[1])
    assert (holders(preview(cast.lead)), holders(preview(cast.lead, without_flagged=True))) == ([], [(2, "flagged")])
    printed("release", "freeze", "som", "1.0", "--without-flagged")
    manifest = verify(folder := export()).manifest
    assert (manifest["held_back"], manifest["flagged"]["left_out"]) == ({"episodes": 1, "turns": 3}, 1)
    assert (verify(folder).differences, manifest["funnel"]["verified"]) == ([], 2)
    assert list(configs(folder)) == ["episodes"]
    assert {"data", "someval", "lm-eval"}.isdisjoint(path.name for path in folder.iterdir())
    assert "and this release has none" in (folder / "README.md").read_text()

    cast.lead.post(f"items/{ours[2].pk}/reopen", note="再看看。")
    [other] = [turn for turn in turns if turn not in ours and turn.current.turn == 2]
    cast.lead.post(f"items/{other.pk}/discard", note="多余。")
    assert holders(preview(cast.lead)) == [(3, "unverified"), (1, "alone")]
    assert "No whole episode" in refusal("release", "freeze", "som", "2.0")


def test_a_lead_who_takes_seats_learns_no_later_turn_unrecorded(cast):
    cast.released(rows.single())
    turns = mark_verified(cast, cast.load(*episode()))
    printed("release", "freeze", "som", "2.0")
    waiting = mark_verified(cast, cast.load(*episode(OTHER)))
    cast.released(rows.multi(), version="3.0", type="multi")
    cast.lead.post(f"items/{waiting[2].pk}/reopen", note="再看看。")
    lead = cast.add("sam", "lead", "reviewer")
    figures, page = preview(lead), lead.page("/p/som/freeze")
    assert (holders(figures), figures["counts"]["items"], sum(figures["pending"].values())) == ([None], 6, 1)
    for name in ("counts", "reviews", "pending", "since_counts"):
        assert figures[name] == preview(cast.lead)[name]
    assert (figures["since"]["added"][1:], figures["since_counts"]["added"]) == ([turns[0].pk], 5)
    assert "which of its turns is hidden" in page
    assert preview(lead, type="single")["pending"]["in_review"] == 1
    page += lead.page("/p/som/freeze?list=items")
    assert OTHER in page
    for turn in [*turns[1:], *waiting[1:]]:
        assert not any(
            text in page + json.dumps(figures, ensure_ascii=False) for text in (turn.pk, turn.current.question)
        )
    assert not Exposure.objects.filter(user=lead.user).exists()
    changes = lead.get("projects/som/releases/2.0/changes", since="1.0", keys=True).json()
    assert [each["turn"] for each in changes["results"]] == [1, 2, 3, 4]
    assert Exposure.objects.filter(user=lead.user, revision__item__in=turns).count() == 4


def test_a_turn_that_is_added_during_a_freeze_stops_it(cast, monkeypatch):
    mark_verified(cast, cast.load(*episode()[:2]))
    write_files = freezing._write_files

    def write_slowly(*arguments):
        cast.load(episode()[2])
        return write_files(*arguments)

    monkeypatch.setattr(freezing, "_write_files", write_slowly)
    assert "gained a turn" in refusal("release", "freeze", "som", "1.0")
    assert not cast.project.releases.exists()


def test_the_freeze_page_lists_what_it_counts_and_names_turns_by_their_episode(cast):
    turns = mark_verified(cast, cast.load(*episode()))
    held = mark_verified(cast, cast.load(*episode(OTHER)[:3]))
    printed("release", "freeze", "som", "1.0")
    cast.lead.post(f"items/{turns[2].pk}/discard", note="多余。")
    cast.lead.post(f"items/{held[1].pk}/reopen", note="再看看。")
    figures, page = preview(cast.lead), cast.lead.page("/p/som/freeze")
    removed = sorted([*turns[2:], *held], key=lambda each: each.scenario_id)
    assert figures["since"]["removed"] == [each.pk for each in removed]
    assert [each["scenario_id"] for each in figures["shortened"]] == [turns[0].scenario_id]
    assert f"{OTHER} · Turn 3" in page and "with fewer turns than before" in page
    listed = cast.lead.page(re.search(r'href="([^"]*)">See these items', page)[1])
    assert re.findall(r"/items/(\w+)", listed) == [each.pk for each in turns[:2]]
    printed("release", "freeze", "som", "2.0")
    assert f"Turn 3 of “{OTHER}”" in printed("release", "compare", "som", "1.0", "2.0")
    assert OTHER in cast.lead.page("/p/som/releases/2.0/changes")
