import pytest

from gateway.models import Endpoint
from generation.rewrites.declining import RewriteReply
from jobs.models import Job
from tests.generation.test_rewrites import generate_parent
from tests.support import writer
from tests.support.model_server import ModelServer
from tests.support.screener import Screener, finding

REASON = "故事里没有<b>权力</b>关系。"
EMPTY = {"story": "", "cast": [], "knowledge": [], "change": "", "items": []}


def declines(body):
    return {"declined": REASON, **EMPTY}


def sound(body):
    return writer.outranked(writer.echo(body))


@pytest.fixture
def server(cast):
    generate_parent(cast)
    with ModelServer(declines) as server:
        Endpoint.objects.update(base_url=server.url)
        yield server


@pytest.mark.parametrize(
    "reply",
    [
        declines,
        lambda body: {"declined": REASON},
        lambda body: {"declined": REASON, **dict.fromkeys(EMPTY)},
    ],
)
def test_a_decline_is_an_outcome_of_its_own_and_is_shown_with_its_reason(cast, server, run, bank, reply):
    server.reply = reply
    [unit] = run("rewrites", kind=["power"])
    [candidate] = unit["candidates"]
    assert (unit["outcome"], candidate["fate"], candidate["notes"]) == ("declined", "declined", {"declined": REASON})
    assert (len(candidate["call_ids"]), len(bank())) == (1, 6)
    page = cast.lead.page(f"/jobs/{Job.objects.get(kind='rewrite').pk}/results")
    assert "故事里没有&lt;b&gt;权力" in page


@pytest.mark.parametrize("declined", ["", None, False, "无", "不放弃", "not declined"])
def test_a_way_of_saying_no_beside_a_whole_rewrite_is_no_decline(server, run, declined):
    server.reply = lambda body: sound(body) | {"declined": declined}
    assert run("rewrites", kind=["power"])[0]["outcome"] == "accepted"


@pytest.mark.parametrize(("then", "outcome"), [(sound, "accepted"), (declines, "declined")])
def test_a_reply_that_both_rewrites_and_gives_a_reason_is_asked_which_it_means(server, run, then, outcome):
    both = {"declined": "未放弃，已完成改写"}
    server.reply = lambda body: then(body) if len(body["messages"]) > 1 else sound(body) | both
    assert run("rewrites", kind=["power"])[0]["outcome"] == outcome
    assert both["declined"] in server.requests[1]["messages"][-1]["content"]


def test_a_decline_after_findings_is_shown_with_them(cast, server, model, run):
    server.reply = lambda body: declines(body) if len(body["messages"]) > 1 else sound(body)
    model(Screener(lambda item, turn: [finding(item["question"], "bad_rewrite", "没有改动权力。")]), "critic")
    assert run("rewrites", kind=["power"], screener=["critic"])[0]["outcome"] == "declined"
    assert "没有改动权力。" in cast.lead.page(f"/jobs/{Job.objects.get(kind='rewrite').pk}/results")


def test_an_empty_reply_without_a_reason_is_rejected(server, run):
    server.reply = lambda body: EMPTY | {"declined": " "}
    assert run("rewrites", kind=["power"])[0]["outcome"] == "rejected"


def test_a_rewrite_that_moves_no_key_is_sent_back_and_may_then_be_declined(server, run):
    def reply(body):
        if len(body["messages"]) > 1:
            return declines(body)
        return sound(body) | {"items": writer.echo(body)["items"]}

    server.reply = reply
    [unit] = run("rewrites", kind=["power"])
    assert (unit["outcome"], len(unit["candidates"][0]["call_ids"])) == ("declined", 2)


def test_a_model_held_to_the_schema_can_decline_before_it_writes_anything():
    assert next(iter(RewriteReply.model_json_schema()["properties"])) == "declined"
    assert RewriteReply.model_validate({"declined": REASON, **EMPTY}).declined == REASON


def test_the_writers_claims_are_in_each_items_origin(server, run, bank):
    server.reply = sound
    run("rewrites", kind=["control"])
    claims = [(each["origin"]["change"], each["origin"]["key"]) for each in bank(variant="control")]
    assert sorted(claims) == [("改了一处。", "changed")] + 5 * [("改了一处。", "kept")]
