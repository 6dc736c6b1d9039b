"""Raising and closing flags. Whatever writes one holds the lock of its item's family."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from annotation.enums import FlagClosure, FlagKind, FlagSource, Status
from annotation.flags.paths import Fields, shown_before, texts_shown
from annotation.models import Flag, Item, ItemRevision, Screening
from annotation.quotes import is_quoted
from sombench_core.db import Insert, chunks
from sombench_core.ids import new_id, owner_of

# A person decided that the flag is no fault, so the same cause doesn't raise it again.
OVERRULED = (FlagClosure.DISMISSED, FlagClosure.ADJUDICATED)

# What a model's or a person's flag is about. The fingerprint covers the story, question, options and answer.
_CONTENT = ("fingerprint", "reference", "points")
# A turn's fingerprint would also change with its place and its opening, and neither need mend the fault.
_OF_A_TURN = ("event", "type", "question", "options", "answer", "reference", "points", "reactions")
_STORY = "scenario_revision__story"
_EXPLANATION = ("rationale", "option_reasons", "evidence")
_TABLE = "scenario_revision__knowledge"
_SKILLS = ("skill", "moves")
_ALSO_ABOUT: dict[str, tuple[str, ...]] = {
    FlagKind.RATIONALE: _EXPLANATION,
    FlagKind.WRONG_PARADIGM: ("paradigm",),
    FlagKind.KNOWLEDGE_LEAK: (_TABLE,),
    FlagKind.WRONG_SKILL: _SKILLS,
    **dict.fromkeys((FlagKind.REVIEWER_DOUBT, FlagKind.LEAD_DOUBT), (*_EXPLANATION, *_SKILLS, "paradigm", _TABLE)),
}
_FINDING = ("item_id", "kind", "source", "quote", "reason", "cause", "screening_id", "author_id")
# An item can have these in several places. Any other kind is one finding, whichever words a screener quotes for it.
_TOLD_APART_BY_QUOTE = (
    FlagKind.OTHER_ANSWER,
    FlagKind.KNOWLEDGE_LEAK,
    FlagKind.SIBLING_GIVEAWAY,
    FlagKind.EARLY_GIVEAWAY,
    FlagKind.BROKEN_PATH,
)


def new_flag(
    revision_id: str,
    kind: FlagKind,
    source: FlagSource,
    *,
    quote: str = "",
    reason: str = "",
    cause: str = "",
    screening: Screening | None = None,
    author: User | None = None,
) -> Flag:
    """Not yet stored."""
    return Flag(
        id=new_id("fl"),
        item_id=owner_of(revision_id),
        revision_id=revision_id,
        kind=kind,
        source=source,
        quote=quote,
        reason=reason,
        cause=cause,
        screening=screening,
        author=author,
    )


def open_flags() -> QuerySet[Flag]:
    """Without those of discarded items and catches, which wait unseen in case the item comes back."""
    return Flag.objects.filter(closure="", item__set_aside=False).exclude(item__status=Status.DISCARDED)


def close_flags(flags: QuerySet[Flag], closure: FlagClosure, *, by: User | None = None, note: str = "") -> int:
    """Returns how many were still open."""
    return flags.filter(closure="").update(closure=closure, closed_at=timezone.now(), closed_by=by, closing_note=note)


def close_by_id(flag_ids: Sequence[str], closure: FlagClosure) -> None:
    for chunk in chunks(flag_ids):
        close_flags(Flag.objects.filter(pk__in=chunk), closure)


def _holds_quote(flag: Flag, turn: Fields, before: Sequence[str]) -> bool:
    """A giveaway's words are often those of the turn's right option too, which says nothing of whether it is mended."""
    own: dict[str, list[str]] = {FlagKind.SIBLING_GIVEAWAY: [], FlagKind.EARLY_GIVEAWAY: [turn["event"]]}
    texts = [*before, *own.get(flag.kind, texts_shown(turn))]
    parts = [part for part in map(str.strip, flag.quote.split("…")) if part]
    return any(all(is_quoted(part, text) for part in parts) for text in texts)


def _outdated(flags: Sequence[Flag], *, with_its_path: Collection[str] = ()) -> set[str]:
    """The ids of those whose item no longer has the content that they were raised on.

    Of what comes before a turn, only the words that its flag quotes count. For the ids `with_its_path`, all of it does.
    """
    fields = {"turn", _STORY, *_CONTENT, *_OF_A_TURN, *(name for names in _ALSO_ABOUT.values() for name in names)}
    outdated = set()
    for chunk in chunks(flags, 250):
        items = Item.with_set_aside.filter(pk__in={flag.item_id for flag in chunk})
        current = dict(items.values_list("pk", "current_id"))
        older = [flag for flag in chunk if flag.revision_id != current[flag.item_id]]
        wanted = {each for flag in older for each in (flag.revision_id, current[flag.item_id])}
        read = {row["pk"]: row for row in ItemRevision.objects.filter(pk__in=wanted).values("pk", *fields)}
        paths = shown_before([pk for pk, row in read.items() if row["turn"]])
        for flag in older:
            then, now = read[flag.revision_id], read[current[flag.item_id]]
            about = (*(_OF_A_TURN if then["turn"] else _CONTENT), *_ALSO_ABOUT.get(flag.kind, ()))
            if any(then[name] != now[name] for name in about):
                outdated.add(flag.pk)
            elif then["turn"]:
                old, new = ([each[_STORY], *paths[each["pk"]]] for each in (then, now))
                quote_is_gone = _holds_quote(flag, then, old) and not _holds_quote(flag, now, new)
                if quote_is_gone or (flag.pk in with_its_path and old != new):
                    outdated.add(flag.pk)
    return outdated


def _same_finding(one: Flag, other: Flag) -> bool:
    if one.kind != other.kind:
        return False
    if FlagSource.PERSON in (one.source, other.source):
        return (one.author_id, one.reason) == (other.author_id, other.reason)
    if one.source == FlagSource.CODE:
        return (one.quote, one.cause) == (other.quote, other.cause)
    return (
        one.kind not in _TOLD_APART_BY_QUOTE or is_quoted(one.quote, other.quote) or is_quoted(other.quote, one.quote)
    )


def _standing(
    flags: Sequence[Flag], overruled: Sequence[FlagClosure] = OVERRULED, *, found_anew: bool = False
) -> dict[str, list[Flag]]:
    """For the items of these flags, by id: the flags on their present content that are open or were overruled.

    What was overruled on one path to a turn may be a fault on another, so it doesn't stand against flags `found_anew`.
    """
    standing = Flag.objects.filter(closure__in=("", *overruled))
    item_ids = sorted({flag.item_id for flag in flags})
    earlier = [flag for chunk in chunks(item_ids) for flag in standing.filter(item__in=chunk)]
    outdated = _outdated(earlier, with_its_path={flag.pk for flag in earlier if flag.closure and found_anew})
    known = defaultdict(list)
    for flag in earlier:
        if flag.pk not in outdated:
            known[flag.item_id].append(flag)
    return known


def raise_flags(flags: Sequence[Flag]) -> list[Flag]:
    """Stores a model's or a person's flags, on revisions that are stored. Returns those that are open.

    One whose content has changed meanwhile is stored closed. So is a screener's finding that is open or was overruled
    already, so that each screener's record is whole; any other repeat is dropped.
    """
    outdated, known = _outdated(flags), _standing(flags, found_anew=True)
    stored = []
    for flag in flags:
        if flag.pk in outdated:
            flag.closure, flag.closed_at = FlagClosure.CHANGED, flag.raised_at
        elif not any(_same_finding(flag, other) for other in known[flag.item_id]):
            known[flag.item_id].append(flag)
        elif flag.screening_id:
            flag.closure, flag.closed_at = FlagClosure.REPEATED, flag.raised_at
        else:
            continue
        stored.append(flag)
    Insert(stored).run()
    return [flag for flag in stored if not flag.closure]


def raise_again(closed: Sequence[Flag], *, overruled: Sequence[FlagClosure] = OVERRULED) -> None:
    """A closed flag never changes, so a copy of each goes on its item's current revision.

    A model's or a person's needs the content that it was raised on. The caller runs the checks by code again.
    """
    outdated = _outdated([flag for flag in closed if flag.source != FlagSource.CODE])
    wanted = [flag for flag in closed if flag.pk not in outdated]
    known, copies = _standing(wanted, overruled), []
    for chunk in chunks(wanted):
        items = Item.with_set_aside.filter(pk__in={flag.item_id for flag in chunk})
        current = dict(items.values_list("pk", "current_id"))
        for flag in chunk:
            if not any(_same_finding(flag, other) for other in known[flag.item_id]):
                same = {name: getattr(flag, name) for name in _FINDING}
                copies.append(Flag(id=new_id("fl"), revision_id=current[flag.item_id], **same))
                known[flag.item_id].append(flag)
    Insert(copies).run()


def follow_content(item_ids: Sequence[str]) -> None:
    """After new revisions: models' and people's flags close if their content has changed, and return if it is back."""
    judged = Flag.objects.filter(closure__in=("", FlagClosure.CHANGED)).exclude(source=FlagSource.CODE)
    flags = [flag for chunk in chunks(item_ids) for flag in judged.filter(item__in=chunk).order_by("raised_at")]
    close_by_id(sorted(_outdated([flag for flag in flags if not flag.closure])), FlagClosure.CHANGED)
    raise_again([flag for flag in flags if flag.closure])


def keep_earned(item_ids: Sequence[str], kinds: Sequence[FlagKind], earned: Sequence[Flag]) -> None:
    """Makes `earned` the open flags of these kinds on these items, but for those that were overruled."""
    missing = {(flag.item_id, flag.kind, flag.quote, flag.cause): flag for flag in earned}
    standing = Flag.objects.filter(kind__in=kinds, closure__in=("", *OVERRULED))
    still, lapsed = set(missing), []
    for chunk in chunks(item_ids):
        for flag in standing.filter(item__in=chunk):
            identity = (flag.item_id, flag.kind, flag.quote, flag.cause)
            missing.pop(identity, None)
            if not flag.closure and identity not in still:
                lapsed.append(flag.pk)
    close_by_id(lapsed, FlagClosure.MENDED)
    Insert(list(missing.values())).run()
