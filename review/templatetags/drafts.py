from django import template
from django.utils.crypto import salted_hmac

from accounts.models import User

register = template.Library()


@register.filter
def draft_key(user: User) -> str:
    """Encrypts what the browser keeps of this person's typing. Only their own pages carry it."""
    return salted_hmac("draft key", str(user.pk), algorithm="sha256").hexdigest()
