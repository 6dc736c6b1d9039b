"""How well a screener tells planted faults from sound items. It needs a model, so `make bench` leaves it out.

    python -m benchmarks.screening tests/cases/screening/fresh.jsonl --base-url URL --model ID --api-key-env NAME

A line of the file is a scenario with its items, which count from 1. The screener sees neither of these two fields:

    faults      what was planted: the `items` that it harms, the `kinds` of flag that name it, and `what` it is
    weaknesses  real defects that nobody planted, in the same form
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.harness import scratch_site

if TYPE_CHECKING:
    from accounts.models import Project

Case = dict[str, Any]
ItemIds = dict[str, list[str]]  # by the case's name
SEED = 1


def read_cases(file: Path) -> list[Case]:
    return [json.loads(line) for line in file.read_text("utf8").splitlines()]


def load(project: "Project", cases: Sequence[Case]) -> ItemIds:
    """Adds the cases as they are, past the writer's checks. A variant comes after its parent."""
    from annotation.batches import new_batch
    from annotation.changeset import Changeset
    from annotation.content import clean_item, clean_scenario

    batch = new_batch(project=project, actor=None, name="cases", kind="import")
    batch.save(force_insert=True)
    added: dict[str, list[Any]] = {}
    for case in cases:
        changes, parents = Changeset(project=project, author=None), added.get(case.get("parent", ""))
        origin = {"kind": "model", "change": case.get("change", "")}
        lineage = {}
        if parents:
            parent = parents[0].scenario
            lineage = {"family_id": parent.family_id, "parent_id": parent.current_id, "variant": case["variant"]}
        scenario = changes.add_scenario(clean_scenario(case), origin=origin, **lineage)
        added[case["case"]] = [
            changes.add_item(
                scenario,
                clean_item(item, language=case["language"]),
                origin=origin | {"key": item.get("key")},
                draft=True,
                model_written=True,
                batch=batch,
                parent_id=parents[item["parent"] - 1].current_id if parents else None,
            )
            for item in case["items"]
        ]
        changes.store()
    return {name: [item.pk for item in items] for name, items in added.items()}


def screen(project: "Project", screener: str) -> None:
    from annotation.filters import ItemFilter
    from generation.screening.planning import plan_screening
    from jobs.runner import work_here

    plan = plan_screening(project=project, actor=None, screener=[screener], wanted=ItemFilter(), seed=SEED)
    work_here(plan.start(wake=False))


def figures(cases: Sequence[Case], item_ids: ItemIds) -> dict[str, int]:
    """An item is sound if nothing was planted in its scenario."""
    from annotation.flags.raising import open_flags
    from annotation.models import Screening

    flags = set(open_flags().values_list("item_id", "kind"))
    flagged = {item for item, _kind in flags}
    readings = Screening.objects.values_list("revision__item", "revision__answer", "answers")
    missed_blind = {item for item, key, answers in readings if key and answers["blind"] != key}

    def harmed(case: Case, defect: Mapping[str, Any]) -> set[str]:
        return {item_ids[case["case"]][number - 1] for number in defect["items"]}

    def named(case: Case, defect: Mapping[str, Any]) -> set[str]:
        return {item for item in harmed(case, defect) if any((item, kind) in flags for kind in defect["kinds"])}

    faults = [(case, fault) for case in cases for fault in case.get("faults", [])]
    weak = {item for case in cases for each in case.get("weaknesses", []) for item in named(case, each)}
    everything = {item for items in item_ids.values() for item in items}
    sound = everything - {item for case, _fault in faults for item in item_ids[case["case"]]}
    beside = everything - sound - {item for case, fault in faults for item in harmed(case, fault)}
    return {
        "unscreened_items": len(everything - {item for item, _key, _answers in readings}),
        "faults": len(faults),
        "faults_flagged_as_expected": sum(bool(named(case, fault)) for case, fault in faults),
        "sound_items": len(sound),
        "sound_items_flagged": len(sound & flagged),
        "of_those_with_no_known_weakness": len(sound & flagged - weak),
        "items_beside_a_fault": len(beside),
        "items_beside_a_fault_flagged": len(beside & flagged),
        "sound_items_missed_blind": len(sound & missed_blind - weak),
        "those_missed_blind_flagged": len(sound & missed_blind & flagged - weak),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-key-env", default="")
    asked = vars(parser.parse_args())
    cases = read_cases(asked.pop("cases"))
    with scratch_site():
        from annotation.flags.raising import open_flags
        from annotation.projects import create_project
        from gateway.endpoints import add_endpoint

        project = create_project(slug="cases", actor=None)
        item_ids = load(project, cases)
        add_endpoint(name="screener", actor=None, **asked)
        screen(project, "screener")
        for name, items in item_ids.items():
            for number, item in enumerate(items, 1):
                for flag in open_flags().filter(item=item):
                    print(name, number, flag.kind, flag.quote, flag.reason, sep="\t")
        for name, count in figures(cases, item_ids).items():
            print(f"{name.replace('_', ' ')}: {count}")


if __name__ == "__main__":
    main()
