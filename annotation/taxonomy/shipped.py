"""The taxonomies that a project can start with."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from annotation.enums import ShippedTaxonomy
from annotation.taxonomy.node_text import is_paradigm


@cache
def shipped_nodes(name: str = ShippedTaxonomy.DEFAULT) -> list[dict[str, Any]]:
    folder = files("annotation") / "data" / "taxonomies" / name
    return [node for file in folder.iterdir() for node in json.loads(file.read_bytes())]


def all_shipped_nodes() -> Iterator[dict[str, Any]]:
    for name in ShippedTaxonomy.values:
        yield from shipped_nodes(name)


@cache
def shipped_names(name: str) -> dict[str, str]:
    """The paradigms' Chinese names, by code. The taxonomies use the same codes, so only a name tells them apart."""
    return {node["code"]: node["zh"]["name"] for node in shipped_nodes(name) if is_paradigm(node["code"])}


def sombench_codes(names: Mapping[str, str]) -> set[str]:
    """Of a project's Chinese names by code, the codes that mean what they do in SoMBench's own list."""
    return {code for code, name in shipped_names(ShippedTaxonomy.SOMBENCH_V4).items() if names.get(code) == name}
