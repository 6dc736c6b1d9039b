"""A run's answers with their prompts and replies, for a person to read."""

from collections.abc import Iterator, Sequence

from accounts.models import User
from annotation.enums import Via
from annotation.keys import reveal
from annotation.records import Record
from evaluation.asking.reading import read_open_answer
from evaluation.models import Reply, Run
from evaluation.runs import item_sets
from evaluation.runs.protocol import Protocol
from sombench_core.db import chunks

NOT_ASKED, NOT_IMPORTED = "not_asked", "not_imported"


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
            text, reply = texts[item_sets.revision_id(record)], replies.get(record["reply"]) or Reply()
            prompt = protocol.prompt(text, record["repeat"])
            yield record | {
                **{name: text[name] for name in ("story", "question", "options", "reference", "points")},
                "prompt": prompt.messages,
                "order": prompt.shuffled_order,
                "reply": reply.text if record["reply"] else None,
                **{name: getattr(reply, name) for name in ("reasoning", "finish_reason", "refused", "sent")},
                "answer": read_open_answer(reply.text, reader=reader) if record["judges"] else record["answer"],
                "judges": [judge | {"reply": replies[judge["reply"]].text} for judge in record["judges"]],
                "canary": run.manifest["project"]["canary"],
            }
