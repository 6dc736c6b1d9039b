"""The warnings of an import that isn't refused."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.enums import Change, Status
from annotation.flags.withholding import withheld_items
from annotation.flags.wording import describe
from annotation.following_options import key_left_behind
from annotation.importing.column_names import MAKE_A_TURN, turn_field
from annotation.importing.files import RowError
from annotation.importing.matching import Matches, lookup
from annotation.importing.moved_options import MovedOptions
from annotation.importing.options import hinted
from annotation.importing.parsing.rows import ImportRow
from annotation.importing.plan import ImportPlan
from annotation.importing.whole_episodes import how_to_drop_a_turn
from annotation.left_stale import count_variants_flagged
from annotation.models import ItemRevision
from sombench_core.errors import Invalid
from sombench_core.text import printable

_SHORTEST_STORY = 10
_MOST_DOUBTS = 20


def _places(rows: list[ImportRow]) -> dict[str, object]:
    """For a message's `count` and `places`."""
    places = [(row.sheet or row.file, _("line %(line)d") % {"line": row.line}, row.entry) for row in rows[:5]]
    named = [" ".join(filter(None, place)) for place in places]
    return {"count": len(rows), "places": ", ".join(named) + (" …" if rows[5:] else "")}


def _about_stories(rows: list[ImportRow]) -> Iterator[str]:
    if not (storyless := [row for row in rows if not row.columns.holds("story") and row.columns.unused]):
        return
    sample, lengths = storyless[:100], Counter[str]()
    for row in sample:
        texts = {name: cell for name in row.columns.unused if isinstance(cell := row.meta.get(name), str | list)}
        lengths.update({name: len(str(cell)) for name, cell in texts.items()})
    message = _("Rows with no story column: %(count)d. If one of the columns is the story, choose it.")
    message, hint = message % {"count": len(storyless)}, "--map story=COLUMN"
    for name, length in lengths.most_common(1):
        if length >= _SHORTEST_STORY * len(sample):
            message += " " + _("The longest texts are in “%(column)s”.") % {"column": printable(name, 80)}
            hint += f", here --map story={printable(name, 80)}"
    yield hinted(message, hint)


def _about_columns(rows: list[ImportRow]) -> Iterator[str]:
    if unused := dict.fromkeys(name for row in rows for name in row.columns.unused if name in row.meta):
        yield _("These columns fit no field, and are kept in meta: %(columns)s.") % {
            "columns": ", ".join(printable(name, 40) for name in list(unused)[:30])
        }
    if len({(turn_field(name) or "").partition(".")[0] for name in unused} & set(MAKE_A_TURN)) > 1:
        yield _("If those rows are meant as an episode's turns, each needs a turn, an event and reactions.")
    yield from _about_stories(rows)
    if optionless := sum(
        not row.item.options
        and bool(row.columns.unused)
        and not row.columns.fields.keys() & {"type", "options", "A", "reference"}
        for row in rows
    ):
        message = _(
            "Rows read as open items, since no column of options was found: %(count)d. "
            "If there are options, choose their columns."
        )
        yield hinted(message % {"count": optionless}, "--map options=COLUMN, or --map A=COLUMN and so on")
    for row in [row for row in rows if len(set(row.item.options)) < len(row.item.options)][:20]:
        yield str(row.problem(Invalid({"options": _("Two options have the same text.")})))


def _about_keys(new: list[ImportRow]) -> Iterator[str]:
    keys: dict[tuple[object, ...], list[str]] = {}
    differing = []
    for row in new:
        item = row.item
        right = sorted(item.options[LETTERS.index(letter)] for letter in item.answer)
        # A later turn's key rests on the turns before it, so only first turns can conflict.
        asked = (row.scenario.story, item.event, item.question, *sorted(item.options))
        if item.turn in (None, 1) and keys.setdefault(asked, right) != right:
            differing.append(row)
    if differing:
        yield _(
            "Rows with the same story, question and options as an earlier row, but another key: "
            "%(count)d (%(places)s). Both are added."
        ) % _places(differing)


def _about_the_bank(plan: ImportPlan, matches: Matches) -> Iterator[str]:
    changes = plan.changes
    if duplicates := [
        row
        for row in plan.new
        if any(
            each.status != Status.DISCARDED and (each.turn, each.event) == (row.item.turn, row.item.event)
            for each in matches.same_question(row)
        )
    ]:
        yield _(
            "New items with the same story and question as an item already in the bank: %(count)d (%(places)s). "
            "They are added beside it. To correct an item, edit its row in an export."
        ) % _places(duplicates)
    if repeats := lookup(changes.project.items.only("pk"), "source_id", (item.source_id for item in changes.items)):
        message = _(
            "New items that share a source id with an item already in the bank: %(count)d. "
            "To change an item, edit its row in an export."
        )
        yield message % {"count": len(repeats)}
    parentless = [item.pk for item in changes.items if not item.parent_id]
    if orphans := [row for row in map(plan.row_of.get, parentless) if row and row.ids["parent_id"]]:
        yield _(
            "Rows whose parent_id is neither another row's id nor an item's id in this project: %(count)d "
            "(%(places)s). They get no parent, so no report pairs them with one."
        ) % _places(orphans)
    if carried := sum(revision.change == Change.STORY for revision in changes.item_revisions):
        yield _("Other items that go back to review because their scenario changed: %(count)d.") % {"count": carried}
    if later := sum(revision.change == Change.EARLIER_TURN for revision in changes.item_revisions):
        yield _("Later turns that go back to review because a turn before them changed: %(count)d.") % {"count": later}
    if plan.discarded_turns:
        yield _(
            "Turns whose row says that they were discarded: %(count)d (%(places)s). "
            "They are no part of their episode, and are left out."
        ) % _places(plan.discarded_turns)
    if plan.outdated:
        yield _(
            "Rows that equal an earlier revision of an item, and change nothing: %(count)d (%(places)s). "
            "To go back to that content, edit the item's row in a new export."
        ) % _places(plan.outdated)
    if plan.with_old_meta:
        yield _(
            "Rows whose item's meta has changed since the export: %(count)d (%(places)s). The newer meta stays."
        ) % _places(plan.with_old_meta)
    if plan.with_other_state:
        yield _(
            "Rows whose status or batch isn't their item's: %(count)d (%(places)s). "
            "Those two columns are only for reading, and change nothing."
        ) % _places(plan.with_other_state)
    if discarded := [row for row in plan.new if row.as_exported.get("status") == Status.DISCARDED]:
        yield _(
            "New items whose row says that they were discarded: %(count)d (%(places)s). "
            "A status isn't imported, so they are added like the others."
        ) % _places(discarded)
    if plan.changing_fixed_fields:
        yield _(
            "Rows that give their item another scenario, family, parent, source id, variant kind or writer: "
            "%(count)d (%(places)s). An import can't change those, and they stay as they are."
        ) % _places(plan.changing_fixed_fields)


def _about_moved_options(plan: ImportPlan, moved: MovedOptions) -> Iterator[str]:
    stored = {id(row) for row in plan.row_of.values()}
    if followed := [row for row in moved.followed if id(row) in stored]:
        yield _(
            "Rows whose options were moved, and whose untouched reactions, moves or reasons moved with them: "
            "%(count)d (%(places)s)."
        ) % _places(followed)
    if unclear := [row for row in moved.unclear if id(row) in stored]:
        yield _(
            "Rows whose options were moved, while some reactions, moves or reasons still stand in their old places: "
            "%(count)d (%(places)s). Others were edited, so all are taken as written. Check that each fits its option."
        ) % _places(unclear)
    edited, replaced = plan.edited.values(), ItemRevision.objects.values("pk", "options", "answer")
    old = {each["pk"]: each for each in lookup(replaced, "pk", (each.replaces for each in edited))}
    if left_behind := [each.row for each in edited if key_left_behind(old[each.replaces], vars(each.content))]:
        yield _(
            "Rows whose options were moved while the key kept its letters, so another option is now right: "
            "%(count)d (%(places)s). If you didn't mean that, correct the key."
        ) % _places(left_behind)


def _about_turns(plan: ImportPlan) -> Iterator[str]:
    if at_odds := [
        plan.row_of[item.pk]
        for item in plan.changes.touched
        if item.pk in plan.row_of
        and (turn := item.current).skill
        and turn.moves
        and turn.skill not in (turn.moves[LETTERS.index(letter)] for letter in turn.answer)
    ]:
        yield _(
            "Turns in which the key's move isn't the turn's skill: %(count)d (%(places)s). "
            "Check the key, the skill and the moves."
        ) % _places(at_odds)


def about_deleted_turns(rows: list[ImportRow]) -> list[str]:
    """For an import with no bad row: the bank then has whatever turn is missing between an export's rows."""
    episodes: dict[str, set[int]] = defaultdict(set)
    for row in rows:
        if row.item.turn and row.columns.exported and row.ids["id"]:
            episodes[row.ids["scenario_id"] or row.scenario.story].add(row.item.turn)
    return [how_to_drop_a_turn()] if any(max(each) - min(each) >= len(each) for each in episodes.values()) else []


def _about_flags(plan: ImportPlan) -> Iterator[str]:
    changes = plan.changes
    if stale := count_variants_flagged(changes):
        yield _("Variants that will be flagged, because their parent changes: %(count)s.") % {"count": stale}
    if not (found := changes.doubts()):
        return
    for member in changes.project.members.filter(user=changes.author):
        for item_id in withheld_items(member):
            found.pop(item_id, None)
    doubted = [item for item in changes.touched if item.pk in found]
    if doubted:
        message = _("Items that a check doubts: %(count)d. They are stored all the same, with a flag for a lead.")
        yield message % {"count": len(doubted)}
    for item in doubted[:_MOST_DOUBTS]:
        sentences = " ".join(describe(each._replace(quote=printable(each.quote, 80))) for each in found[item.pk][:3])
        if row := plan.row_of.get(item.pk):
            yield str(RowError(row.file, row.line, row.entry, sentences, row.sheet))
        else:
            message = _("“%(question)s”, another item on a changed story: %(doubts)s")
            yield message % {"question": printable(item.current.question, 80), "doubts": sentences}


def warnings_of(rows: list[ImportRow], plan: ImportPlan, matches: Matches, moved: MovedOptions) -> list[str]:
    return [
        *_about_columns(rows),
        *_about_keys(plan.new),
        *_about_the_bank(plan, matches),
        *_about_moved_options(plan, moved),
        *_about_turns(plan),
        *_about_flags(plan),
    ]
