"""A project's prompts. They are text with `{{placeholders}}`, and never code."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts import audit
from accounts.enums import Action
from accounts.models import Project, User
from annotation.enums import Variant
from generation.models import PromptVersion
from sombench_core.db import Insert
from sombench_core.errors import Conflict, Invalid, NotFound
from sombench_core.text import clean_text, printable

REWRITE_KINDS = [kind.value for kind in Variant if kind not in (Variant.ORIGINAL, Variant.HARDENED)]
_OF_EPISODES = {
    "episode": gettext_lazy("New episode"),
    "episode_surface": gettext_lazy("Rewrite of an episode: surface details"),
    "episode_repair": gettext_lazy("Draft repair of an episode"),
    "episode_screen": gettext_lazy("Screening of an episode"),
}
TITLES: dict[str, Any] = {
    "scenario": gettext_lazy("New scenario"),
    **{kind: Variant(kind).label for kind in REWRITE_KINDS},
    "harden": gettext_lazy("Hardening"),
    "repair": gettext_lazy("Draft repair"),
    "scenario_repair": gettext_lazy("Draft repair of a scenario"),
    "screen": gettext_lazy("Screening"),
    **_OF_EPISODES,
}
_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}")
# Without these the writer couldn't know what the checks will demand.
_REQUIRED = {
    "scenario": {"paradigm", "perspective", "length", "judgment_keys"},
    "harden": {"original", "wrong_answers", "count"},
    "repair": {"original", "reviews"},
    "scenario_repair": {"original", "reviews", "parent"},
    "episode": {"paradigm", "length", "turns"},
    "episode_repair": {"original", "reviews", "parent"},
}


@cache
def shipped(language: str) -> dict[str, Any]:
    return tomllib.loads((files("generation") / "data" / f"{language}.toml").read_text(encoding="utf-8"))


def shipped_screening(language: str) -> dict[str, Any]:
    return shipped(f"screening.{language}")


def shipped_episodes(language: str) -> dict[str, Any]:
    return shipped(f"episodes.{language}")


def is_for_episodes(name: str) -> bool:
    return name in _OF_EPISODES


def shipped_text(name: str, language: str) -> str:
    if is_for_episodes(name):
        data = shipped_episodes(language)
        text = data["prompts"][name].replace("[[rules]]", data["rules"].strip())
        return text.replace("[[skills]]", data["skills"].strip()).strip()
    if name == "screen":
        return shipped_screening(language)["prompt"].strip()
    data = shipped(language)
    text = data["prompts"]["rewrite" if name in REWRITE_KINDS else name]
    return (
        text.replace("[[change]]", data["changes"].get(name, "").strip())
        .replace("[[rules]]", data["rules"].strip())
        .strip()
    )


def placeholders_of(text: str) -> set[str]:
    return {name.strip() for name in _PLACEHOLDER.findall(text)}


def allowed_placeholders(name: str, project: Project) -> set[str]:
    return placeholders_of(shipped_text(name, project.language))


def fill(text: str, values: Mapping[str, str]) -> str:
    # In one pass, so that braces inside a story or a note stay text.
    return _PLACEHOLDER.sub(lambda found: values[found[1].strip()], text)


def _version(project: Project, name: str, language: str, number: int, text: str, author: User | None) -> PromptVersion:
    return PromptVersion(
        id=f"pr_{project.pk}_{name}_{language}.{number}",
        project=project,
        name=name,
        language=language,
        number=number,
        text=text,
        author=author,
    )


def versions_of(project: Project, name: str, language: str = "") -> list[PromptVersion]:
    """The newest first. Until the prompt is first used or edited, its only version is the shipped one, unsaved."""
    if name not in TITLES:
        raise NotFound.among(name, TITLES)
    language = language or project.language
    stored = project.prompts.filter(name=name, language=language).select_related("author").order_by("-number")
    return list(stored) or [_version(project, name, language, 1, shipped_text(name, language), None)]


def newer_shipped_text(versions: Sequence[PromptVersion]) -> str | None:
    """Today's shipped text, if this prompt, given newest first, descends from an earlier one."""
    text = shipped_text(versions[0].name, versions[0].language)
    return None if text in (versions[0].text, last_shipped(versions).text) else text


def last_shipped(versions: Sequence[PromptVersion]) -> PromptVersion:
    return next(each for each in versions if each.author_id is None)


def outdated_warnings(used: Sequence[PromptVersion]) -> list[str]:
    """Of unedited prompts only: a lead who has edited one has chosen its text."""
    titles = [str(TITLES[each.name]) for each in used if each.author_id is None and newer_shipped_text([each])]
    message = _("These prompts are from an earlier version of SoMBench: %(titles)s. The Prompts tab offers newer ones.")
    return [message % {"titles": ", ".join(titles)}] if titles else []


def edit_prompt(*, project: Project, name: str, text: str, base: int, actor: User) -> PromptVersion:
    current = versions_of(project, name)[0]
    text = clean_text(text, "text", required=True)
    allowed = allowed_placeholders(name, project)
    if unknown := placeholders_of(text) - allowed:
        message = _("There is no placeholder “%(name)s”. This prompt has: %(allowed)s.")
        raise Invalid({"text": message % {"name": printable(min(unknown), 40), "allowed": ", ".join(sorted(allowed))}})
    if absent := _REQUIRED.get(name, allowed - {"paradigm"}) - placeholders_of(text):
        raise Invalid({"text": _("These placeholders must stay: %(names)s.") % {"names": ", ".join(sorted(absent))}})
    if text == current.text:
        return current
    stale = Conflict(_("Someone else changed this in the meantime. Nothing was saved."))
    if base != current.number:
        raise stale
    # The shipped text has no author, so that the next upgrade finds it unedited. The audit log says who took it.
    author = None if text == shipped_text(name, current.language) else actor
    version = _version(project, name, current.language, current.number + 1, text, author)
    try:
        with transaction.atomic():
            Insert([current], skip_existing=True).run()
            version.save(force_insert=True)
            audit.record(Action.PROMPT_EDITED, actor=actor, project=project, target=name, version=version.number)
    except IntegrityError:
        raise stale from None
    return version
