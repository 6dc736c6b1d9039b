"""An item's verdict as the fields of a form, and back. Stage 3 and a correction have the same fields."""

from typing import Any

from django.utils.datastructures import MultiValueDict

from annotation.content import LETTERS
from annotation.following_options import following
from annotation.item_types import type_rules
from annotation.records import Record
from review.enums import Ending, Verdict

YES_NO = {"yes": True, "no": False}
_TEXTS = ("story", "event", "question", "reference", "rationale")
# A list has a field for each letter, whose name starts like this.
_LISTS = {"options": "proposed", "reactions": "proposed_reaction"}


def typed_for(form: MultiValueDict[str, str], item_id: str) -> dict[str, Any]:
    return {
        "letters": form.getlist(f"answer-{item_id}"),
        "text": form.get(f"answer-{item_id}") or "",
        "problems": form.getlist(f"problems-{item_id}"),
        **{name: form.get(f"{name}-{item_id}") or "" for name in ("confidence", "verdict", "note", "matched")},
    }


def _lettered(form: MultiValueDict[str, str], item: Record, name: str, prefix: str) -> list[dict[str, str]]:
    return [
        {"letter": letter, "now": text, "typed": form.get(f"{prefix}_{letter}-{item['id']}") or ""}
        for letter, text in zip(LETTERS, item.get(name, ()), strict=False)
    ]


def proposal_fields(form: MultiValueDict[str, str], item: Record) -> dict[str, Any]:
    """What is typed in each. An empty one leaves that part of the item as it is."""
    fields: dict[str, Any] = {name: form.get(f"proposed_{name}-{item['id']}") or "" for name in _TEXTS}
    fields["answer"] = form.getlist(f"proposed_answer-{item['id']}")
    lists = {name: _lettered(form, item, name, prefix) for name, prefix in _LISTS.items()}
    for reaction, option in zip(lists["reactions"], item["options"], strict=False):
        reaction["option"] = option
    used = any([*fields.values(), *(each["typed"] for rows in lists.values() for each in rows)])
    return fields | lists | {"used": used}


def _texts(rows: list[dict[str, str]]) -> list[str]:
    return [each["typed"].replace("\r\n", "\n").strip() or each["now"] for each in rows]


def _under_their_options(typed: list[str], item: Record, options: list[str]) -> list[str]:
    """A reaction's field belongs to an option, and goes where that goes, unless the person moved reactions by hand."""
    now = item["reactions"]
    if not any(text != was and text in now for text, was in zip(typed, now, strict=True)):
        return following(typed, item["options"], options)
    moved = following(now, item["options"], options)
    return [follower if text == was else text for text, was, follower in zip(typed, now, moved, strict=True)]


def _proposal(form: MultiValueDict[str, str], item: Record) -> dict[str, Any]:
    fields = proposal_fields(form, item)
    proposal = {name: fields[name] for name in _TEXTS if fields[name].strip()}
    if fields["answer"]:
        proposal["answer"] = fields["answer"]
    for name in _LISTS if type_rules(item["type"]).has_own_options else ["reactions"]:
        if any(each["typed"].strip() for each in fields[name]):
            proposal[name] = _texts(fields[name])
    if proposal.keys() >= _LISTS.keys() and type_rules(item["type"]).reacts_to_each_option:
        proposal["reactions"] = _under_their_options(proposal["reactions"], item, proposal["options"])
    return proposal


def _latest(item: Record) -> Record:
    return [item, *item["corrections"]][-1]


def _proposal_to_store(form: MultiValueDict[str, str], item: Record) -> dict[str, Any]:
    """The fields can't hold all that the API can propose, so a correction that leaves them alone keeps the proposal."""
    proposal = _proposal(form, item)
    if "corrections" in item and proposal == _proposal(form_of(item), item):
        return dict(_latest(item)["proposal"] or {})
    return proposal


def verdict_from(form: MultiValueDict[str, str], item: Record) -> dict[str, Any]:
    """The problems and the proposal are hidden under another verdict, but stay filled in for a change of mind."""
    typed = typed_for(form, item["id"])
    return {
        "verdict": typed["verdict"],
        "problems": [] if typed["verdict"] in (Verdict.PASS, Ending.CONTESTED) else typed["problems"],
        "note": typed["note"],
        "matched": YES_NO.get(typed["matched"]),
        "proposal": _proposal_to_store(form, item) if typed["verdict"] == Verdict.REVISE else None,
    }


def _reaction_fields(proposal: Record, item: Record) -> list[str]:
    """Each proposed reaction in the field of the option that it belongs to. One that is unchanged stays empty."""
    proposed, now = proposal["reactions"], item["reactions"]
    places = list(range(len(now)))
    if type_rules(item["type"]).reacts_to_each_option:
        places = following(places, item["options"], proposal.get("options") or item["options"], None)
    by_place = dict(zip(places, proposed, strict=True))
    return ["" if by_place.get(place, was) == was else by_place[place] for place, was in enumerate(now)]


def form_of(item: Record) -> MultiValueDict[str, str]:
    """The fields of a finished item's latest verdict."""
    given = _latest(item)
    proposal = dict(given["proposal"] or {})
    if "reactions" in proposal:
        proposal["reactions"] = _reaction_fields(proposal, item)
    contested = given["verdict"] == Verdict.PASS and given["problems"]
    fields = {
        "verdict": [Ending.CONTESTED.value if contested else given["verdict"]],
        "problems": given["problems"],
        "note": [given["note"]],
        "matched": ["yes" if given["matched"] else "no"],
        "proposed_answer": proposal.get("answer", []),
        **{f"proposed_{name}": [proposal.get(name, "")] for name in _TEXTS},
        **{
            f"{prefix}_{letter}": [text]
            for name, prefix in _LISTS.items()
            for letter, text in zip(LETTERS, proposal.get(name, ()), strict=False)
        },
    }
    return MultiValueDict({f"{name}-{item['id']}": values for name, values in fields.items()})
