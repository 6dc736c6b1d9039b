"""What holds of the readers for any reply, however malformed."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.runs.offline import read_replies
from gateway.replies import read_completion, read_stream
from sombench_core.errors import Invalid
from sombench_core.reading.answers import read_answer, read_open_answer
from sombench_core.text import is_storable, storable, to_json

bounded = settings(max_examples=100, deadline=None, database=None, derandomize=True)
PIECES = ["<think>", "</think>", "<thinking>", "答案：B", "\\boxed{", "}", "stop", "😀", *"甲A \n\x00\ud800\u2028"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
JUNK = st.sampled_from([None, True, 0, -1, 7, 1.5, 10**30, float("nan"), float("inf"), [], {}, [None], ["x"], {"a": 1}])


def shaped(**fields):
    """An object in which each field may be absent, or of the wrong type."""
    return st.fixed_dictionaries({}, optional={name: each | JUNK for name, each in fields.items()})


CONTENT = TEXT | st.lists(shaped(text=TEXT, thinking=TEXT, refusal=TEXT), max_size=2)
MESSAGE = shaped(content=CONTENT, reasoning=TEXT, refusal=TEXT)
FINISH = st.sampled_from(["stop", "length", "content_filter", "error", "\x00"])
CHOICES = st.lists(shaped(message=MESSAGE, delta=MESSAGE, finish_reason=FINISH), min_size=1, max_size=1)
BODY = shaped(choices=CHOICES, model=TEXT, usage=shaped(prompt_tokens=JUNK, completion_tokens=JUNK, total_tokens=JUNK))


@bounded
@given(body=BODY, chunks=st.lists(BODY | JUNK, max_size=2))
def test_any_body_or_stream_gives_texts_and_plausible_counts(body, chunks):
    for reply in (read_completion(body), read_stream(chunks)):
        texts = [reply.text, reply.reasoning, reply.finish_reason, reply.served_model]
        assert all(is_storable(text) for text in storable(texts))
        assert all(count is None or 0 < count < 2**31 for count in (reply.prompt_tokens, reply.completion_tokens))
        assert bool(reply.cause) == bool(reply.detail)


@bounded
@given(content=TEXT.filter(is_storable), size=st.integers(1, 5))
def test_a_stream_reads_the_same_wherever_it_is_cut(content, size):
    units = content.encode("utf-16-le")  # so that a cut may fall inside an emoji
    cuts = [units[at : at + 2 * size].decode("utf-16-le", "surrogatepass") for at in range(0, len(units), 2 * size)]
    chunks = [*({"choices": [{"delta": {"content": cut}}]} for cut in cuts), {"choices": [{"finish_reason": "stop"}]}]
    whole = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    assert read_stream(chunks) == read_completion(whole)


@bounded
@given(thought=TEXT, said=TEXT.filter(lambda text: "think" not in text))
def test_what_a_model_thought_never_changes_what_it_answered(thought, said):
    options = {"item_type": "single", "options": ["书房", "厨房", "阳台"]}
    reply = f"<think>{thought}</think>{said}"
    assert read_answer(reply, **options) == read_answer(said, **options)
    assert read_open_answer(reply) == read_open_answer(said)


@bounded
@given(row=shaped(reply=TEXT, finish_reason=FINISH, model=TEXT) | shaped(response=shaped(body=BODY)), cut=st.booleans())
def test_a_file_of_replies_is_refused_or_gives_what_can_be_stored(row, cut):
    line = json.dumps({"custom_id": "one", **row}).encode()
    try:
        replies = read_replies(line[:-1] if cut else line, {"one"})
    except Invalid as refusal:
        assert set(refusal.fields) == {"replies"}
    else:
        reply = replies["one"]
        assert all(is_storable(text) for text in (reply.text, reply.reasoning, reply.finish_reason, reply.served_model))


@bounded
@given(texts=st.lists(st.text().filter(lambda text: is_storable(text) and "think" not in text), min_size=1, max_size=3))
def test_each_reply_in_a_file_comes_back_whole_under_its_own_id(texts):
    sent = {str(number): text for number, text in enumerate(texts)}
    data = "\r\n".join(to_json({"custom_id": name, "reply": text}) for name, text in sent.items()).encode()
    assert {name: reply.text for name, reply in read_replies(data, set(sent)).items()} == sent
