from annotation.flags.raising import new_flag, raise_flags
from annotation.models import Item

# What an original needs to be regenerated.
CELL = {"paradigm": "1.1.1", "perspective": "third_person", "length": "short"}


def flag(item, kind="other_answer", source="model", reason="B 也说得通。", **more):
    """Raises a flag on the item's current revision, and returns it."""
    raised = new_flag(Item.objects.get(pk=item.pk).current_id, kind, source, reason=reason, **more)
    raise_flags([raised])
    return raised


def as_shown(lead, **query):
    """The flagged items that the API lists, as an action on them names them."""
    listed = lead.get("projects/som/flags", **query).json()["results"]
    return [{"id": row["id"], "revision": row["revision"], "flags": [f["id"] for f in row["flags"]]} for row in listed]
