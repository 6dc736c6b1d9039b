"""Telling models apart. An endpoint keeps its name when it is given another model, so the name alone won't do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class ModelName(NamedTuple):
    endpoint: str
    requested: str

    @classmethod
    def of(cls, recorded: Mapping[str, Any]) -> "ModelName":
        """From a manifest's model or judge."""
        return cls(recorded["name"], recorded["requested"])


def labels_of(models: Iterable[ModelName]) -> dict[ModelName, str]:
    """A different label for each: the endpoint's name, with the model id where that name stands for several."""
    distinct = sorted(set(models))
    counts = Counter(each.endpoint for each in distinct)
    labels = {each: each.endpoint for each in distinct if counts[each.endpoint] == 1}
    for each in (each for each in distinct if counts[each.endpoint] > 1):
        label = f"{each.endpoint} ({each.requested})"
        while label in labels.values():  # an imported model may have any name
            label += "′"
        labels[each] = label
    return labels
