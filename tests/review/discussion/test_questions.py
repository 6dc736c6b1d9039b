import pytest

from review.models import Assignment, Thread
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import PASS, REVISE


def ask(person, seat, text="这题该怎么判？", **more):
    reply = person.post(f"assignments/{seat['id']}/questions", text=text, **more)
    assert reply.status_code == 201, reply.text
    return f"threads/{reply.json()['id']}"


def all_told(person, thread):
    """All that the person can read without agreeing to anything."""
    pages = [person.page(path) for path in (f"/{thread}", "/p/som/inbox")]
    return "".join([*pages, person.get(thread).text, person.get("projects/som/inbox").text])


def can_correct(person, seat):
    return [item["correctable"] for item in person.get(f"assignments/{seat['id']}").json()["items"]]


def test_a_question_from_any_stage_reaches_the_lead_and_leaves_the_seat_as_it_was(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.take()
    assert cast.ann.post(f"assignments/{seat['id']}/questions", text="？", item=item.pk).status_code == 400
    assert cast.ann.post(f"assignments/{seat['id']}/questions", text=" ").status_code == 400
    ask(cast.ann, seat, "一")
    assert item.current.question not in cast.ann.page(f"/assignments/{seat['id']}/questions")
    ask(cast.ann, cast.ann.check(seat), "二", item=item.pk)
    assert (Assignment.objects.get().state, seen_by(cast.ann)) == ("open", set())
    thread = ask(cast.ann, cast.ann.judge(cast.ann.solve(cast.ann.take())), "三")
    entries = cast.lead.get("projects/som/inbox").json()["results"]
    assert [(each["kind"], each["text"], each["read"]) for each in entries] == [
        ("question", n, False) for n in "一二三"
    ]
    assert seen_by(cast.lead) == {item.current_id}
    assert {cast.ben.get(thread).status_code, cast.ben.post(thread, text="我说。").status_code} == {404}


@pytest.mark.slow
def test_a_reply_waits_for_the_askers_verdicts_unless_it_is_about_procedure(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.check(cast.ann.take())
    thread = ask(cast.ann, seat)
    cast.lead.post(thread, text="答案是抽屉。")
    cast.lead.post(thread, text="拿不准就标出把握。", procedural=True)
    for step in (cast.ann.solve, cast.ann.judge):
        told = all_told(cast.ann, thread) + cast.ann.get(thread, keys="true").text
        told += cast.ann.browser.post(f"/{thread}", {"open_key": "1"}, follow=True).text
        assert "拿不准就标出把握。" in told
        assert "答案是抽屉。" not in told
        seat = step(seat)
    # Now it has a price, so it still needs asking for.
    assert "答案是抽屉。" not in all_told(cast.ann, thread)
    assert [each["read"] for each in cast.ann.get("projects/som/inbox").json()["results"]] == [False, True]
    assert can_correct(cast.ann, seat) == [True]
    assert "答案是抽屉。" in cast.ann.browser.post(f"/{thread}", {"open_key": "1"}, follow=True).text
    assert can_correct(cast.ann, seat) == [False]
    late = cast.ann.post(f"assignments/{seat['id']}/corrections", verdicts={item.pk: REVISE}, reason="听说了。")
    assert late.status_code == 409
    assert "答案是抽屉。" in cast.ann.get("projects/som/inbox").text


def test_only_the_lead_who_answers_can_mark_a_reply_as_about_procedure(cast):
    cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    thread = ask(pat, pat.take())
    assert pat.post(thread, text="我选 A。", procedural=True).status_code == 400
    cast.lead.post(thread, text="答案是抽屉。")
    assert "答案是抽屉。" not in pat.get(thread, keys="true").text


def test_a_lead_who_takes_seats_is_asked_before_a_question_exposes_them(cast):
    [item] = cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    thread = ask(cast.ann, cast.ann.solve(cast.ann.take()), "答案为什么是抽屉？", item=item.pk)
    told = all_told(pat, thread)
    assert ("答案为什么" in told, "林晓" in told, item.pk in told, seen_by(pat)) == (False, False, False, set())
    assert pat.post(thread, text="不知道。").status_code == 409
    assert "答案为什么是抽屉？" in pat.get(thread, keys="true").text
    assert (seen_by(pat), pat.take()) == ({item.current_id}, None)


def test_a_lead_with_a_seat_in_the_round_reads_no_question_on_it_until_their_verdicts_are_in(cast):
    cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    thread = ask(cast.ann, cast.ann.solve(cast.ann.take()), "我想判弃用。")
    seat = pat.solve(pat.take())
    assert "我想判弃用。" not in all_told(pat, thread) + pat.get(thread, keys="true").text
    assert pat.post(thread, text="别。").status_code == 409
    pat.judge(seat, PASS)
    assert "我想判弃用。" in pat.get(thread, keys="true").text
    assert can_correct(pat, seat) == [False]


def test_a_lead_at_work_cannot_tell_which_messages_are_on_the_round_in_hand(cast):
    cast.load(rows.single(), rows.single(story="另一个故事。"))
    pat = cast.add("pat", "lead", "reviewer")
    threads = [ask(cast.ann, cast.ann.review()) for _round in "12"]
    pat.take()
    entries = pat.get("projects/som/inbox").json()["results"]
    assert len({(each["text"], each["closed"], each["about"]) for each in entries}) == 1
    assert {pat.get(thread, keys="true").json()["closed"] for thread in threads} == {"withheld"}
    assert len({pat.post(thread, text="嗯。").text for thread in threads}) == 1


def test_a_skips_reason_reaches_the_lead_once_and_a_reply_to_it_is_a_recorded_sight(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.take()
    for _again in range(2):
        cast.ann.step(seat, "skip", reason="我认识作者。")
    [entry] = cast.lead.get("projects/som/inbox").json()["results"]
    assert (entry["kind"], entry["text"]) == ("skip", "我认识作者。")
    thread = entry["url"][1:]
    cast.lead.post(thread, text="其实很简单，是抽屉。")
    assert ("是抽屉" in cast.ann.get(thread).text, seen_by(cast.ann)) == (False, set())
    assert ("是抽屉" in cast.ann.get(thread, keys="true").text, seen_by(cast.ann)) == (True, {item.current_id})


def test_a_lead_turns_an_answer_into_a_line_of_the_guidelines_once(cast):
    cast.load(rows.single())
    thread = ask(cast.ann, cast.ann.take())
    cast.lead.post(thread, text="错别字算需修改。", procedural=True)
    assert "错别字算需修改。</textarea>" in cast.lead.page(f"/{thread}")
    assert cast.ann.browser.post(f"/{thread}", {"line": "都判通过。"}).status_code == 403
    for line in ("错别字算\n需修改。", "错别字算\n需修改。", "方言不算错。"):
        assert cast.lead.browser.post(f"/{thread}", {"line": line}).status_code == 302
    [newest, *_earlier] = cast.project.guidelines.order_by("-version")
    assert newest.version == 2
    assert newest.text["zh"].endswith("## 问答\n\n- 错别字算 需修改。\n- 方言不算错。")


@pytest.mark.slow
def test_a_catch_takes_questions_corrections_and_comments_as_any_round_does(cast):
    cast.load(*(rows.single(story=f"故事{number}。") for number in range(3)))
    cast.lead.post("projects/som/catches", count=1)
    cast.lead.api.patch("/api/v1/projects/som/catches", {"one_in": 2})
    while cast.ann.take():
        cast.ann.review()
    seat = cast.ann.get(f"assignments/{Assignment.objects.get(purpose='catch').pk}").json()
    [item] = seat["items"]
    fixed = {item["id"]: REVISE | {"proposal": {"answer": ["A"]}}}
    [shown] = cast.ann.step(seat, "corrections", verdicts=fixed, reason="答案不对。")["items"]
    # Against the true key this would be no change, which would give the catch away.
    assert shown["corrections"][0]["proposal"] == {"answer": ["A"]}
    assert cast.ann.post(f"items/{item['id']}/discussion", text="答案不对。").status_code == 201
    thread = Thread.objects.get(topic="correction")
    pages = [f"/threads/{thread.pk}", f"/items/{item['id']}/discussion"]
    assert not any("option right" in page or "陷阱" in page or "Catch" in page for page in map(cast.ann.page, pages))
    assert "notice warn" in cast.lead.page(pages[0])
    assert "答案不对。" in cast.lead.page(pages[1])


def test_the_same_words_sent_again_are_stored_once(cast):
    cast.load(rows.single())
    seat = cast.ann.take()
    thread = ask(cast.ann, seat)
    assert thread == ask(cast.ann, seat)
    for procedural in (False, False, True):
        said = cast.lead.post(thread, text="可以。", procedural=procedural).json()["messages"]
    assert [each["procedural"] for each in said] == [False, False, True]


def test_someone_who_skips_and_stops_has_no_round_open(cast):
    cast.load(rows.single(), rows.single(story="另一个故事。"))
    cast.ann.browser.post(f"/assignments/{cast.ann.take()['id']}/skip", {"reason": "先去回复。", "stop": "1"})
    assert list(Assignment.objects.values_list("state", flat=True)) == ["skipped"]
