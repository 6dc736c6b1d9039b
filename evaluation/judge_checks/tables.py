"""A check as tables: each judge beside the two reviewers who scored the same answers, and each reviewer's progress."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import Count, Max, Q
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import Project
from evaluation.asking.rubric import total_of
from evaluation.figures.judges import TOP_SCORE, agreement
from evaluation.figures.means import family_sums, mean_and_stderr
from evaluation.judge_checks.marking import MARKERS, unvoided_markings
from evaluation.models import JudgeCheck, Marking, Run
from evaluation.runs.model_names import ModelName, labels_of
from sombench_core.intervals import mean_interval
from sombench_core.tables import Column, Table, Word


class MarkedAnswer(NamedTuple):
    family: str
    model: str
    judges: dict[str, int]
    people: list[int]
    scripted: bool


class Pair(NamedTuple):
    answer: MarkedAnswer
    rater: float
    against: float


def _scored(check: JudgeCheck) -> list[MarkedAnswer]:
    """The answers that two reviewers have scored. If a third came late, the first two count."""
    marks: dict[int, list[Marking]] = defaultdict(list)
    given = unvoided_markings(check.project).filter(answer__judge_check=check, marked_at__isnull=False)
    for marking in given.select_related("member__user").order_by("marked_at"):
        marks[marking.answer_id].append(marking)
    manifests = dict(Run.objects.filter(pk__in=check.run_ids).values_list("pk", "manifest"))
    models = labels_of(ModelName.of(each["model"]) for each in manifests.values())
    raters = labels_of(ModelName.of(judge) for each in manifests.values() for judge in each["judges"])
    scored = []
    for pk, family, run_id, judgments in check.answers.values_list("pk", "family", "result__run", "result__judgments"):
        if len(first := marks[pk][:MARKERS]) == MARKERS:
            manifest = manifests[run_id]
            judges = {
                raters[ModelName.of(judge)]: total_of(each) or 0
                for judge, each in zip(manifest["judges"], judgments or (), strict=True)
            }
            people = [sum(each.scores or ()) for each in first]
            scripted = any(each.member.user.is_scripted for each in first)
            scored.append(MarkedAnswer(family, models[ModelName.of(manifest["model"])], judges, people, scripted))
    return scored


def _row(pairs: Sequence[Pair], threshold: float, **labels: Any) -> dict[str, Any]:
    sums = family_sums((pair.answer.family, pair.rater - pair.against) for pair in pairs).values()
    return {
        **labels,
        **agreement([pair.rater for pair in pairs], [pair.against for pair in pairs], threshold),
        "answers": len(pairs),
        "families": len(sums),
        "scripted": sum(pair.answer.scripted for pair in pairs),
        "bias": mean_interval(*mean_and_stderr(sums), len(sums), least=-TOP_SCORE, most=TOP_SCORE),
        "pass_rate": fmean(pair.rater >= threshold for pair in pairs),
        "reviewers_pass_rate": fmean(pair.against >= threshold for pair in pairs),
    }


def _by_judge(scored: Sequence[MarkedAnswer]) -> Iterator[tuple[str, list[Pair]]]:
    for name in sorted({name for each in scored for name in each.judges}):
        yield name, [Pair(each, each.judges[name], fmean(each.people)) for each in scored if name in each.judges]


def _columns(*first: Column) -> list[Column]:
    return [
        *first,
        Column("answers", _("Answers scored"), "count"),
        Column("families"),
        Column("scripted"),
        Column("same_verdict", _("Same verdict"), "share"),
        Column("kappa", "κ", "number"),
        Column("correlation", _("Correlation"), "number"),
        Column("mean_distance", _("Mean distance"), "number"),
        Column("bias", _("Bias, in points"), "number", interval=True),
        Column("pass_rate", _("Pass rate"), "share"),
        Column("reviewers_pass_rate", _("The reviewers’ pass rate"), "share"),
    ]


def _progress_table(check: JudgeCheck) -> Table:
    """Everyone who may score, and anyone else who has. Voided marks don't count."""
    markings = unvoided_markings(check.project).filter(answer__judge_check=check).values("member")
    counts = markings.annotate(scored=Count("marked_at"), taken=Count("pk"), last=Max("marked_at"))
    by_member = {each["member"]: each for each in counts}
    members = check.project.members.filter(Q(is_reviewer=True, is_lead=False) | Q(pk__in=by_member))
    rows = []
    for member in members.select_related("user").order_by("user__username"):
        own = by_member.get(member.pk, {"scored": 0, "taken": 0, "last": None})
        tags = [_("Paused")] * member.paused + [_("Scripted")] * member.user.is_scripted
        rows.append(
            {
                "reviewer": Word(member.user.username, tags=tags),
                "scored": own["scored"],
                "in_hand": 0 if check.closed_at else own["taken"] - own["scored"],
                "last_scored_at": own["last"],
            }
        )
    columns = [
        Column("reviewer", _("Reviewer")),
        Column("scored", _("Answers scored"), "count"),
        Column("in_hand", _("Opened, and not yet scored"), "count"),
        Column("last_scored_at", _("Last scored")),
    ]
    return Table("progress", _("Progress by person"), columns, rows)


def check_tables(check: JudgeCheck) -> list[Table]:
    scored, threshold = _scored(check), check.threshold
    scripted = sum(each.scripted for each in scored)
    tags = [_("Scripted")] if scripted else []
    rows = [_row(pairs, threshold, rater=Word(name, tags=tags), kind="judge") for name, pairs in _by_judge(scored)]
    if scored:
        together = [Pair(each, fmean(each.judges.values()), fmean(each.people)) for each in scored]
        rows.append(_row(together, threshold, rater=Word("", _("The judges’ mean"), tags=tags), kind="judges"))
        people = [Pair(each, *each.people) for each in scored]
        label = Word("", _("One reviewer against the other"), tags=tags)
        rows.append(_row(people, threshold, rater=label, kind="reviewers"))
    by_model = [
        _row(pairs, threshold, rater=Word(name, tags=tags), model=model)
        for model in sorted({each.model for each in scored})
        for name, pairs in _by_judge([each for each in scored if each.model == model])
    ]
    counts = {
        "scored": len(scored),
        "sampled": check.answers.count(),
        "population": check.population,
        "scripted": scripted,
    }
    note = _(
        "Two reviewers have scored %(scored)d of the %(sampled)d answers drawn from %(population)d; scripted accounts "
        "had a part in %(scripted)d. A judge is set against the reviewers’ mean, and a bias above 0 is more lenient "
        "than they are. Intervals are clustered by family."
    )
    rater = Column("rater", _("Judge"))
    return [
        Table("judges", _("The judges against the reviewers"), _columns(rater, Column("kind")), rows, note % counts),
        Table("by_model", _("By the model that answered"), _columns(rater, Column("model", _("Model"))), by_model),
        _progress_table(check),
    ]


def checks_table(project: Project) -> Table:
    names = dict(project.runs.values_list("pk", "name"))
    rows = [
        {
            "id": check.pk,
            "drawn_at": Word(
                check.created_at,
                href=reverse("judge-check", args=[project.slug, check.pk]),
                tags=[] if check.closed_at else [_("Under way")],
            ),
            "closed": check.closed_at is not None,
            "seed": check.seed,
            "models": ", ".join(names[run_id] for run_id in check.run_ids),
            "sampled": check.answers.count(),
            "scored": len(_scored(check)),
        }
        for check in project.judge_checks.order_by("-created_at")
    ]
    columns = [
        Column("id"),
        Column("drawn_at", _("Drawn")),
        Column("closed"),
        Column("seed"),
        Column("models", _("Model")),
        Column("sampled", _("Sampled"), "count"),
        Column("scored", _("Scored by two reviewers"), "count"),
    ]
    return Table("checks", _("Checks of the judges"), columns, rows)
