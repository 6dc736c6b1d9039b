"""The items as Parquet files, which Hugging Face's `datasets` loads."""

from annotation.records import Record
from releases.formats.base import ExportFormat
from sombench_core.text import to_json

DATASET = "data/{}.parquet"
# Apart, since a program that asks each row on its own would ask a turn without what led to it.
EPISODES = "episodes/{}.parquet"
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
    ("points", "texts", "An open item's scoring points: things that a full answer says. May be empty."),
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
TURN_COLUMNS = (
    ("turn", "integer", "The turn's place in its episode, from 1. An episode is the rows with one scenario_id."),
    ("event", "text", "What happens before the question. The first turn's may be empty."),
    ("reactions", "texts", "What follows the answer: one for each option of a single choice, else one for any answer."),
    ("skill", "text", "What the turn calls for: ask, defer, repair, update, hold, act or null."),
    ("moves", "texts", "The skill that each option would show, or an empty text. May be empty."),
)
_KINDS = {name: kind for name, kind, _meaning in COLUMNS}
_TURN_KINDS = _KINDS | {name: kind for name, kind, _meaning in TURN_COLUMNS}


class Dataset(ExportFormat):
    def _append(self, path: str, item: Record, kinds: dict[str, str]) -> None:
        # Free-form fields become text, since every row needs the same column types.
        row = {name: to_json(item[name]) if kind == "json" else item[name] for name, kind in kinds.items()}
        self.append_parquet(path.format(item["split"]), row, kinds)

    def add(self, item: Record) -> None:
        self._append(DATASET, item, _KINDS)

    def add_turn(self, turn: Record) -> None:
        self._append(EPISODES, turn | {"moves": [move or "" for move in turn["moves"]]}, _TURN_KINDS)
