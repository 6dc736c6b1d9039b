from annotation.enums import ItemType
from annotation.item_types.base import TypeRules


class MultiSelect(TypeRules):
    """One or more options are right, and an answer must name exactly those."""

    code = ItemType.MULTI.value
    someval_code = "Q2"
    allows_several = True

    def chance(self, option_count: int) -> float:
        """A guess is any set of options but the empty one."""
        return 1 / (2**option_count - 1)
