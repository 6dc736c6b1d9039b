"""API tokens. Only their hashes are stored."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts import audit
from accounts.enums import Action
from accounts.models import ApiToken, User
from sombench_core.errors import NotFound
from sombench_core.ids import hash_secret, new_secret
from sombench_core.text import clean_text


def make_token(*, user: User, actor: User | None, name: str = "") -> str:
    name = clean_text(name, "name", limit=100)
    secret, secret_hash = new_secret("somb_")
    with transaction.atomic():
        token = ApiToken.objects.create(user=user, name=name, secret_hash=secret_hash, last_characters=secret[-4:])
        audit.record(Action.TOKEN_CREATED, actor=actor, project=None, target=user.username, token=token.pk)
    return secret


@transaction.atomic
def revoke_tokens(*, user: User, actor: User | None, token_id: int | None = None) -> int:
    """One of the user's tokens, or all of them. Returns how many."""
    tokens = user.tokens.filter(revoked_at=None)
    if token_id is not None:
        tokens = tokens.filter(pk=token_id)
    count = tokens.update(revoked_at=timezone.now())
    if token_id is not None and not count:
        raise NotFound
    if count:
        audit.record(Action.TOKEN_REVOKED, actor=actor, project=None, target=user.username, token=token_id or "all")
    return count


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        try:
            token = ApiToken.objects.select_related("user").get(
                secret_hash=hash_secret(secret.strip()), revoked_at=None
            )
        except ApiToken.DoesNotExist:
            raise AuthenticationFailed(_("This token is unknown or revoked.")) from None
        return token.user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
