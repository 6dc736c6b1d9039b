"""Making a project, with a shipped taxonomy."""

from django.db import transaction

from accounts.enums import Language
from accounts.models import Project, User
from accounts.projects import add_project
from annotation.enums import ShippedTaxonomy
from annotation.models import TaxonomyNode, TaxonomyRevision
from annotation.taxonomy.shipped import shipped_nodes
from sombench_core.db import Insert
from sombench_core.ids import new_id


@transaction.atomic
def create_project(
    *,
    slug: str,
    actor: User | None,
    name: str = "",
    language: str = Language.ZH,
    taxonomy: str = ShippedTaxonomy.DEFAULT,
) -> Project:
    """A project with its own copy of a shipped taxonomy."""
    project = add_project(slug=slug, name=name, language=language, actor=actor)
    nodes, revisions = [], []
    for shipped in shipped_nodes(taxonomy):
        node_id = new_id("tx")
        text = {code: shipped[code] for code in Language.values}
        nodes.append(TaxonomyNode(id=node_id, project=project, code=shipped["code"], current_id=f"{node_id}.1"))
        revisions.append(TaxonomyRevision(id=f"{node_id}.1", node_id=node_id, number=1, text=text, model_written=True))
    Insert(nodes).run()
    Insert(revisions).run()
    return project
