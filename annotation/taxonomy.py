"""A project's taxonomy: installing the shipped one, and reading it."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import transaction
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from accounts.models import Language, Project, User
from accounts.projects import add_project
from annotation.models import TaxonomyNode, TaxonomyRevision
from sombench_core.db import Insert
from sombench_core.errors import Invalid
from sombench_core.ids import new_id


@cache
def shipped_nodes() -> list[dict[str, Any]]:
    return [
        node for file in (files("annotation") / "data" / "taxonomy").iterdir() for node in json.loads(file.read_bytes())
    ]


@transaction.atomic
def create_project(*, slug: str, actor: User | None, name: str = "", language: str = Language.ZH) -> Project:
    """A project with its own copy of the shipped taxonomy."""
    project = add_project(slug=slug, name=name, language=language, actor=actor)
    nodes, revisions = [], []
    for shipped in shipped_nodes():
        node_id = new_id("tx")
        text = {code: shipped[code] for code in Language.values}
        nodes.append(TaxonomyNode(id=node_id, project=project, code=shipped["code"], current_id=f"{node_id}.1"))
        revisions.append(TaxonomyRevision(id=f"{node_id}.1", node_id=node_id, number=1, text=text, model_written=True))
    Insert(nodes).run()
    Insert(revisions).run()
    return project


def nodes_of(project: Project) -> list[TaxonomyNode]:
    return sorted(project.taxonomy.select_related("current"), key=lambda node: node.path)


def taxonomy_records(project: Project) -> list[dict[str, Any]]:
    return [
        {
            "code": node.code,
            "revision": node.current.number,
            "model_written": node.current.model_written,
            **node.current.text,
        }
        for node in nodes_of(project)
    ]


def paradigm_ids(project_id: int) -> dict[str, str]:
    """Node ids by code."""
    nodes = TaxonomyNode.objects.filter(project_id=project_id).values_list("code", "id")
    return {code: node_id for code, node_id in nodes if code.count(".") == 2}


def paradigm_id(code: str, known: Mapping[str, str]) -> str | None:
    if code and code not in known:
        raise Invalid(
            {"paradigm": _("“%(code)s” isn't a paradigm's code in this project's taxonomy.") % {"code": code}}
        )
    return known.get(code)


def text_of(node: TaxonomyNode) -> dict[str, Any]:
    """In the reader's language."""
    return node.current.text[Language.EN if get_language() == "en" else Language.ZH]


def label_of(node: TaxonomyNode) -> str:
    return f"{node.code} {text_of(node)['name']}"
