from django import template
from django.http import HttpRequest

register = template.Library()


@register.filter
def is_participant(request: HttpRequest) -> bool:
    """A participant has no account, so the home page would ask them to log in.

    It goes by the address, since a link that was cut short matches no route.
    """
    user = getattr(request, "user", None)
    logged_in = user is not None and user.is_authenticated
    return not logged_in and getattr(request, "path_info", "").startswith(
        ("/join-study", "/participants", "/left-study")
    )
