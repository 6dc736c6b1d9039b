"""A new episode, and a further turn, through the editor's forms and the API."""

import pytest

from annotation.models import Item
from tests.support.episodes import OPENING, add_episode, episode
from tests.support.families import Editor

NEW = "/p/som/items/new?episode=1"


def typed(row, prefix=""):
    """A row of `episode()`, as its form takes it."""
    fields = {name: row[name] for name in ("event", "type", "question", "skill", "reference") if name in row}
    fields["points"] = "\n".join(row.get("points", ()))
    if row["type"] == "single":
        fields["answer"] = row["answer"]
        for name, values in (("option", row["options"]), ("reaction", row["reactions"]), ("move", row["moves"])):
            # Row B is left blank.
            fields |= {f"{name}_{letter}": value for letter, value in zip("ACD", values, strict=True)}
        fields["answer"] = ["ACD"["ABC".index(row["answer"][0])]]
    else:
        fields |= {"reaction": row["reactions"][0], "judgment": row.get("answer", [])}
    return {f"{prefix}{name}": value for name, value in fields.items()}


def stored(cast, rows):
    found = cast.lead.get("projects/som/items").json()["results"]
    return [{name: record[name] for name in row} for record, row in zip(found, rows, strict=True)]


@pytest.mark.slow
def test_an_episode_is_saved_in_the_order_of_its_numbers_after_its_faults_are_shown(cast):
    rows, fields = episode(), {"story": OPENING, "t1-turn": ""}
    for slot, row in zip((7, 2, 3, 12), rows, strict=True):
        fields |= typed(row, f"t{slot}-") | {f"t{slot}-turn": str(row["turn"])}
    tab = Editor(cast.lead, NEW)
    assert tab.send(fields | {"t2-reaction_C": "", "t12-event": ""}, "draft") == 400
    assert "The reaction to option B is empty." in tab.text and tab.text.count('class="fault"') == 2
    assert tab.value("t3-reaction") == rows[2]["reactions"][0] and not Item.objects.exists()
    assert tab.send(fields | {"story": ""}, "draft") == 400 and "needs a story" in tab.text
    # The last turn may quote the first event, and the first turn may not quote the last.
    quotes = {"t12-evidence": "在楼下拦住你", "t7-evidence": "白等了一上午"}
    assert tab.send(fields | quotes, "draft") == 200
    assert (tab.text.count("白等了一上午"), tab.text.count("在楼下拦住你")) == (3, 2)
    assert tab.send(press="draft") == 302
    assert stored(cast, rows) == rows and {each.status for each in Item.objects.all()} == {"draft"}


def test_one_turn_is_no_episode(cast):
    fields = {"story": OPENING, "language": "zh", "t1-turn": "1", **typed(episode()[0], "t1-")}
    response = cast.lead.browser.post(NEW, fields)
    assert response.status_code == 400 and "2 to 12 turns" in response.text and not Item.objects.exists()


def test_a_turn_is_added_at_the_end_unless_the_episode_changed_meanwhile(cast):
    rows = episode()
    turns = add_episode(cast.project, rows[:3])
    address = f"/p/som/items/new?scenario={turns[0].scenario_id}"
    assert cast.add("lin", "lead", "reviewer").browser.get(address).url == f"/scenarios/{turns[0].scenario_id}"
    tab = Editor(cast.lead, address)
    cast.lead.edit(turns[2], reactions=["他走了。"])
    assert tab.send(typed(rows[3])) == 400 and "他走了。" in tab.text
    assert tab.send() == 302
    assert stored(cast, rows)[3] == rows[3]


def test_the_api_takes_an_episode_turn_by_turn(cast):
    first, *later = episode()
    assert cast.lead.post("projects/som/items", **later[0]).status_code == 400
    scenario_id = cast.lead.post("projects/som/items", **first, draft=True).json()["scenario_id"]

    def send(row, **changed):
        fields = {name: value for name, value in (row | changed).items() if name != "story"}
        return cast.lead.post("projects/som/items", scenario_id=scenario_id, **fields)

    for turn, words in ((None, "next turn is 2"), (1, "turn 1 twice"), (3, "no turn 2"), (13, "1 to 12")):
        assert words in send(later[0], turn=turn).json()["turn"][0]
    assert [send(row).json()["status"] for row in later] == ["draft"] * 3
    assert stored(cast, episode()) == episode()
