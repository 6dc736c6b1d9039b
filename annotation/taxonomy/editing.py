"""A lead's changes to one node. Each takes the project's lock, so that a check still holds when the write follows."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action, Language
from accounts.models import Member, Project, User
from annotation.models import TaxonomyNode, TaxonomyRevision, TaxonomySignOff
from annotation.taxonomy.node_text import CODE, Text, clean_node_text, is_paradigm, passages
from annotation.taxonomy.shipped import all_shipped_nodes
from annotation.taxonomy.tree import find_node, nodes_of
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import new_id
from sombench_core.text import printable


@cache
def _shipped_passages() -> set[str]:
    return {passage for node in all_shipped_nodes() for passage in passages(node)}


def holds_shipped_text(text: Text) -> bool:
    """A model wrote the shipped text, whatever a lead or a file says. For other text, we take their word."""
    return not _shipped_passages().isdisjoint(passages(text))


def _is_model_written(text: Text, stated: bool | None, before: bool) -> bool:
    """`stated` is what the lead says of this text, or None if they say nothing."""
    shipped = holds_shipped_text(text)
    if stated is False and shipped:
        message = _("Some of this is still the shipped text, which a model wrote. Keep the mark, or rewrite the rest.")
        raise Invalid({"model_written": message})
    return shipped or (before if stated is None else stated)


def save_revision(node: TaxonomyNode, *, text: Text, model_written: bool, actor: User | None) -> None:
    """Makes this the node's current text. A node that isn't saved yet is saved with it."""
    is_new = node._state.adding
    number = 1 if is_new else node.current.number + 1
    node.current = TaxonomyRevision.objects.create(
        id=f"{node.pk}.{number}", node=node, number=number, text=text, model_written=model_written, author=actor
    )
    node.save(force_insert=is_new)


def _lock_and_find(member: Member, code: str) -> TaxonomyNode:
    lock_rows(Project, member.project_id)
    return find_node(member.project, code)


def _check_base(node: TaxonomyNode, base: int) -> None:
    if base != node.current.number:
        message = _("%(code)s is now at revision %(number)d. Read what changed, then try again.")
        raise Conflict(message % {"code": node.code, "number": node.current.number})


def _audit(member: Member, code: str, action: Action = Action.TAXONOMY_EDITED, **detail: Any) -> None:
    audit.record(action, actor=member.user, project=member.project, target=code, **detail)


@transaction.atomic
def edit_node(*, member: Member, code: str, base: int, values: Mapping[str, Any]) -> bool:
    """`values` holds, by language, the fields that change, and may hold `model_written`. False if nothing changed."""
    node = _lock_and_find(member, code)
    old = node.current
    merged = {language: {**old.text[language], **values.get(language, {})} for language in Language.values}
    text = clean_node_text(merged, paradigm=node.is_paradigm)
    mark = _is_model_written(text, values.get("model_written"), old.model_written)
    # This comes before the check of the base, so that a second click is not a conflict.
    if (text, mark) == (old.text, old.model_written):
        return False
    _check_base(node, base)
    save_revision(node, text=text, model_written=mark, actor=member.user)
    _audit(member, code, revision=node.current.number)
    return True


@transaction.atomic
def add_node(*, member: Member, parent: str, values: Mapping[str, Any]) -> TaxonomyNode:
    """Under `parent`, or as a dimension if that is empty. Its number follows the highest ever given there."""
    lock_rows(Project, member.project_id)
    nodes = nodes_of(member.project, with_retired=True)
    if parent and (is_paradigm(parent) or not any(node.code == parent and not node.retired for node in nodes)):
        message = _("“%(code)s” isn't a dimension or sub-dimension in use.") % {"code": printable(parent, 20)}
        raise Invalid({"parent_code": message})
    siblings = [node for node in nodes if node.parent_code == parent]
    code = f"{parent}.{max((node.path[-1] for node in siblings), default=0) + 1}".lstrip(".")
    if not CODE.fullmatch(code):
        raise Invalid({"parent_code": _("No code is left here.")})
    text = clean_node_text(values, paradigm=is_paradigm(code))
    for sibling in siblings:
        for language in Language.values:
            if not sibling.retired and sibling.current.text[language]["name"] == text[language]["name"]:
                raise Invalid({f"{language}.name": _("%(code)s already has this name.") % {"code": sibling.code}})
    mark = _is_model_written(text, values.get("model_written"), before=False)
    node = TaxonomyNode(id=new_id("tx"), project=member.project, code=code)
    save_revision(node, text=text, model_written=mark, actor=member.user)
    _audit(member, code, added=True)
    return node


@transaction.atomic
def set_retired(*, member: Member, code: str, retired: bool) -> None:
    """A node in use always has a parent in use."""
    node = _lock_and_find(member, code)
    if node.retired == retired:
        return
    if retired and (below := [each.code for each in nodes_of(member.project) if each.parent_code == code]):
        raise Conflict(_("First retire what is under it: %(codes)s.") % {"codes": ", ".join(below)})
    if not retired and node.parent_code and find_node(member.project, node.parent_code).retired:
        raise Conflict(_("First bring back %(code)s.") % {"code": node.parent_code})
    node.retired = retired
    node.save(update_fields=["retired"])
    _audit(member, code, retired=retired)


@transaction.atomic
def sign_off(*, member: Member, code: str, base: int) -> None:
    """`base` is the revision that the lead has read."""
    node = _lock_and_find(member, code)
    if not node.is_paradigm or node.retired:
        raise Conflict(_("Only a paradigm in use can be signed off."))
    _check_base(node, base)
    if not hasattr(node.current, "sign_off"):
        TaxonomySignOff.objects.create(revision=node.current, lead=member.user)
        _audit(member, code, Action.TAXONOMY_SIGNED, revision=base)
