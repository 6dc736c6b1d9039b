"""The `absent_name` check on ToMBench's Chinese items: false alarms after edits, and renames that it misses."""

import re
from collections import Counter
from typing import Any

from benchmarks.harness import scratch_site, sombench, tombench_files

# A question's subject, found without the check's own rules. It may be a role, such as 客户.
_SUBJECT = re.compile("(?:为什么|请问)?(.{2,3}?)(?:为什么|说的是|知道|会有|会怎|应该|可能|最可能)")
_CLAUSE = re.compile("[^，。！？,]+[，。！？,]?")


def main() -> None:
    with scratch_site():
        from annotation.flags.checks import absent_names
        from annotation.models import Flag, Item
        from annotation.projects import create_project

        create_project(slug="bench", actor=None)
        sombench("import", "bench", *map(str, tombench_files()))
        items = Item.objects.select_related("current__scenario_revision")
        pairs = [(item.current.scenario_revision.story, vars(item.current)) for item in items]
        print(f"Imported: {len(pairs)} items, {Flag.objects.count()} flags.")

        def after(edited: str, story: str, item: dict[str, Any]) -> list[str]:
            return absent_names({"story": edited}, item, [{"story": story}])

        edits, flagged = 0, Counter[str]()
        subjects, missed = 0, Counter[str]()
        for story, item in pairs:
            for clause in _CLAUSE.finditer(story):
                edits += 1
                flagged.update(after(story[: clause.start()] + story[clause.end() :], story, item))
            if (found := _SUBJECT.match(item["question"])) and found[1] in story:
                subjects += 1
                if not after(story.replace(found[1], "某甲"), story, item):
                    missed[found[1]] += 1
        print(f"One clause removed: {edits} edits, {flagged.total()} flags. A word that is no person is a false alarm:")
        print(" ".join(f"{name}×{count}" for name, count in flagged.most_common()))
        print(f"The question's subject renamed in the story: {subjects} items, {missed.total()} not flagged:")
        print(" ".join(f"{name}×{count}" for name, count in missed.most_common()))


if __name__ == "__main__":
    main()
