import pytest

from review.models import Answer, Review
from tests.review.helpers import stored
from tests.support import rows
from tests.support.cast import PASS, REVISE, answers_for, status_of, verdicts_for
from tests.support.replay import replayed

PATHS = ("scenario-check", "answers", "verdicts")
CHECK = {"coherent": True, "boundaries_clear": True, "note": "通顺。"}


@pytest.fixture
@replayed
def items(cast):
    """The ids, by type."""
    return {item.current.type: item.pk for item in cast.load(*rows.scenario())}


@pytest.fixture
def seat(cast, items):
    return cast.ann.take()


@pytest.fixture
def bodies(seat, items):
    """A good body for each stage."""
    shown = {"items": [{"id": item, "type": kind} for kind, item in items.items()]}
    return dict(zip(PATHS, (CHECK, {"answers": answers_for(seat)}, {"verdicts": verdicts_for(shown)}), strict=True))


@pytest.fixture
def send(cast, seat, bodies):
    return lambda path, **changes: cast.ann.post(f"assignments/{seat['id']}/{path}", **bodies[path] | changes)


def pass_stages(send, count):
    for path in PATHS[:count]:
        assert send(path).status_code == 200


def fields_of(errors, prefix=""):
    if not isinstance(errors, dict):
        return [prefix.rstrip(".")]
    return [field for name, inner in errors.items() for field in fields_of(inner, f"{prefix}{name}.")]


def test_the_story_comes_alone_then_the_questions_then_the_keys(seat, send):
    assert (seat["stage"], seat["scenario"]["story"], seat["items"]) == ("scenario", rows.STORY, [])
    solve, inspect, done = (send(path).json() for path in PATHS)
    assert [each["stage"] for each in (solve, inspect, done)] == ["solve", "inspect", "done"]
    assert [set(item) for item in solve["items"]] == [{"id", "type", "question", "options"}] * 4
    assert solve["items"][0]["options"] == rows.single()["options"]
    assert [item["answer"] for item in inspect["items"]] == [["A"], ["A", "C"], ["C"], []]
    assert [item["own_answer"] for item in inspect["items"]] == [["A"], ["A", "C"], ["C"], "我的回答"]


@pytest.mark.parametrize(("passed", "path"), [(0, "answers"), (0, "verdicts"), (1, "verdicts")])
def test_a_stage_cannot_be_submitted_before_its_turn(seat, send, passed, path):
    pass_stages(send, passed)
    assert send(path).status_code == 409
    assert stored(seat).stage == ("scenario", "solve")[passed]
    assert not Answer.objects.exists()


@pytest.mark.parametrize("passed", [1, 2, 3])
def test_the_same_submission_again_is_accepted_and_stored_once(cast, seat, send, passed):
    pass_stages(send, passed)
    before = cast.ann.get(f"assignments/{seat['id']}").json()
    for path in PATHS[:passed]:
        again = send(path)
        assert (again.status_code, again.json()) == (200, before)
    assert (Answer.objects.count(), Review.objects.count()) == (4 * (passed > 1), 4 * (passed > 2))


def test_letters_in_another_order_are_the_same_submission(items, bodies, send):
    pass_stages(send, 2)
    assert send("answers", answers=bodies["answers"]["answers"] | {items["multi"]: ["C", "A"]}).status_code == 200


@pytest.mark.parametrize("change", [{"coherent": False}, {"boundaries_clear": False}, {"note": "改了。"}])
def test_a_changed_scenario_check_is_refused(seat, send, change):
    pass_stages(send, 1)
    assert send("scenario-check", **change).status_code == 409
    assert (stored(seat).scenario_failed, stored(seat).scenario_note) == (False, "通顺。")


@pytest.mark.parametrize(
    ("path", "kind", "value"),
    [
        ("answers", "single", ["B"]),
        ("answers", "open", "看了参考答案以后写的。"),
        ("verdicts", "single", REVISE),
        ("verdicts", "single", PASS | {"note": "改了。"}),
        ("verdicts", "open", PASS | {"matched": False}),
    ],
)
def test_changed_answers_or_verdicts_are_refused_and_the_first_stand(
    cast, seat, items, bodies, send, path, kind, value
):
    pass_stages(send, PATHS.index(path) + 1)
    before = cast.ann.get(f"assignments/{seat['id']}").json()
    assert send(path, **{path: bodies[path][path] | {items[kind]: value}}).status_code == 409
    assert cast.ann.get(f"assignments/{seat['id']}").json() == before


@pytest.mark.parametrize(
    "change", [{"coherent": None}, {"boundaries_clear": "也许"}, {"note": "长" * 5001}, {"nota": ""}]
)
def test_a_bad_scenario_check_names_the_field(seat, send, change):
    response = send("scenario-check", **change)
    assert (response.status_code, list(response.json())) == (400, list(change))
    assert stored(seat).stage == "scenario"


@pytest.mark.parametrize(
    ("path", "kind", "value", "field"),
    [
        ("answers", "single", None, ""),
        ("answers", "single", "A", ""),
        ("answers", "single", ["A", "B"], ""),
        ("answers", "single", [1], ""),
        ("answers", "judgment", ["D"], ""),
        ("answers", "multi", [], ""),
        ("answers", "open", " ", ""),
        ("answers", "open", ["A"], ""),
        ("answers", "open", "空\x00", ""),
        ("verdicts", "single", None, ".verdict"),
        ("verdicts", "single", {"verdict": "maybe"}, ".verdict"),
        ("verdicts", "single", {"verdict": ["pass"]}, ".verdict"),
        ("verdicts", "single", REVISE | {"note": ""}, ".note"),
        ("verdicts", "single", REVISE | {"problems": []}, ".problems"),
        ("verdicts", "single", REVISE | {"problems": ["too_easy"]}, ".problems"),
        ("verdicts", "single", REVISE | {"problems": "wrong_key"}, ".problems"),
        ("verdicts", "single", PASS | {"problems": ["other"]}, ".problems"),
        ("verdicts", "single", PASS | {"answer": ["B"]}, ""),
        ("verdicts", "open", PASS, ".matched"),
    ],
)
def test_a_bad_answer_or_verdict_names_its_item_and_field(seat, items, bodies, send, path, kind, value, field):
    pass_stages(send, PATHS.index(path))
    response = send(path, **{path: bodies[path][path] | {items[kind]: value}})
    assert (response.status_code, fields_of(response.json())) == (400, [f"{path}.{items[kind]}{field}"])
    assert send(path).status_code == 200


@pytest.mark.parametrize("path", ["answers", "verdicts"])
def test_an_item_from_outside_the_round_is_refused(bodies, send, path):
    pass_stages(send, PATHS.index(path))
    response = send(path, **{path: bodies[path][path] | {"it_other": ["A"]}})
    assert response.status_code == 400
    assert "it_other" in response.json()[path][0]


def test_every_missing_answer_is_reported_at_once(items, send):
    pass_stages(send, 1)
    assert set(send("answers", answers={}).json()["answers"]) == set(items.values())


def test_nobody_can_claim_to_have_matched_a_closed_item_that_they_missed(cast):
    [item] = cast.load(rows.single())
    for person in (cast.ann, cast.ben):
        person.review(PASS | {"matched": True}, right=False)
    assert status_of(item) == "in_adjudication"


def test_an_item_without_a_story_skips_the_first_stage(cast):
    [item] = cast.load(rows.single(story=""))
    seat = cast.ann.take()
    assert (seat["stage"], len(seat["items"])) == ("solve", 1)
    assert cast.ann.post(f"assignments/{seat['id']}/scenario-check", **CHECK).status_code == 409
    cast.ann.review()
    cast.ben.review()
    assert status_of(item) == "verified"


def test_nobody_reads_or_submits_anothers_assignment(cast, seat):
    for person in (cast.ben, cast.lead, cast.outsider):
        assert person.get(f"assignments/{seat['id']}").status_code == 404
        assert person.post(f"assignments/{seat['id']}/scenario-check", **CHECK).status_code == 404
