"""Who may reach a study, and the door through which its items' figures leave."""

from django.http import HttpRequest

from accounts.access import member_by_project_id
from accounts.models import Member, Role, User
from annotation.enums import Via
from annotation.keys import reveal
from evaluation.models import Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies.findings import ItemFinding
from evaluation.studies.tables import item_tables
from sombench_core.errors import NotFound
from sombench_core.tables import Table


def study_for_lead(request: HttpRequest, study_id: str) -> tuple[Member, Study]:
    study = Study.objects.select_related("project", "release").filter(pk=study_id).first()
    if study is None:
        raise NotFound
    return member_by_project_id(request, study.project_id, Role.LEAD), study


def revision_ids_of(found: list[ItemFinding]) -> list[str]:
    return [revision_id(each.item) for each in found]


def revealed_tables(study: Study, found: list[ItemFinding], viewer: User) -> list[Table]:
    records = reveal(viewer=viewer, revision_ids=revision_ids_of(found), via=Via.RELEASE)
    return item_tables(study, found, {record["id"]: record["question"] for record in records})
