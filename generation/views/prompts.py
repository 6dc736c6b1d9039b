from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from annotation.diff import diff_text
from generation import prompts
from sombench_core.views import Form, errors_into, posted, render_form


class PromptForm(Form):
    text = forms.CharField(label=_("Prompt"), widget=forms.Textarea({"rows": 24}))
    base = forms.IntegerField(widget=forms.HiddenInput)


@require_http_methods(["GET", "POST"])
def prompt_page(request: HttpRequest, slug: str, prompt: str = "scenario") -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    versions = prompts.versions_of(member.project, prompt)
    form = PromptForm(posted(request), initial={"text": versions[0].text, "base": versions[0].number})
    if form.is_valid():
        with errors_into(form):
            saved = prompts.edit_prompt(project=member.project, name=prompt, actor=member.user, **form.cleaned_data)
            messages.success(request, _("New jobs will use version %(number)d.") % {"number": saved.number})
            return redirect("prompt", slug, prompt)
    newer = prompts.newer_shipped_text(versions)
    return render_form(
        request,
        "generation/prompt.html",
        form,
        member=member,
        name=prompt,
        newer=newer,
        newer_diff=newer and [("", diff_text(prompts.last_shipped(versions).text, newer))],
        current=versions[0],
        titles=prompts.TITLES,
        placeholders=["{{" + each + "}}" for each in sorted(prompts.allowed_placeholders(prompt, member.project))],
        versions=[
            (new, [("", diff_text(old.text, new.text))])
            for new, old in zip(versions, [*versions[1:], versions[-1]], strict=True)
        ],
    )
