"""Reading a project's taxonomy."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from accounts.enums import Language
from accounts.models import Project
from annotation.models import TaxonomyNode, TaxonomyRevision
from annotation.taxonomy.node_text import in_order, is_paradigm
from annotation.taxonomy.shipped import all_shipped_nodes
from sombench_core.errors import Invalid, NotFound, get_or_404
from sombench_core.text import is_storable


def _nodes(project: Project) -> QuerySet[TaxonomyNode]:
    return project.taxonomy.select_related("current__sign_off__lead")


def nodes_of(project: Project, *, with_retired: bool = False) -> list[TaxonomyNode]:
    nodes = _nodes(project) if with_retired else _nodes(project).filter(retired=False)
    return sorted(nodes, key=lambda node: node.path)


def find_node(project: Project, code: str) -> TaxonomyNode:
    if not is_storable(code):
        raise NotFound
    return get_or_404(_nodes(project), code=code)


def revisions_of(node: TaxonomyNode) -> list[TaxonomyRevision]:
    return list(node.revisions.select_related("author", "sign_off__lead").order_by("number"))


def is_shipped(revision: TaxonomyRevision) -> bool:
    """It compares the text too, because a revision that the operator imported also has no author."""
    return revision.author_id is None and any(
        all(node[language] == revision.text[language] for language in Language.values) for node in all_shipped_nodes()
    )


def signed_off(project: Project) -> set[str]:
    """The codes whose current revision a lead has signed off."""
    return set(project.taxonomy.filter(current__sign_off__isnull=False).values_list("code", flat=True))


def revision_record(revision: TaxonomyRevision) -> dict[str, Any]:
    """It names nobody, since a release holds it."""
    sign_off = getattr(revision, "sign_off", None)
    return {
        "revision": revision.number,
        "model_written": revision.model_written,
        "signed_off": sign_off is not None,
        "sign_off_scripted": sign_off is not None and sign_off.lead.is_scripted,
        **{language: in_order(revision.text[language]) for language in Language.values},
    }


def node_record(node: TaxonomyNode) -> dict[str, Any]:
    return {"code": node.code, "retired": node.retired, **revision_record(node.current)}


def taxonomy_records(project: Project) -> list[dict[str, Any]]:
    """Includes retired nodes, since items may still have their codes."""
    return [node_record(node) for node in nodes_of(project, with_retired=True)]


def paradigm_ids(project_id: int) -> dict[str, str]:
    """Node ids by code. A retired paradigm is among them, so that its items can be edited and imported."""
    nodes = TaxonomyNode.objects.filter(project_id=project_id).values_list("code", "id")
    return {code: node_id for code, node_id in nodes if is_paradigm(code)}


def paradigm_id(code: str, known: Mapping[str, str]) -> str | None:
    if code and code not in known:
        message = _("“%(code)s” isn't a paradigm's code in this project's taxonomy.")
        raise Invalid({"paradigm": message % {"code": code}})
    return known.get(code)


def reader_language() -> str:
    return Language.EN.value if get_language() == "en" else Language.ZH.value


def text_of(node: TaxonomyNode) -> dict[str, Any]:
    """In the reader's language."""
    return node.current.text[reader_language()]


def label_of(node: TaxonomyNode) -> str:
    label = f"{node.code} {text_of(node)['name']}"
    return _("%(label)s (retired)") % {"label": label} if node.retired else label
