"""A methods paragraph for a paper, from a release's manifest. What a manifest lacks is left unsaid."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Count
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from annotation.enums import ItemType
from releases.errata.entries import unmended
from releases.layout import rule_of
from releases.models import Release
from review.models import Outcome
from sombench_core.tables import Kind, as_text
from sombench_core.text import to_json

Figures = Mapping[str, Any]


def _fill(sentence: str, figures: Figures, **more: Any) -> str:
    return sentence % {name: f"{each:,}" if type(each) is int else each for name, each in {**figures, **more}.items()}


def _counted(words: str, count: int) -> str:
    return _fill(words, {"count": count})


def _estimate(figure: Figures, kind: Kind) -> str:
    texts = {name: as_text(figure[name], kind) for name in ("value", "low", "high")}
    return texts["value"] if figure["low"] is None else _("%(value)s (95%% CI %(low)s to %(high)s)") % texts


def _by_scripts(reviews: Figures) -> Iterator[str]:
    if reviews.get("scripted"):
        yield _fill(_("Scripted accounts, not people, made %(scripted)s of those reviews."), reviews)


def contents(manifest: Figures) -> Iterator[str]:
    counts = manifest["counts"]
    types = pgettext("list", ", ").join(
        f"{kind.label.lower()} {counts['type'][kind]:,}" for kind in ItemType if kind in counts["type"]
    )
    items, scenarios, families = counts["items"], counts["scenarios"], counts["families"]
    yield _fill(
        ngettext(
            "Release %(version)s of %(name)s holds %(items)s (%(types)s) on %(scenarios)s in %(families)s; "
            "%(model_written)s of the items is recorded as model-written.",
            "Release %(version)s of %(name)s holds %(items)s (%(types)s) on %(scenarios)s in %(families)s; "
            "%(model_written)s of the items are recorded as model-written.",
            counts["model_written"],
        ),
        counts,
        items=_counted(ngettext("%(count)s item", "%(count)s items", items), items),
        scenarios=_counted(ngettext("%(count)s scenario", "%(count)s scenarios", scenarios), scenarios),
        families=_counted(ngettext("%(count)s family", "%(count)s families", families), families),
        version=manifest["version"],
        name=manifest["project"]["name"],
        types=types,
    )
    if episodes := counts.get("episodes"):
        yield _fill(
            ngettext(
                "Of the items, %(turns)s are the turns of %(episodes)s scripted episode, in which the solver is a "
                "character and gets each event only after answering the turn before.",
                "Of the items, %(turns)s are the turns of %(episodes)s scripted episodes, in which the solver is a "
                "character and gets each event only after answering the turn before.",
                episodes,
            ),
            counts,
        )
    if manifest.get("splits", {}).get("dev"):
        yield _fill(_("Whole families with %(dev)s of the items are set apart as a dev split."), manifest["splits"])
    if manifest["filter"]:
        yield _("The candidates were limited by the filter %(filter)s.") % {"filter": to_json(manifest["filter"])}


def _rules(verified_under: Figures) -> Iterator[str]:
    """The rules that the items were reviewed under, whatever the project's setting was at the freeze."""
    matches = {
        "one_match": _("at least one blind answer matched the key"),
        "two_matches": _("both blind answers matched the key"),
    }
    used = [rule for rule in matches if verified_under.get(rule)]
    yield _(
        "An item was verified if both passed it, %(matches)s, and its story failed no check; disputed items went to "
        "an adjudicator, who also answered blind, and every revised item was reviewed anew."
    ) % {"matches": matches[used[0]] if len(used) == 1 else _("enough blind answers matched the key")}
    if len(used) > 1:
        yield _fill(
            _(
                "That rule changed during review: at least one match was required for %(one_match)s of the released "
                "items, and both for %(two_matches)s."
            ),
            verified_under,
        )


def known_doubts(manifest: Figures) -> Iterator[str]:
    if count := manifest.get("flagged", {}).get("included"):
        yield _fill(
            _(
                "Of the released items, %(count)s had an open flag: a doubt raised by a check, a model or a person, "
                "which nobody had settled."
            ),
            {"count": count},
        )
    if count := manifest.get("flagged", {}).get("doubted_parent"):
        yield _fill(
            ngettext(
                "Of the released items, %(count)s is a variant of an item that was flagged or needed revision.",
                "Of the released items, %(count)s are variants of an item that was flagged or needed revision.",
                count,
            ),
            {"count": count},
        )
    if "flagged" in manifest and (count := len(unmended(manifest["earlier_errata"]))):
        yield _fill(
            ngettext(
                "Of the released items, %(count)s has an erratum in an earlier release, and is unchanged.",
                "Of the released items, %(count)s have an erratum in an earlier release, and are unchanged.",
                count,
            ),
            {"count": count},
        )


def _settled_flags(flagged: Figures) -> Iterator[str]:
    if flagged.get("left_out"):
        yield _fill(
            ngettext(
                "Another %(left_out)s verified item had an open flag; it was left out, and isn’t in these counts.",
                "Another %(left_out)s verified items had an open flag; they were left out, and aren’t in these counts.",
                flagged["left_out"],
            ),
            flagged,
        )
    if flagged.get("dismissed"):
        yield _fill(_("A lead had dismissed a flag on %(dismissed)s of the released items."), flagged)


def _whole_episodes(manifest: Figures) -> Iterator[str]:
    if manifest["counts"].get("episodes"):
        yield _(
            "Reviewers played an episode turn by turn, each turn was verified as an item, and only whole episodes "
            "were released."
        )
    if held_back := manifest.get("held_back"):
        yield _fill(
            _(
                "Episodes that were held back by one of their turns: %(episodes)s. Their other verified turns "
                "(%(turns)s) aren’t in these counts."
            ),
            held_back,
        )


def _flag_rule(figures: Figures) -> Iterator[str]:
    if figures.get("items"):
        yield _fill(
            _(
                "For %(items)s of the released items a further rule held: an item that a check, a model or a person "
                "had flagged went to an adjudicator even if both reviewers, who were shown no flags, passed it; "
                "%(adjudicated)s of them went for that reason alone."
            ),
            figures,
        )


def _funnel(funnel: Figures) -> str:
    clauses = {
        "candidates": ngettext("%(count)s candidate", "%(count)s candidates", funnel["candidates"]),
        "verified": ngettext("%(count)s was verified", "%(count)s were verified", funnel["verified"]),
        "discarded": ngettext("%(count)s was discarded", "%(count)s were discarded", funnel["discarded"]),
        "pending": ngettext("%(count)s was still pending", "%(count)s were still pending", funnel["pending"]),
    }
    return _fill(
        _(
            "Of %(candidates)s, %(verified)s (%(first_pass)s at first pass and %(revised)s after revision), "
            "%(discarded)s, and %(pending)s."
        ),
        funnel,
        **{name: _counted(words, funnel[name]) for name, words in clauses.items()},
    )


def procedure(manifest: Figures) -> Iterator[str]:
    yield _(
        "Each item went to two reviewers, who independently checked its story if it had one, answered without the "
        "key, and only then saw the key and gave a verdict: pass, revise or discard."
    )
    yield from _rules(manifest.get("verified_under", {}))
    yield from _flag_rule(manifest.get("flag_rule", {}))
    yield _funnel(manifest["funnel"])
    yield from _settled_flags(manifest.get("flagged", {}))
    yield from _whole_episodes(manifest)
    yield from known_doubts(manifest)
    yield _fill(
        _(
            "The released items rest on %(total)s reviews, in %(exposed)s of which the reviewer had already seen a "
            "related key; %(adjudicated)s of the items went to adjudication, and %(unsolved_blind)s had no correct "
            "blind answer."
        ),
        manifest["reviews"] | manifest["counts"],
    )
    yield from _by_scripts(manifest["reviews"])


def agreement(quality: Figures) -> Iterator[str]:
    verdicts, answers = quality["verdicts"], quality["answers"]
    yield _fill(
        _(
            "Counting failed items and earlier revisions too, %(reviewers)s reviewer and %(adjudicators)s adjudicator "
            "accounts made %(total)s counted reviews."
        ),
        quality["team"] | quality["reviews"],
    )
    if quality["reviews"]["scripted"]:
        yield _fill(
            _("Scripted accounts made %(scripted)s of these, and the agreement figures include them."),
            quality["reviews"],
        )
    if quality["voided_revisions"]:
        yield _fill(
            ngettext(
                "The outcome of %(voided_revisions)s revision rested on work that was voided, and is left out.",
                "The outcomes of %(voided_revisions)s revisions rested on work that was voided, and are left out.",
                quality["voided_revisions"],
            ),
            quality,
        )
    yield _fill(
        ngettext(
            "On %(revisions)s reviewed revision, raw agreement between the two verdicts was %(raw)s, "
            "Krippendorff’s α was %(alpha)s, and Gwet’s AC1 was %(ac1)s; intervals are clustered by family.",
            "On %(revisions)s reviewed revisions, raw agreement between the two verdicts was %(raw)s, "
            "Krippendorff’s α was %(alpha)s, and Gwet’s AC1 was %(ac1)s; intervals are clustered by family.",
            verdicts["revisions"],
        ),
        verdicts,
        raw=_estimate(verdicts["raw"], "share"),
        alpha=_estimate(verdicts["alpha"], "number"),
        ac1=_estimate(verdicts["ac1"], "number"),
    )
    if answers["revisions"]:
        yield _fill(
            _("On the %(revisions)s with options, the two blind answers were the same in %(raw)s."),
            answers,
            raw=_estimate(answers["raw"], "share"),
        )


def exercises(figures: Figures) -> Iterator[str]:
    if figures["calibrations"]:
        yield _fill(_("Calibration exercises held in the project: %(calibrations)s."), figures)
    if catches := figures["catches"]:
        yield _fill(
            ngettext(
                "Across the project, reviewers noticed %(noticed)s of %(served)s catch item with a planted wrong key.",
                "Across the project, reviewers noticed %(noticed)s of %(served)s catch items with a planted wrong key.",
                catches["served"],
            ),
            catches,
        )
        yield from _by_scripts(catches)
    if audit := figures["audit"]:
        yield _fill(
            ngettext(
                "In the project’s latest audit, %(sampled)s of %(population)s verified items was drawn at random; a "
                "fresh blind reviewer had checked %(audited)s and objected to %(flagged)s, a residual error rate of "
                "%(rate)s.",
                "In the project’s latest audit, %(sampled)s of %(population)s verified items were drawn at random; a "
                "fresh blind reviewer had checked %(audited)s and objected to %(flagged)s, a residual error rate of "
                "%(rate)s.",
                audit["sampled"],
            ),
            audit,
            rate=_estimate({**audit, "value": audit["rate"]}, "share"),
        )
        yield from _by_scripts(audit)


def _sentences(manifest: Figures, digest: str) -> Iterator[str]:
    yield from contents(manifest)
    yield from procedure(manifest)
    if quality := manifest.get("quality"):
        yield from agreement(quality)
        yield from exercises(quality["exercises"])
    if digest:
        yield _("The release’s SHA-256 digest is %(digest)s.") % {"digest": digest}


def methods_paragraphs(manifest: Figures, digest: str = "") -> dict[str, str]:
    """The card passes no `digest`: the digest covers the card, so the card can't hold it."""
    paragraphs = {}
    for name, locale, between in (("zh", "zh-hans", ""), ("en", "en", " ")):
        with translation.override(locale):
            paragraphs[name] = between.join(_sentences(manifest, digest))
    return paragraphs


def _verified_under(release: Release) -> Counter[str]:
    outcomes = Outcome.objects.filter(revision__released_in__release=release, adjudication=None)
    rules: Counter[str] = Counter()
    for settings, count in outcomes.values_list("settings").annotate(Count("pk")):
        rules[rule_of(settings)] += count
    return rules


def methods_of(release: Release) -> dict[str, str]:
    """A manifest of 0.1.0 doesn't say which rules its items were verified under, but their outcomes do."""
    rules = release.manifest.get("verified_under") or _verified_under(release)
    return methods_paragraphs(release.manifest | {"verified_under": rules}, release.digest)
