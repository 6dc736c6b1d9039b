"""A run's stored results as the records that its report is computed from. For a person, make a `RunReport`."""

from annotation.records import Record
from evaluation.asking.rubric import mean_score, total_of
from evaluation.enums import AnswerOutcome
from evaluation.figures.report import has_key_pairs
from evaluation.models import Run
from evaluation.runs import item_sets
from evaluation.runs.records import NOT_ASKED, NOT_IMPORTED
from jobs.enums import UnitState

_NO_RESULT = (AnswerOutcome.UNSCORED.value, "", None, None, False, "", None)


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
    items = run.item_set.items
    if has_key_pairs(run.manifest):
        items = item_sets.with_key_facts(items)
    records = []
    for position, item in item_sets.asked(items, protocol).items():
        for repeat in range(protocol["repeats"]):
            outcome, letters, order, reply, reused, served, judgments = results.get((position, repeat), _NO_RESULT)
            judged = zip(judges, judgments, strict=True) if judgments else ()
            marks = [{"name": name, "total": total_of(judgment), **judgment} for name, judgment in judged]
            answer = {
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
            records.append(item | answer)
    return records
