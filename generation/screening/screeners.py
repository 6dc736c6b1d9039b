"""Telling whether a screener wrote the items."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from gateway.models import Endpoint


def own_work_warnings(screeners: Sequence[Endpoint], writers: Iterable[str]) -> list[str]:
    """`writers` are the names of the endpoints and models that wrote the items, or will."""
    known = {name.lower() for name in writers}
    own = [each.name for each in screeners if known & {each.name.lower(), each.model.lower()}]
    message = _("A model tends to miss its own faults, and these screeners are also writers of the items: %(names)s.")
    return [message % {"names": ", ".join(own)}] if own else []
