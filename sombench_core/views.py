"""What the pages' views share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from sombench_core.errors import Conflict, Invalid

PAGE_SIZE = 50


class FormRenderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""


class NoteForm(Form):
    note = forms.CharField(label=_("Reason"))


@contextmanager
def errors_into(form: forms.BaseForm) -> Iterator[None]:
    """Show a rule's refusal on the form, which keeps what was typed."""
    try:
        yield
    except Invalid as invalid:
        for field, message in invalid.fields.items():
            if field in form.fields:
                form.add_error(field, message)
            else:
                form.add_error(None, f"{field}: {message}")
    except Conflict as conflict:
        form.add_error(None, str(conflict))


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to. Unlike `request.POST or None`, an empty POST still binds."""
    return request.POST if request.method == "POST" else None


def render_form(request: HttpRequest, template: str, form: forms.BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)


def paginate(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def whole_number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,9}", text) else None
