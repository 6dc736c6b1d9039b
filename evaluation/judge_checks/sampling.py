"""Drawing the sample, and closing it."""

import random
import secrets
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Member
from evaluation.enums import AnswerOutcome
from evaluation.models import JudgeCheck, Result, SampledAnswer
from evaluation.runs.item_sets import revision_id
from evaluation.runs.listing import find_run
from evaluation.runs.protocol import MOST_SEED, check_range
from sombench_core.db import Insert
from sombench_core.errors import Invalid, NotFound, get_or_404
from sombench_core.ids import new_id

USUAL_ANSWERS = 100
MOST_ANSWERS = 2000
MOST_RUNS = 50


def find_check(member: Member, check_id: str) -> JudgeCheck:
    return get_or_404(member.project.judge_checks, pk=check_id)


def open_check(
    *, member: Member, runs: Sequence[str], size: int | None = None, seed: int | None = None, up_to: int = USUAL_ANSWERS
) -> JudgeCheck:
    """Exactly `size` answers are drawn. Without it, `up_to` are, or all if there are fewer."""
    try:
        chosen = {run_id: find_run(run_id, member.project) for run_id in runs[:MOST_RUNS]}
    except NotFound:
        raise Invalid({"runs": _("One of these is no run of this project.")}) from None
    if any(run.withdrawn_at for run in chosen.values()):
        raise Invalid({"runs": _("One of these runs is withdrawn.")})
    thresholds = {run.manifest["protocol"]["threshold"] for run in chosen.values()}
    if len(thresholds) != 1 or len(runs) > MOST_RUNS:
        raise Invalid({"runs": _("Choose from 1 to %(most)d runs, all with one threshold.") % {"most": MOST_RUNS}})
    judged = Result.objects.filter(run__in=chosen, judgments__isnull=False).exclude(outcome=AnswerOutcome.UNSCORED)
    rows = judged.order_by("run__created_at", "position", "repeat").values_list("reply", "pk", "run", "position")
    # A reply that two runs share is one answer, and people score it once.
    population = list({row[0]: row[1:] for row in rows}.values())
    if not population:
        raise Invalid({"runs": _("No judge has scored an answer in these runs.")})
    size = min(up_to, len(population)) if size is None else size
    check_range(size, "size", 1, min(len(population), MOST_ANSWERS))
    check = JudgeCheck(
        id=new_id("jc"),
        project=member.project,
        run_ids=list(chosen),
        seed=secrets.randbelow(MOST_SEED) if seed is None else seed,
        population=len(population),
        threshold=thresholds.pop(),
        created_by=member.user,
    )
    answers = []
    for result_id, run_id, position in random.Random(check.seed).sample(population, size):
        item = chosen[run_id].item_set.items[position]
        answers.append(
            SampledAnswer(
                judge_check=check, result_id=result_id, revision_id=revision_id(item), family_id=item["family_id"]
            )
        )
    with transaction.atomic():
        check.save(force_insert=True)
        Insert(answers).run()
        audit.record(Action.JUDGE_CHECK_OPENED, actor=member.user, project=member.project, target=check.pk, items=size)
    return check


@transaction.atomic
def close_check(*, member: Member, check: JudgeCheck) -> None:
    if JudgeCheck.objects.filter(pk=check.pk, closed_at=None).update(closed_at=timezone.now()):
        audit.record(Action.JUDGE_CHECK_CLOSED, actor=member.user, project=member.project, target=check.pk)
    check.refresh_from_db()
