from accounts.models import Project, User
from annotation.models import Batch
from sombench_core.ids import new_id
from sombench_core.text import clean_text


def new_batch(*, project: Project, actor: User | None, name: str, kind: str) -> Batch:
    """A batch that isn't saved yet. A name that is taken gets a number."""
    stem = " ".join(clean_text(name, "batch", limit=100).split()) or kind
    taken = {Batch.MANUAL, *project.batches.values_list("name", flat=True)}
    names = [stem, *(f"{stem} ({number})" for number in range(2, len(taken) + 2))]
    free = next(each for each in names if each not in taken)
    return Batch(id=new_id("ba"), project=project, name=free, kind=kind, created_by=actor)
