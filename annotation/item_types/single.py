from annotation.enums import ItemType
from annotation.item_types.base import TypeRules


class SingleChoice(TypeRules):
    """Exactly one option is right."""

    code = ItemType.SINGLE.value
    someval_code = "Q1"
    reacts_to_each_option = True
