"""Joining a study and leaving it. A participant is known only by a secret that they hold."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import User
from evaluation.models import Participant, Study, StudyLink
from evaluation.studies.opening import check_open
from evaluation.studies.sheets import give_next_scenario
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict, Invalid, NotFound, get_or_404
from sombench_core.ids import hash_secret, new_id, random_text
from sombench_core.text import clean_text


def find_link(secret: str) -> StudyLink:
    return get_or_404(StudyLink.objects.select_related("study"), secret_hash=hash_secret(secret))


def holder_of(secret: str) -> Participant | None:
    return Participant.objects.select_related("study").filter(secret_hash=hash_secret(secret), imported=False).first()


def find_participant(secret: str) -> Participant:
    if participant := holder_of(secret):
        return participant
    raise NotFound(_("This personal link is unknown. If you withdrew, your answers are erased."))


def why_closed(link: StudyLink) -> str:
    """Empty if the link takes another participant."""
    if link.study.closed_at:
        return _("This study is closed, and takes no more answers.")
    if link.revoked or link.expires_at <= timezone.now():
        return _("This link has expired.")
    return _("All the places on this link are taken.") if link.joined >= link.cap else ""


def _keyed(purpose: str, study: Study, text: str) -> str:
    return salted_hmac(purpose, f"{study.pk} {text}", algorithm="sha256").hexdigest()


def label_hash(study: Study, label: str) -> str:
    """Finds an imported participant again, without keeping what the table called them."""
    return _keyed("study.label", study, label)


def join(link: StudyLink, *, population: str, consent: bool, attempt: str = "") -> str:
    """The participant's secret. A repeated `attempt`, as from a second tap, gives the same one and takes no place."""
    study, faults = link.study, {}
    if population not in study.populations:
        faults["population"] = _("Choose one of the groups.")
    if not consent:
        faults["consent"] = _("You can take part only if you agree.")
    if faults:
        raise Invalid(faults)
    secret = _keyed("study.attempt", study, attempt or random_text(40))[:40]
    with transaction.atomic():
        lock_rows(Study, study.pk)
        if Participant.objects.filter(secret_hash=hash_secret(secret)).exists():
            return secret
        check_open(study)
        # Conditional, since two people may want the last place at once.
        usable = study.links.filter(pk=link.pk, revoked=False, expires_at__gt=timezone.now(), joined__lt=F("cap"))
        if not usable.update(joined=F("joined") + 1):
            link.refresh_from_db()
            raise Conflict(why_closed(link))
        place = study.populations.index(population)
        participant = study.participants.create(id=new_id("pt"), secret_hash=hash_secret(secret), population=place)
        give_next_scenario(participant)
    return secret


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Only a count is left. An audit event would tell when, which someone could match with a person."""
    lock_rows(Study, participant.study_id)
    if Participant.objects.filter(pk=participant.pk).delete()[0]:
        Study.objects.filter(pk=participant.study_id).update(withdrawals=F("withdrawals") + 1)


@transaction.atomic
def erase(study: Study, actor: User | None, code: str) -> None:
    """For someone who asks the lead: by their completion code, or by their label in an imported table."""
    code = clean_text(code, "code", required=True, limit=200)
    everyone = study.participants
    found = everyone.filter(code=code.upper()).first() or everyone.filter(secret_hash=label_hash(study, code)).first()
    if found is None:
        raise Invalid({"code": _("Nobody in this study has this code.")})
    withdraw(found)
    audit.record(Action.PARTICIPANT_ERASED, actor=actor, project=study.project, target=study.pk)
