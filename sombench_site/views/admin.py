"""The site admin's page: projects and accounts. Being an admin opens no project's items."""

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from accounts import team, users
from accounts.access import site_admin
from accounts.enums import Language, Role
from accounts.models import AuditEvent, Project, User
from accounts.projects import change_settings
from annotation.enums import ShippedTaxonomy
from annotation.projects import create_project
from sombench_core.errors import get_or_404
from sombench_core.views import Form, errors_into, paginate, posted, render_form


class ProjectForm(Form):
    name = forms.CharField(label=gettext_lazy("Project name"), max_length=100)
    slug = forms.CharField(
        label=gettext_lazy("Short name"), help_text=gettext_lazy("Used in addresses and commands, such as pilot-2.")
    )
    language = forms.ChoiceField(label=gettext_lazy("Language of the items"), choices=Language.choices)
    taxonomy = forms.ChoiceField(
        label=gettext_lazy("Taxonomy"),
        help_text=gettext_lazy(
            "Choose SoMBench’s to import or export items with its codes. A model wrote the definitions of both."
        ),
        choices=ShippedTaxonomy.choices,
        required=False,
    )
    lead = forms.BooleanField(
        label=gettext_lazy("I am its lead"),
        help_text=gettext_lazy("Otherwise you get a link to send to its lead."),
        initial=True,
        required=False,
    )

    def clean_taxonomy(self) -> str:
        return self.cleaned_data["taxonomy"] or ShippedTaxonomy.DEFAULT


def _show_link(request: HttpRequest, title: str, route: str, secret: str) -> HttpResponse:
    return render(
        request,
        "sombench_site/link.html",
        {"title": title, "link": request.build_absolute_uri(reverse(route, args=[secret]))},
    )


def _lead_invitation(request: HttpRequest, project: Project, admin: User) -> HttpResponse:
    secret = team.invite(project=project, roles=[Role.LEAD], actor=admin)
    return _show_link(request, _("Invitation to lead %(project)s") % {"project": project.name}, "join", secret)


@require_http_methods(["GET", "POST"])
def site(request: HttpRequest) -> HttpResponse:
    admin = site_admin(request)
    form = ProjectForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            leads = form.cleaned_data.pop("lead")
            with transaction.atomic():
                project = create_project(actor=admin, **form.cleaned_data)
                # Only here: a project that a script makes keeps the outcomes that the script expects.
                change_settings(project=project, actor=admin, adjudicate_flagged=True)
                if leads:
                    team.add_member(project=project, user=admin, roles=[Role.LEAD], actor=admin)
            return redirect("project", project.slug) if leads else _lead_invitation(request, project, admin)
    return render_form(
        request,
        "sombench_site/admin.html",
        form,
        projects=Project.objects.order_by("slug"),
        users=User.objects.order_by("username"),
        own=set(admin.memberships.values_list("project_id", flat=True)),
        page=paginate(request, AuditEvent.objects.filter(project=None).select_related("actor").order_by("-id")),
    )


@require_POST
def invite_lead(request: HttpRequest, slug: str) -> HttpResponse:
    admin = site_admin(request)
    project = get_or_404(Project.objects, slug=slug)
    return _lead_invitation(request, project, admin)


@require_POST
def password_link(request: HttpRequest, user_id: int) -> HttpResponse:
    admin = site_admin(request)
    user = get_or_404(User.objects, pk=user_id)
    secret = users.make_password_link(user=user, actor=admin)
    return _show_link(request, _("Password link for %(name)s") % {"name": user.username}, "set-password", secret)
