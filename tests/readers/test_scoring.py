"""The two harnesses score a scripted model, which is right on some items, wrong on others, and once unreadable."""

import json

import pytest

from evaluation.asking.prompts import prompt_for
from tests.support.model_server import ModelServer

UNTIDY = "[THINK]\nANSWER: D\n[/THINK]因此，最合适的选项是%s<|im_end|>"
INSPECT_LOG = """
import json, sys
from inspect_ai.log import list_eval_logs, read_eval_log
log = read_eval_log(list_eval_logs(sys.argv[1])[0])
assert log.status == "success", log.error
scores = {each.id: next(iter(each.scores.values())).value for each in log.samples}
metrics = {name: each.value for name, each in log.results.scores[0].metrics.items()}
print(json.dumps({"scores": scores, "canaries": [each.metadata["canary"] for each in log.samples], **metrics}))
"""


def text_of(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def item_in(body, items):
    [item] = [each for each in items if each["story"] in text_of(body) and each["question"] in text_of(body)]
    return item


def closed(items):
    return [item for item in items if item["type"] != "open"]


def mixed_model(items, form):
    """Right on the single choices. Half of a multi-select's key where it has two letters. No choice on a judgment."""

    def reply(body):
        item = item_in(body, items)
        return "说不好。" if item["type"] == "judgment" else form % item["answer"][0]

    return reply


def knowing_model(items, form):
    return lambda body: form % ", ".join(item_in(body, items)["answer"])


def harness(reader, server, tmp_path, include, task, **where):
    reader(
        *("lm_eval", "--include_path", include, "--tasks", task, "--apply_chat_template"),
        *("--model", "local-chat-completions", "--model_args", f"model=m,base_url={server.url}/chat/completions"),
        *("--output_path", tmp_path / "results"),
        **where,
    )
    [path] = (tmp_path / "results").rglob("results_*.json")
    results = json.loads(path.read_text())["results"][task]
    return {name.removesuffix(",none"): value for name, value in results.items()}


def test_the_harness_scores_closed_items_from_any_folder_with_sombenchs_own_prompt(release, reader, tmp_path):
    items = release.splits["test"]
    with ModelServer(mixed_model(items, UNTIDY)) as server:
        scores = harness(reader, server, tmp_path, release.folder / "lm-eval", "sombench_som")
    expected = {"acc": 4 / 6, "acc_single": 1, "acc_multi": 1 / 2, "acc_judgment": 0, "unreadable": 1 / 6}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    asked = sorted(map(text_of, server.requests))
    assert asked == sorted(prompt_for(item).messages[0]["content"] for item in closed(items))


def test_the_harness_scores_the_dev_split_apart_from_inside_the_release(release, reader, tmp_path):
    with ModelServer(knowing_model(release.splits["dev"], "\\boxed{%s}")) as server:
        scores = harness(reader, server, tmp_path, "lm-eval", "sombench_som_dev", cwd=release.folder)
    assert (scores["acc"], scores["unreadable"], len(server.requests)) == (1, 0, 3)


def inspect(reader, server, task, *more, cwd):
    model = ("--model", "openai-api/scripted/m", "--model-base-url", server.url)
    reader("inspect", "eval", task, *model, "--display", "none", *more, cwd=cwd)
    return json.loads(reader("python", "-c", INSPECT_LOG, cwd / "logs"))


def test_inspect_scores_closed_items_from_any_folder(release, reader, tmp_path):
    items = release.splits["test"]
    with ModelServer(mixed_model(items, UNTIDY)) as server:
        log = inspect(reader, server, f"{release.folder}/inspect-ai/task.py@closed_items", cwd=tmp_path)
    right = {item["id"] for item in closed(items) if item["type"] != "judgment" and len(item["answer"]) == 1}
    assert {item_id for item_id, score in log["scores"].items() if score == "C"} == right
    assert (log["accuracy"], log["canaries"]) == (pytest.approx(4 / 6), [release.canary] * 6)


def test_inspect_scores_the_dev_split_apart_from_inside_the_release(release, reader):
    items = release.splits["dev"]
    with ModelServer(knowing_model(items, "ANSWER: %s")) as server:
        log = inspect(reader, server, "inspect-ai/task.py@closed_items", "-T", "split=dev", cwd=release.folder)
    assert log["scores"] == {item["id"]: "C" for item in closed(items)}


@pytest.mark.parametrize(("answer", "accuracy"), [("她会很吃惊。", 1), ("她毫不在意。", 0)])
def test_inspect_has_a_grader_compare_an_open_answer_with_the_reference(release, reader, tmp_path, answer, accuracy):
    [item] = [each for each in release.splits["test"] if each["type"] == "open"]

    def reply(body):
        if body["model"] == "m":
            return f"[THINK]她也许会吃惊。[/THINK]{answer}"
        wanted = [item["reference"], *item["points"], "吃惊"]
        return "GRADE: C" if all(text in text_of(body) for text in wanted) else "GRADE: I"

    with ModelServer(reply) as server:
        grader = json.dumps({"model": "openai-api/scripted/judge", "model_args": {"base_url": server.url}})
        task = f"{release.folder}/inspect-ai/task.py@open_items"
        log = inspect(reader, server, task, "--model-role", f"grader={grader}", cwd=tmp_path)
    assert (log["accuracy"], [body["model"] for body in server.requests]) == (accuracy, ["m", "judge"])
