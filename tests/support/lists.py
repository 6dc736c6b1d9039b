"""A list's forms as a browser sends them, and the confirmation of a bulk action."""

from tests.sombench_site.repeats.forms import forms_in


def form_of(page, action):
    """The address and the fields of the first form whose address holds `action`. It can be sent more than once."""
    form = next(each for each in forms_in(page, "/") if action in each.action)
    return form.action, {name: values for name, values in form.fields.items() if name != "form_id"}


def asked(person, address, sent):
    """The confirmation's page, and what its button sends."""
    page = person.browser.post(address, sent).text
    [form] = [each for each in forms_in(page, address) if "action" in each.fields]
    return page, form.fields | (form.buttons[0] if form.buttons else {})


def confirm(person, address, sent, **typed):
    return person.browser.post(address, asked(person, address, sent)[1] | typed)
