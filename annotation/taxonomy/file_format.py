"""A whole taxonomy as one JSON file: writing it, and reading it with every fault named."""

import json
from dataclasses import dataclass
from typing import IO, Any

from django.utils.translation import gettext as _

from accounts.enums import Language
from accounts.models import Project
from annotation.taxonomy.node_text import CODE, Text, clean_node_text, is_paradigm, unknown_fields
from annotation.taxonomy.tree import taxonomy_records
from sombench_core.errors import Invalid
from sombench_core.text import printable, to_json

FORMAT, FORMAT_VERSION = "sombench-taxonomy", 1
MAX_BYTES = 20 * 1024 * 1024
MAX_NODES = 2000
_MARKS = ("retired", "model_written", "signed_off", "sign_off_scripted")


@dataclass(frozen=True)
class NodeError:
    """`code` is empty for a fault of the whole file. For a node with no usable code it is its place, as `#3`."""

    code: str
    field: str
    message: str

    def __str__(self) -> str:
        return ": ".join(part for part in (self.code, self.field, self.message) if part)


@dataclass(frozen=True)
class NodeEntry:
    text: Text
    retired: bool
    model_written: bool | None
    revision: int | None


def export_taxonomy(project: Project) -> str:
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "project": project.slug}
    return f"{to_json({**head, 'nodes': taxonomy_records(project)}, indent=2)}\n"


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise Invalid({"": _("This file is larger than %(size)d MB.") % {"size": MAX_BYTES >> 20}})
    try:
        parsed = json.loads(data)
    except json.JSONDecodeError as error:
        place = {"line": error.lineno, "column": error.colno}
        raise Invalid({"": _("This isn't JSON: see line %(line)d, column %(column)d.") % place}) from None
    except (ValueError, RecursionError):
        raise Invalid({"": _("This isn't JSON in UTF-8.")}) from None
    # A release's taxonomy.json is the list alone.
    whole = parsed if isinstance(parsed, dict) else {"nodes": parsed}
    if (whole.get("format", FORMAT), whole.get("format_version", FORMAT_VERSION)) != (FORMAT, FORMAT_VERSION):
        raise Invalid({"format": _("This isn't a taxonomy file that this version can read.")})
    if not isinstance(whole.get("nodes"), list) or not 1 <= len(whole["nodes"]) <= MAX_NODES:
        raise Invalid({"nodes": _("Give a list of 1 to %(limit)d nodes.") % {"limit": MAX_NODES}})
    return whole


def _entry(node: dict[str, Any]) -> NodeEntry:
    faults = unknown_fields(node, ("code", "revision", *_MARKS, *Language.values))
    faults |= {name: _("This must be true or false.") for name in _MARKS if not isinstance(node.get(name, True), bool)}
    if type(node.get("revision", 1)) is not int:
        faults["revision"] = _("This must be a whole number.")
    try:
        text = clean_node_text(node, paradigm=is_paradigm(node["code"]))
    except Invalid as invalid:
        faults |= invalid.fields
    if faults:
        raise Invalid(faults)
    return NodeEntry(text, node.get("retired", False), node.get("model_written"), node.get("revision"))


def read_taxonomy(file: IO[bytes]) -> tuple[object, dict[str, NodeEntry], list[NodeError]]:
    """The slug of the project that it was exported from, the good nodes by code, and the faults."""
    try:
        whole = _parse(file.read(MAX_BYTES + 1))
    except Invalid as invalid:
        return None, {}, [NodeError("", *fault) for fault in invalid.fields.items()]
    entries, problems, seen = {}, [], set()
    for number, node in enumerate(whole["nodes"], 1):
        code = node.get("code") if isinstance(node, dict) else None
        if not isinstance(code, str) or not CODE.fullmatch(code):
            message = _("A node needs a code, as text, such as “1”, “1.2” or “1.2.3”. This has “%(code)s”.")
            problems.append(NodeError(f"#{number}", "code", message % {"code": printable(str(code or ""), 20)}))
        elif code in seen:
            problems.append(NodeError(code, "code", _("This code is in the file twice.")))
        else:
            seen.add(code)
            try:
                entries[code] = _entry(node)
            except Invalid as invalid:
                problems += [NodeError(code, *fault) for fault in invalid.fields.items()]
    for code, entry in entries.items():
        parent = code.rpartition(".")[0]
        if parent and parent not in seen:
            problems.append(NodeError(code, "code", _("Its parent %(code)s isn't in the file.") % {"code": parent}))
        elif not entry.retired and parent in entries and entries[parent].retired:
            problems.append(NodeError(code, "retired", _("Its parent %(code)s is retired.") % {"code": parent}))
    return whole.get("project"), entries, problems
