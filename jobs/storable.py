from typing import Any

from sombench_core.text import is_storable

_DETAIL_LENGTH = 2000


def storable(value: Any) -> Any:
    """JSON with each NUL and lone surrogate replaced. A model's text may hold them, and the database can't."""
    if isinstance(value, str):
        return value if is_storable(value) else "".join(each if is_storable(each) else "\ufffd" for each in value)
    if isinstance(value, dict):
        return {storable(key): storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable(each) for each in value]
    return value


def short_detail(detail: object) -> str:
    return storable(str(detail)[:_DETAIL_LENGTH])
