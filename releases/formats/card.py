"""The Hugging Face dataset card: a datasheet in which every figure comes from the release's own data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from annotation.enums import CONTROL_SKILLS, SKILL_MEANINGS
from annotation.item_types import JUDGED_TYPES
from annotation.records import Record
from annotation.taxonomy.node_text import is_paradigm
from releases import methods
from releases.formats.base import ExtraCounts, Manifest
from releases.formats.dataset import DATASET, EPISODES
from releases.formats.markdown import bullets, escaped, table
from releases.formats.someval import SOMEVAL
from releases.layout import DEV, GROUPINGS, KNOWN_LICENCES, UNSPECIFIED, splits_in

CARD = "README.md"
_SIZES = ((1_000, "n<1K"), (10_000, "1K<n<10K"), (100_000, "10K<n<100K"), (1_000_000, "100K<n<1M"))
_KINDS = {"file": "imported from a file", "person": "written or edited in the site", "model": "written by a model job"}
_FUNNEL = {
    "candidates": "candidates",
    "verified": "verified, and released",
    "first_pass": "of these, at first pass",
    "revised": "of these, after revision",
    "discarded": "discarded",
    "pending": "still pending, and left out",
}


def _configs(extra: ExtraCounts) -> list[dict[str, Any]]:
    single, episodes = extra.splits(), extra.splits(episodes=True)
    return [
        {"config_name": name, "data_files": [{"split": each, "path": path.format(each)} for each in splits]}
        for name, path, splits in (
            ("default", DATASET, single),
            ("someval", SOMEVAL, single),
            ("episodes", EPISODES, episodes),
        )
        if splits
    ]


def _front_matter(manifest: Manifest, extra: ExtraCounts) -> str:
    licence, counts = manifest["about"]["licence"], manifest["counts"]
    fields = {
        "pretty_name": f"{manifest['project']['name']} {manifest['version']}",
        "language": list(counts["language"]),
        **({"license": licence.lower() if licence in KNOWN_LICENCES else "other"} if licence else {}),
        "task_categories": ["question-answering"],
        "tags": ["social-reasoning", "benchmark", *(["synthetic"] if counts["model_written"] else [])],
        "size_categories": [name for most, name in _SIZES if counts["items"] < most][:1],
        "configs": _configs(extra),
    }
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)}---"


def _opening(manifest: Manifest) -> Iterator[str]:
    project, reviews = manifest["project"], manifest["reviews"]
    yield f"# {escaped(project['name'])} {escaped(manifest['version'])}"
    yield f"A social-reasoning benchmark, frozen on {manifest['frozen_at'][:10]}. {_prose(methods.contents(manifest))}"
    if reviews["scripted"]:
        yield (
            f"**Scripted accounts, not people, made {reviews['scripted']:,} of the {reviews['total']:,} reviews that "
            "these items rest on.**"
        )
    yield "This is test data. Keep it out of training corpora: every row holds this canary string."
    yield f"    {project['canary']}"


def _prose(sentences: Iterator[str]) -> str:
    return escaped(" ".join(sentences))


def _composition(manifest: Manifest, extra: ExtraCounts, taxonomy: Sequence[Record]) -> Iterator[str]:
    counts = manifest["counts"]
    names = {node["code"]: f"{node['code']} {node['en']['name']} / {node['zh']['name']}" for node in taxonomy}
    rows = [("split", split, manifest["splits"][split]) for split in splits_in(manifest)]
    rows += [(by, names.get(value, value), count) for by in GROUPINGS for value, count in counts[by].items()]
    paradigms = {node["code"] for node in taxonomy if is_paradigm(node["code"]) and not node["retired"]}
    yield "## Composition"
    yield table(["by", "value", "items", "share"], [(*row, f"{row[2] / counts['items']:.1%}") for row in rows])
    yield f"The items cover {len(extra.paradigms & paradigms)} of the {len(paradigms)} paradigms in `taxonomy.json`."


def _episodes(manifest: Manifest, extra: ExtraCounts) -> Iterator[str]:
    counts = manifest["counts"]
    if "episodes" not in counts:
        return
    single = counts["items"] - counts["turns"]
    yield "## Episodes"
    yield (
        "An episode's story is its opening. Each turn has an event, a question, and the others' scripted reaction to "
        "the answer. Show no turn before the one before it is answered, and no reaction but that to the answer given. "
        "The table above counts each turn as an item."
    )
    yield (
        "`items.jsonl` and the `episodes` configuration hold the turns, and Inspect and `sombench evaluate` play them."
    )
    if single:
        yield (
            "**The default configuration, lm-evaluation-harness and SoMEval get only the single-turn items: "
            f"{single:,} of the {counts['items']:,} items.**"
        )
    else:
        yield "**lm-evaluation-harness and SoMEval can take only single-turn items, and this release has none.**"
    rows = [(skill, str(meaning), extra.skills[skill]) for skill, meaning in SKILL_MEANINGS.items()]
    yield table(["skill", "when it is called for", "turns"], [*rows, (UNSPECIFIED, "", extra.skills[None])])
    if not any(extra.skills[skill] for skill in CONTROL_SKILLS):
        yield "No turn is marked `hold` or `act`, the two controls, so a habit of asking or deferring may score well."


def _how_made(manifest: Manifest, extra: ExtraCounts) -> Iterator[str]:
    yield "## How the items were made"
    rows = [
        (_KINDS.get(kind, kind), "yes" if model_written else "not recorded as such", model, count)
        for (kind, model_written, model), count in extra.origins.most_common()
    ]
    yield table(["the released revision was", "model-written", "model", "items"], rows)
    yield "## How they were reviewed"
    yield _prose(methods.procedure(manifest))
    yield "### Funnel"
    yield table(["stage", "items"], [(label, manifest["funnel"][name]) for name, label in _FUNNEL.items()])
    yield "### Agreement"
    yield _prose(methods.agreement(manifest["quality"]))
    if exercises := _prose(methods.exercises(manifest["quality"]["exercises"])):
        yield exercises


def _errata(manifest: Manifest) -> Iterator[str]:
    if notes := manifest["earlier_errata"]:
        yield "## Errata of earlier releases"
        rows = [[note[name] for name in ("release", "number", "id", "ending", "here")] for note in notes]
        yield table(["release", "erratum", "item", "ruling", "in this release"], rows)


def _licence(about: Mapping[str, Any]) -> Iterator[str]:
    yield "## Licence and authors"
    unstated = "none was stated at the freeze. Ask the authors before you use or share this data."
    lines = [f"Licence: {escaped(about['licence']) if about['licence'] else unstated}"]
    lines += [f"Authors: {escaped('; '.join(about['authors']))}"] if about["authors"] else []
    yield bullets(lines + ([f"Address: {escaped(about['url'])}"] if about["url"] else []))


def _limits(manifest: Manifest) -> Iterator[str]:
    counts, reviews = manifest["counts"], manifest["reviews"]
    for count, limit in (
        (reviews["scripted"], "Reviews by scripted accounts, which are no evidence that a person agrees"),
        (counts["model_written"], "Model-written items, which may favour their writer and models like it"),
        (counts["variant"].get("hardened"), "Hardened items, which are biased against the models used to harden them"),
        (reviews["exposed"], "Reviews by someone who had already seen a related key"),
        (counts["unsolved_blind"], "Items that nobody solved blind, and an adjudicator passed all the same"),
        (manifest["flagged"]["included"], "Items with an open flag, a doubt that nobody had settled at the freeze"),
        (counts["dimension"].get(UNSPECIFIED), "Items without a paradigm"),
        (sum(counts["type"].get(each, 0) for each in JUDGED_TYPES), "Open items, whose scores depend on the judge"),
        (manifest["splits"][DEV], "Items in the dev split, which is for tuning and not for reported scores"),
    ):
        if count:
            yield f"{limit}: {count:,}."
    if not manifest["quality"]["exercises"]["audit"]:
        yield "No audit of the verified items had results at the freeze, so the share of wrong keys is unknown."
    yield f"Items of one family aren't independent: cluster standard errors by family ({counts['families']:,} here)."
    yield "A key is what this team's review accepted. Social judgments differ between people and cultures."
    yield "An imported item counts as model-written only if its file said so, and may be in training data already."


def card_blocks(manifest: Manifest, extra: ExtraCounts, taxonomy: Sequence[Record], usage: list[str]) -> Iterator[str]:
    """The card's Markdown blocks. `usage` is the formats' own sections."""
    yield _front_matter(manifest, extra)
    yield from _opening(manifest)
    yield from _composition(manifest, extra, taxonomy)
    yield from _episodes(manifest, extra)
    yield from _how_made(manifest, extra)
    yield from _errata(manifest)
    yield from _licence(manifest["about"])
    yield "## Limits"
    yield bullets(_limits(manifest))
    yield "## Use"
    yield "`FOLDER` is the folder of this file."
    yield from usage
    yield "### Checking this folder"
    yield "```sh\nsombench verify FOLDER --digest DIGEST --public-key KEY\n```"
    yield (
        "Take the digest and the key from the authors, not from this folder. The digest is the SHA-256 of "
        "`manifest.json`, which lists every other file's, this one's too. `reviews.jsonl` holds each item's reviews."
    )
    yield "## 中文摘要"
    yield escaped(methods.methods_paragraphs(manifest)["zh"])
