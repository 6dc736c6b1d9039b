"""A released item as each reader wants it. Pure."""

from string import ascii_uppercase as LETTERS

from annotation.item_types import type_rules
from annotation.records import Record
from sombench_core.text import to_json

# The dataset's columns: name, kind and meaning. Parquet, the card and Croissant are all written from this.
COLUMNS = (
    ("id", "text", "The item's id, the same in every release."),
    ("revision", "integer", "Which revision of the item this is."),
    ("type", "text", "single, multi, judgment or open."),
    ("story", "text", "Empty if the item stands alone."),
    ("question", "text", "The question, or the statement to judge."),
    ("options", "texts", "Without labels. Empty for an open item."),
    ("answer", "texts", "The right options' letters. Empty for an open item."),
    ("reference", "text", "An open item's reference answer."),
    ("rationale", "text", "Why the key is right."),
    ("evidence", "texts", "Quotes from the story."),
    ("option_reasons", "texts", "Why each option is right or wrong."),
    ("knowledge", "json", "The who-knows-what table, as JSON text."),
    ("paradigm", "text", "A code from taxonomy.json, or null."),
    ("language", "text", "zh or en."),
    ("perspective", "text", "first_person, third_person or null."),
    ("length", "text", "short, long or null."),
    ("variant", "text", "original, a rewrite's kind, or hardened."),
    ("scenario_id", "text", "Shared by the items on one story."),
    ("family_id", "text", "Shared by a story and its variants. Cluster standard errors by it."),
    ("parent_id", "text", "The item that this is a variant of, or null."),
    ("source_id", "text", "The id that it had in an imported file, or null."),
    ("origin", "json", "Who or what wrote the revision, as JSON text."),
    ("meta", "json", "Imported columns that fit no field, as JSON text."),
    ("model_written", "boolean", "Whether it is recorded as written by a model."),
    ("solved_blind", "integer", "How many of its reviews matched the key before seeing it."),
    ("scripted_reviews", "integer", "How many of its reviews came from scripted accounts, not people."),
    ("canary", "text", "The project's canary string."),
)
SOMEVAL_META = {
    **dict.fromkeys(("id", "dim", "dim1", "dim2", "qtype", "perspective", "length_mode", "variant", "lang"), "text"),
    "review_pass": "boolean",
    **{"rewrite": "text", "family_id": "text", "model_written": "boolean", "scripted_reviews": "integer"},
    "canary": "text",
    "dim_name": "text",
}
# SoMEval has two names for rewrites: varB is given to those that change the situation, and varA to the rest.
_VARIANTS = {"original": "base", "hardened": "hardest", "knowledge": "varB", "power": "varB"}
_MARKS = ("family_id", "model_written", "scripted_reviews", "canary")
_FACTS = ("revision", "type", "paradigm", "language", "perspective", "length", "variant", "scenario_id", *_MARKS)


def with_marks(item: Record, reviewed: Record) -> Record:
    """What the three functions below take."""
    scripted = sum(review["scripted"] for review in reviewed["reviews"])
    return item | {"model_written": item["origin"]["model_written"], "scripted_reviews": scripted}


def dataset_row(item: Record) -> Record:
    """Free-form fields become text, since every row needs the same column types."""
    return {name: to_json(item[name]) if kind == "json" else item[name] for name, kind, _meaning in COLUMNS}


def someval_row(item: Record, dim_name: str | None = None) -> Record:
    """`dim_name` lets an import tell our codes from SoMEval's own, which look the same."""
    options = dict(zip(LETTERS, item["options"], strict=False))
    code = item["paradigm"]
    return {
        "story": item["story"],
        "question": item["question"],
        "answer": {
            "correct_answers": [options[letter] for letter in item["answer"]] or [item["reference"]],
            "wrong_answers": [text for letter, text in options.items() if letter not in item["answer"]],
        },
        "meta": {
            "id": item["id"],
            "dim": code,
            "dim1": code and code.partition(".")[0],
            "dim2": code and code.rpartition(".")[0],
            "qtype": type_rules(item["type"]).someval_code,
            "perspective": item["perspective"],
            "length_mode": item["length"],
            "variant": _VARIANTS.get(item["variant"], "varA"),
            "lang": item["language"],
            "review_pass": True,
            "rewrite": item["variant"],
            **{name: item[name] for name in _MARKS},
            "dim_name": dim_name,
        },
    }


def inspect_row(item: Record) -> Record:
    rules = type_rules(item["type"])
    key = item[rules.key_field]
    return {
        "id": item["id"],
        "input": "\n\n".join(text for text in (item["story"], item["question"]) if text),
        "choices": item["options"] or None,
        "target": key if rules.allows_several else "".join(key),
        "metadata": {name: item[name] for name in _FACTS},
    }
