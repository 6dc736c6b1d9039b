import pytest

from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import PASS, REVISE


def say(person, item, text):
    reply = person.post(f"items/{item.pk}/discussion", text=text)
    assert reply.status_code == 201, reply.text


def comments(person, item, **query):
    return [each["text"] for each in person.get(f"items/{item.pk}/discussion", **query).json()["results"]]


def kinds(person):
    return [each["kind"] for each in person.get("projects/som/inbox").json()["results"]]


def test_a_discussion_is_for_those_who_have_finished_with_the_item(cast):
    [item] = cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    cast.ann.review()
    seat = pat.solve(pat.take())
    say(cast.ann, item, "C 也说得通。")
    path = f"items/{item.pk}/discussion"
    assert {person.get(path).status_code for person in (cast.ben, cast.adjudicator, cast.editor)} == {404}
    assert {pat.get(path, keys="true").status_code, pat.post(path, text="嗯。").status_code} == {409}
    assert (kinds(cast.lead), kinds(pat), kinds(cast.ann)) == (["comment"], [], [])
    pat.judge(seat)
    assert kinds(pat) == ["comment"]
    assert (comments(pat, item), comments(pat, item, keys="true")) == ([None], ["C 也说得通。"])


def test_reading_ends_the_right_to_correct_that_item_alone_and_writing_ends_nothing(cast):
    item, other = cast.load(rows.single(), rows.multi())
    seat = cast.ann.review()
    cast.ben.review()
    say(cast.ann, item, "我的话。")
    say(cast.ben, item, "他的话。")
    assert "他的话。" not in cast.ann.page(f"/items/{item.pk}/discussion") + cast.ann.page("/p/som/inbox")
    path = f"assignments/{seat['id']}/corrections"
    assert cast.ann.post(path, verdicts={item.pk: PASS | {"note": "再想想。"}}, reason="补充。").status_code == 200
    page = cast.ann.browser.post(f"/items/{item.pk}/discussion", {"open_key": "1"}, follow=True).text
    assert "他的话。" in page
    assert ">ben<" not in page
    assert ">ben<" in cast.lead.page(f"/items/{item.pk}/discussion")
    assert cast.ann.post(path, verdicts={item.pk: REVISE}, reason="他说得对。").status_code == 409
    assert cast.ann.post(path, verdicts={other.pk: REVISE}, reason="看错了。").status_code == 200


@pytest.mark.slow
def test_talk_of_a_repaired_item_reaches_its_first_reviewers_only_after_they_have_judged_it_again(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    say(cast.ben, item, "旧版的话。")
    assert comments(cast.ann, item, keys="true") == ["旧版的话。"]
    cast.editor.edit(item, answer=["B"])
    say(cast.editor, item, "我改成了 B。")
    assert (comments(cast.ann, item, keys="true"), kinds(cast.ann)) == (["旧版的话。"], ["comment"])
    assert seen_by(cast.ann) == {item.current_id}
    seat = cast.ann.take()
    assert "旧版的话。" not in cast.ann.get("projects/som/inbox").text
    done = cast.ann.judge(cast.ann.solve(seat))
    assert done["items"][0]["correctable"]
    assert comments(cast.ann, item, keys="true") == ["旧版的话。", "我改成了 B。"]


def test_a_lead_who_takes_seats_learns_not_even_that_nobody_has_written_without_a_recorded_sight(cast):
    [item] = cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    assert pat.get(f"items/{item.pk}/discussion").status_code == 400
    assert ("林晓" in pat.page(f"/items/{item.pk}/discussion"), seen_by(pat)) == (False, set())
    assert (comments(pat, item, keys="true"), seen_by(pat)) == ([], {item.current_id})
