"""A run's stored results as the records that its report is computed from."""

from collections.abc import Iterator, Sequence
from typing import Any

from accounts.models import User
from annotation.enums import Via
from annotation.keys import reveal
from annotation.records import Record
from evaluation.asking.reading import read_open_answer
from evaluation.asking.rubric import mean_score, total_of
from evaluation.enums import AnswerOutcome
from evaluation.models import Reply, Run
from evaluation.runs import item_sets
from evaluation.runs.protocol import Protocol
from jobs.enums import UnitState
from sombench_core.db import chunks

NOT_ASKED, NOT_IMPORTED = "not_asked", "not_imported"
_NO_RESULT = (AnswerOutcome.UNSCORED.value, "", None, None, False, "", None)


def _judge(name: str, judgment: Record) -> Record:
    return {"name": name, "total": total_of(judgment), **judgment}


def unrecorded_answers(run: Run) -> list[Record]:
    """One for each item and repeat, with its key and no text. `reply` is an id. Only figures may be shown of them."""
    columns = ("outcome", "letters", "order", "reply", "reused", "served_model", "judgments")
    results = {
        (position, repeat): rest for position, repeat, *rest in run.results.values_list("position", "repeat", *columns)
    }
    failed = run.job.units.filter(state=UnitState.FAILED).values_list("payload", "cause")
    causes = {(payload["position"], payload["repeat"]): cause for payload, cause in failed}
    protocol, judges = run.manifest["protocol"], [judge["name"] for judge in run.manifest["judges"]]
    waiting = NOT_IMPORTED if run.manifest["model"]["imported"] and run.job.finished_at else NOT_ASKED
    records = []
    for position, item in item_sets.asked(run.item_set.items, protocol).items():
        for repeat in range(protocol["repeats"]):
            outcome, letters, order, reply, reused, served, judgments = results.get((position, repeat), _NO_RESULT)
            marks = [_judge(*each) for each in zip(judges, judgments, strict=True)] if judgments else []
            records.append(
                item
                | {
                    "repeat": repeat,
                    "outcome": outcome,
                    "cause": causes.get((position, repeat), waiting) if outcome == "unscored" else "",
                    "answer": list(letters) or None,
                    "order": order,
                    "score": mean_score([each["total"] for each in marks]),
                    "judges": marks,
                    "reply": reply,
                    "reused": reused,
                    "served_model": served,
                }
            )
    return records


def _reply_fields(reply: Reply | None) -> dict[str, Any]:
    if reply is None:
        return {"reply": None, "reasoning": "", "finish_reason": "", "refused": False, "sent": {}}
    return {
        "reply": reply.text,
        **{name: getattr(reply, name) for name in ("reasoning", "finish_reason", "refused", "sent")},
    }


def with_texts(run: Run, records: Sequence[Record], *, viewer: User | None) -> Iterator[Record]:
    """As records.jsonl has them: with the prompt, the reply and the judges' replies. The sight is recorded first."""
    protocol, reader = Protocol.of(run.manifest), run.manifest["reader"]
    for chunk in chunks(records, 200):
        revision_ids = list({item_sets.revision_id(record) for record in chunk})
        texts = dict(zip(revision_ids, reveal(viewer=viewer, revision_ids=revision_ids, via=Via.RUN), strict=True))
        replies = Reply.objects.in_bulk(
            [each["reply"] for record in chunk for each in (record, *record["judges"]) if each["reply"]]
        )
        for record in chunk:
            text, reply = texts[item_sets.revision_id(record)], replies.get(record["reply"])
            prompt = protocol.prompt(text, record["repeat"])
            yield record | {
                **{name: text[name] for name in ("story", "question", "options", "reference")},
                "prompt": prompt.messages,
                "order": prompt.shuffled_order,
                **_reply_fields(reply),
                "answer": read_open_answer(reply.text, reader=reader)
                if reply and record["judges"]
                else record["answer"],
                "judges": [judge | {"reply": replies[judge["reply"]].text} for judge in record["judges"]],
                "canary": run.manifest["project"]["canary"],
            }
