from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods
from markdown_it import MarkdownIt

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.diff import Piece, diff_lines
from annotation.taxonomy.tree import reader_language
from review.models import Guidelines
from review.workbench import guidelines
from sombench_core.errors import Conflict, NotFound
from sombench_core.views import Form, errors_into, posted, render_form, whole_number

# HTML stays text. The content security policy would block an image from elsewhere.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")


class GuidelinesForm(Form):
    base = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    zh = forms.CharField(label=gettext_lazy("In Chinese"), widget=forms.Textarea({"lang": "zh-Hans"}))
    en = forms.CharField(label=gettext_lazy("In English"), widget=forms.Textarea({"lang": "en"}))


def _changes(old: Guidelines, new: Guidelines) -> list[tuple[str, list[Piece]]]:
    labels = {"zh": _("In Chinese"), "en": _("In English")}
    return [
        (label, diff_lines(old.text[language], new.text[language]))
        for language, label in labels.items()
        if old.text[language] != new.text[language]
    ]


def _conflict_page(request: HttpRequest, member: Member, base: int, texts: dict[str, str]) -> HttpResponse:
    """Someone else saved first. The form keeps what was typed, and can be saved over their version."""
    versions = {each.version: each for each in guidelines.versions_of(member.project)}
    newest = versions[max(versions)]
    context = {
        "member": member,
        "form": GuidelinesForm(initial={"base": newest.version, **texts}),
        "edit_conflict": True,
        "theirs": _changes(versions.get(base, newest), newest),
    }
    return render(request, "review/guidelines_edit.html", context, status=400)


@require_GET
def guidelines_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    versions = {each.version: each for each in guidelines.versions_of(member.project)}
    number = whole_number(request.GET["version"]) if "version" in request.GET else max(versions)
    if number not in versions:
        raise NotFound
    shown = versions[number]
    context = {
        "member": member,
        "shown": shown,
        "html": mark_safe(_MARKDOWN.render(shown.text[reader_language()])),
        "versions": versions.values(),
        "has_newer": member.is_lead and guidelines.with_newer_sections(list(versions.values())),
        "superseded": number != max(versions),
        "diff": _changes(versions[number - 1], shown) if number else [],
    }
    in_workbench = "HX-Request" in request.headers
    return render(request, "review/guidelines_text.html" if in_workbench else "review/guidelines.html", context)


@require_http_methods(["GET", "POST"])
def edit_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    versions = guidelines.versions_of(member.project)
    newer = guidelines.with_newer_sections(versions) if "newer" in request.GET else None
    form = GuidelinesForm(posted(request), initial={"base": versions[0].version, **(newer or versions[0].text)})
    if form.is_valid():
        with errors_into(form):
            texts = dict(form.cleaned_data)
            base = texts.pop("base")
            try:
                saved = guidelines.edit_guidelines(project=member.project, base=base, texts=texts, actor=member.user)
            except Conflict:
                return _conflict_page(request, member, base, texts)
            messages.success(request, _("Version %(number)d is in force.") % {"number": saved.version})
            return redirect("guidelines", slug)
    return render_form(request, "review/guidelines_edit.html", form, member=member, newer=bool(newer))
