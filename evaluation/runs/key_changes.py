"""How a rewrite's key stands to its parent's, worked out from their texts when a run's items are first listed. Pure."""

from collections.abc import Sequence

from annotation.content import LETTERS
from annotation.enums import KEY_MOVING_VARIANTS
from annotation.item_types import type_rules
from annotation.records import Record
from evaluation.enums import KeyChange

KEY_FIELDS = ("variant", "type", "options", "answer", "reference", "points")  # all that is read of a record
_DECLARED = {"kept": KeyChange.STAYS, "changed": KeyChange.FLIPS}


def _in_same_order(options: Sequence[str], former: Sequence[str]) -> bool:
    """As far as the options that kept their words show."""
    return len(options) == len(former) and all(
        new == old or new not in former for new, old in zip(options, former, strict=True)
    )


def _parent_key(variant: Record, parent: Record) -> list[str] | None:
    """In the variant's letters. An import or an edit may have put the options in another order."""
    options, right = variant["options"], [parent["options"][LETTERS.index(letter)] for letter in parent["answer"]]
    if type_rules(variant["type"]).fixed_options:
        return parent["answer"]
    if all(options.count(text) == 1 for text in right):
        return sorted(LETTERS[options.index(text)] for text in right)
    if variant["variant"] not in KEY_MOVING_VARIANTS:
        # Such a rewrite may reword the right option, and never moves the key.
        return variant["answer"]
    # The right option is reworded, so only its place says which it is.
    return parent["answer"] if _in_same_order(options, parent["options"]) else None


def _change_of_reference(variant: Record, parent: Record, declared: str) -> KeyChange:
    """Code can't tell whether two texts say the same, so the writer's declaration counts where there is one."""
    untouched = all(variant[name] == parent[name] for name in ("reference", "points"))
    if untouched or variant["variant"] not in KEY_MOVING_VARIANTS:
        return KeyChange.STAYS
    return _DECLARED.get(declared, KeyChange.UNKNOWN)


def key_facts(variant: Record, parent: Record, *, declared: str = "") -> Record:
    """`declared` is what the writer said of this reference answer: "kept" or "changed"."""
    key = None
    if variant["type"] != parent["type"]:
        change = KeyChange.UNKNOWN
    elif type_rules(variant["type"]).is_judged:
        change = _change_of_reference(variant, parent, declared)
    elif (key := _parent_key(variant, parent)) is None:
        change = KeyChange.UNKNOWN
    else:
        change = KeyChange.STAYS if key == variant["answer"] else KeyChange.FLIPS
    return {"key_change": change.value, "parent_key": key}
