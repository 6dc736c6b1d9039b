from annotation.enums import ItemType
from annotation.item_types.base import ChoiceRules


class SingleChoice(ChoiceRules):
    """Exactly one option is right."""

    code = ItemType.SINGLE.value
    someval_code = "Q1"
