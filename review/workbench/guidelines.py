"""A project's guidelines. Version 0 is the text shipped when it was made; a lead's edit adds a version."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action, Language
from accounts.models import Project, User
from review.models import Guidelines
from sombench_core.db import query
from sombench_core.errors import Conflict
from sombench_core.text import clean_note, clean_text


def _shipped() -> Guidelines:
    paths = {language: files("review") / "data" / f"guidelines.{language}.md" for language in Language.values}
    return Guidelines(version=0, text={language: path.read_text("utf-8").strip() for language, path in paths.items()})


def versions_of(project: Project) -> list[Guidelines]:
    """The newest first."""
    stored = list(project.guidelines.select_related("author").order_by("-version"))
    return stored if stored and stored[-1].version == 0 else [*stored, _shipped()]


def _sections(text: str) -> dict[str, str]:
    """By heading."""
    return {each.partition("\n")[0].strip(): each.strip() for each in re.split(r"(?m)^(?=## )", text) if each}


def with_newer_sections(versions: Sequence[Guidelines]) -> dict[str, str] | None:
    """The text in force, and the shipped sections that no version has had. None if there are none."""
    text = dict(versions[0].text)
    for language, shipped in _shipped().text.items():
        had = {heading for each in versions for heading in _sections(each.text[language])}
        newer = [section for heading, section in _sections(shipped).items() if heading not in had]
        text[language] = "\n\n".join([text[language], *newer])
    return None if text == versions[0].text else text


def in_force(project: Project) -> Guidelines:
    return project.guidelines.select_related("author").order_by("-version").first() or _shipped()


def version_in_force(project_id: int) -> int:
    return query("SELECT MAX(version) FROM review_guidelines WHERE project_id = %(id)s", {"id": project_id})[0][0] or 0


def edit_guidelines(*, project: Project, base: int, texts: Mapping[str, object], actor: User) -> Guidelines:
    """`texts` is by language. One that is left out stays as it is, and no change makes no version."""
    current = in_force(project)
    text = current.text | {language: clean_text(each, language, required=True) for language, each in texts.items()}
    if text == current.text:
        return current
    conflict = Conflict(_("Someone else changed this in the meantime. Nothing was saved."))
    if base != current.version:
        raise conflict
    try:
        with transaction.atomic():
            saved = Guidelines.objects.create(project=project, version=base + 1, text=text, author=actor)
            audit.record(Action.GUIDELINES_EDITED, actor=actor, project=project, version=saved.version)
    except IntegrityError:
        raise conflict from None
    return saved


_ANSWERS_HEADING = {"zh": "## 问答", "en": "## Questions and answers"}


def _with_line(text: str, heading: str, line: str) -> str:
    """The line goes at the end of the section, which is added if the text lacks it."""
    if line in text.splitlines():
        return text
    section = _sections(text).get(heading)
    return text.replace(section, f"{section}\n{line}", 1) if section else f"{text}\n\n{heading}\n\n{line}"


def add_line(*, project: Project, text: object, actor: User) -> Guidelines:
    """A new version with one more line, in each language's text, so that every reader gets it."""
    line = "- " + " ".join(clean_note(text, "text", required=True).split())
    current = in_force(project)
    texts = {each: _with_line(current.text[each], heading, line) for each, heading in _ANSWERS_HEADING.items()}
    return edit_guidelines(project=project, base=current.version, texts=texts, actor=actor)
