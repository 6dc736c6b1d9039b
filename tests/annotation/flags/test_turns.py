from dataclasses import replace

from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from annotation.enums import Change, FlagClosure
from annotation.flags.raising import close_flags, open_flags
from annotation.flags.wording import detail
from annotation.lineage import stale_variants
from annotation.models import Item
from annotation.records import item_content
from tests.support.episodes import OPENING, add_episode, episode
from tests.support.flagging import flag


def edit(turn, **fields):
    item = Item.objects.get(pk=turn.pk)
    changes = Changeset(project=item.project, author=None)
    content = replace(item_content(item.current), **fields)
    changes.revise_item(item, item.scenario, content, change=Change.EDITED, origin={"kind": "person"})
    changes.store()


def flagged():
    return sorted(open_flags().values_list("item__current__turn", "kind", "quote"))


def test_a_turn_may_quote_and_name_what_came_before_it_but_nothing_later(cast):
    rows = episode(knowledge=[{"who": "吴阿姨", "knows": "电梯坏了", "how": "住在楼里"}])
    rows[0]["evidence"] = ["电梯维修批了吗", "维修已批准", "吴阿姨皱了皱眉"]
    rows[1]["evidence"] = ["只听说大概能批", "电梯维修批了吗", "吴阿姨皱了皱眉", "维修已批准"]
    rows[2]["question"] = "你应当先告诉吴阿姨。"
    turns = add_episode(cast.project, rows)
    assert flagged() == [(1, "evidence", "吴阿姨皱了皱眉"), (1, "evidence", "维修已批准")]
    assert "in an event or reaction before this question" in detail(open_flags().first())

    edit(turns[0], evidence=[], event="有人问你进展。", question="你怎么回答？", reactions=["好。", "行。", "哦。"])
    assert flagged() == [
        (2, "evidence", "吴阿姨皱了皱眉"),
        (2, "evidence", "电梯维修批了吗"),
        (3, "absent_name", "吴阿姨"),
    ]
    edit(turns[0], event=rows[0]["event"], reactions=rows[0]["reactions"])
    assert flagged() == []


def test_someone_who_is_edited_out_of_an_event_is_missed_without_a_table(cast):
    turns = add_episode(cast.project)
    edit(turns[0], event="邻居在楼下拦住你。")
    assert flagged() == [(1, "absent_name", "吴阿姨")]


def test_a_finding_stays_while_its_turn_and_the_words_that_it_quotes_do(cast):
    rows, turns = episode(), add_episode(cast.project)
    flag(turns[2], "broken_path", quote="吴阿姨高兴地走了")
    flag(turns[2], "sibling_giveaway", quote="请老何来决定贴不贴")
    flag(turns[1], "wrong_skill")
    flag(turns[2], "lead_doubt", "person", author=cast.lead.user)
    raised = flagged()
    edit(turns[3], event="第二天，有人白等了一上午。")
    edit(turns[0], rationale="你只是听说。")
    edit(turns[0], event=rows[0]["event"].replace("楼下", "楼前"))
    assert flagged() == raised
    edit(turns[0], reactions=["吴阿姨将信将疑。", *rows[0]["reactions"][1:]])
    assert flagged() == [each for each in raised if each[1] != "broken_path"]
    edit(turns[0], reactions=rows[0]["reactions"])
    assert flagged() == raised
    edit(turns[1], skill="update")
    assert [kind for _turn, kind, _quote in flagged()] == ["broken_path", "lead_doubt", "sibling_giveaway"]
    edit(turns[2], event="一位住户要你改日期。")
    assert flagged() == []


def test_a_finding_outlasts_a_move_and_an_edit_of_the_opening_that_spares_its_quote(cast):
    turns = add_episode(cast.project)
    flag(turns[1], "early_giveaway", quote="主任是周敏 … 大概能批")
    flag(turns[2], "wrong_key")
    moved = {turns[3].pk: {"base": 1, "turn": 3}}
    story = OPENING.replace("上周", "上星期")
    saved = cast.lead.post(f"items/{turns[2].pk}/revisions", base=1, note="换序。", turn=4, story=story, siblings=moved)
    assert saved.status_code == 201, saved.text
    assert [each[:2] for each in flagged()] == [(2, "early_giveaway"), (4, "wrong_key")]
    cast.lead.post(f"items/{turns[0].pk}/revisions", base=2, note="改开头。", story=story.replace("大概能批", "在办"))
    assert flagged() == [(4, "wrong_key", "")]


def test_a_dismissal_holds_until_a_screener_finds_the_fault_on_another_path(cast):
    turns = add_episode(cast.project)
    flag(turns[2], "wrong_key")
    close_flags(open_flags(), FlagClosure.DISMISSED)
    flag(turns[2], "wrong_key")
    edit(turns[1], event="周敏来电话说批了。")
    assert flagged() == []
    flag(turns[2], "wrong_key")
    assert flagged() == [(3, "wrong_key", "")]


def test_a_variant_goes_stale_with_its_parents_event_or_reaction(cast):
    rows, turns = episode(), add_episode(cast.project)
    changes, origin = Changeset(project=cast.project, author=None), {"kind": "import"}
    story = clean_scenario({"language": "zh", **rows[0]})
    scenario = changes.add_scenario(story, origin=origin, family_id=turns[0].family_id, variant="surface")
    for row, parent in zip(rows, turns, strict=True):
        content = clean_item(row, language="zh")
        changes.add_item(scenario, content, origin=origin, draft=False, batch=parent.batch, parent_id=parent.current_id)
    changes.store()
    edit(turns[2], event="一位住户要你改日期。", reactions=["他走了。"])
    assert flagged() == [(3, "stale", "")]
    assert detail(open_flags().get()).endswith("Event, Reactions.")
    edit(turns[2], event=rows[2]["event"], reactions=rows[2]["reactions"])
    assert flagged() == []
    edit(turns[1], skill="update")
    assert flagged() == [(2, "stale", "")] and stale_variants(Item.objects.all()).count() == 1
