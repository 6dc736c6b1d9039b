from dataclasses import replace

from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from annotation.enums import Change
from annotation.flags.raising import open_flags
from annotation.flags.wording import detail
from annotation.lineage import stale_variants
from annotation.models import Item
from annotation.records import item_content
from tests.support.episodes import add_episode, episode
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


def test_a_finding_follows_the_turns_before_it_and_no_later_one(cast):
    rows, turns = episode(), add_episode(cast.project)
    flag(turns[2], "broken_path", quote="吴阿姨高兴地走了")
    flag(turns[2], "sibling_giveaway", quote="请老何来决定贴不贴")
    flag(turns[1], "wrong_skill")
    raised = flagged()
    edit(turns[3], event="第二天，有人白等了一上午。")
    edit(turns[0], rationale="你只是听说。")
    assert flagged() == raised
    edit(turns[0], reactions=["吴阿姨将信将疑。", *rows[0]["reactions"][1:]])
    assert flagged() == []
    edit(turns[0], reactions=rows[0]["reactions"])
    assert flagged() == raised
    edit(turns[1], skill="update")
    assert [kind for _turn, kind, _quote in flagged()] == ["broken_path", "sibling_giveaway"]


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
