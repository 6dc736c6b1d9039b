"""A page's forms, read as a browser would send them."""

from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    action: str = ""
    fields: dict = field(default_factory=dict)  # each name's values
    choices: dict = field(default_factory=dict)  # of the boxes and lists in which nothing is chosen
    buttons: list = field(default_factory=list)  # what each adds

    def filled(self, **values):
        return self.fields | {name: each if isinstance(each, list) else [each] for name, each in values.items()}


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.by_id = address, [], defaultdict(Form)
        self.form = self.textarea = self.select = None

    def handle_starttag(self, tag, pairs):
        attrs = dict(pairs)
        if tag == "form":
            self.form = self.by_id[attrs["id"]] if "id" in attrs else Form()
            self.form.action = urljoin(self.address, attrs.get("action", ""))
            if attrs.get("method") == "post":
                self.forms.append(self.form)
        form = self.by_id[attrs["form"]] if "form" in attrs else self.form
        if form is not None and "disabled" not in attrs:
            self._control(form, tag, attrs)

    def _control(self, form, tag, attrs):
        name, value = attrs.get("name"), attrs.get("value") or ""
        if tag == "button" and attrs.get("type") != "button":
            form.buttons.append({name: value} if name else {})
        elif tag == "option" and self.select:
            self._choice(form, self.select, value, "selected" in attrs)
        elif not name:
            return
        elif tag == "select":
            self.select = name
        elif attrs.get("type") in ("checkbox", "radio"):
            self._choice(form, name, attrs.get("value", "on"), "checked" in attrs)
        elif tag in ("input", "textarea"):
            form.fields.setdefault(name, []).append(value)
            self.textarea = form.fields[name] if tag == "textarea" else None

    def _choice(self, form, name, value, chosen):
        if chosen:
            form.fields.setdefault(name, []).append(value)
        elif value:
            form.choices.setdefault(name, []).append(value)

    def handle_data(self, text):
        if self.textarea:
            self.textarea[-1] += text.removeprefix("\n")

    def handle_endtag(self, tag):
        self.textarea = None
        if tag in ("form", "select"):
            setattr(self, tag, None)


def forms_in(html, address):
    reader = _Reader(address)
    reader.feed(html)
    return reader.forms


def form_at(client, page, action=None):
    """The first form on the page that posts to `action`, or to the page itself."""
    return next(form for form in forms_in(client.get(page).text, page) if form.action == (action or page))
