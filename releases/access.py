"""Finding a project's release."""

from django.utils.translation import gettext as _

from accounts.models import Project
from releases.models import Release
from sombench_core.errors import NotFound
from sombench_core.text import is_storable


def find_release(project: Project, version: str) -> Release:
    release = project.releases.filter(version=version).first() if is_storable(version) else None
    if release is None:
        raise NotFound(_("This project has no release %(version)s.") % {"version": version})
    return release
