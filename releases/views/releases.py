from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.filters import ItemFilter
from annotation.keys import reveal
from annotation.models import ItemRevision
from annotation.records import keyless_record
from annotation.taxonomy.tree import label_of, nodes_of
from annotation.views.filter_forms import SubsetForm
from releases import comparing
from releases.access import find_release, lead_and_release
from releases.errata.summaries import release_cases
from releases.exporting import export_zip
from releases.freezing.episodes import Obstacle, keep_whole, live_episodes
from releases.freezing.freeze import freeze
from releases.freezing.naming import item_labels
from releases.freezing.preview import chosen_revisions, preview
from releases.freezing.splitting import MOST_DEV_SHARE
from releases.methods import methods_of
from releases.signing.seals import stored_signature
from review.views.key_warning import key_warning
from sombench_core.views import Form, errors_into, paginate, posted, render_form

_LISTED, _MOST_HELD_BACK = 10, 50


class VersionForm(Form):
    version = forms.CharField(
        label=gettext_lazy("Version"), help_text=gettext_lazy("Such as 1.0. It can never be used again.")
    )
    dev_percent = forms.IntegerField(
        label=gettext_lazy("Families to set apart as a dev split, in percent"),
        help_text=gettext_lazy("For tuning. Those of an earlier dev split stay in it."),
        required=False,
        min_value=0,
        max_value=round(100 * MOST_DEV_SHARE),
    )
    licence = forms.CharField(
        label=gettext_lazy("Licence"),
        help_text=gettext_lazy(
            "Such as CC-BY-4.0, or your own words. If it is empty, the dataset card says that none was stated."
        ),
        required=False,
    )
    authors = forms.CharField(
        label=gettext_lazy("Authors, one a line"), widget=forms.Textarea({"rows": 2}), required=False
    )
    url = forms.CharField(label=gettext_lazy("The benchmark’s web address"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs["hx-preserve"] = "true"  # a change of the filter replaces the form, and must keep these


class ContentsForm(SubsetForm):
    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data, project=project)
        self.fields["with_flagged"] = forms.BooleanField(label=_("Include flagged items"), required=False)
        # At the end it would look like one more batch to leave out.
        self.order_fields(sorted(self.fields, key=lambda name: name == "without_batch"))

    @property
    def without_flagged(self) -> bool:
        return not self["with_flagged"].value()


def _last_stated(project: Project) -> dict[str, Any]:
    about = project.releases.order_by("created_at").values_list("manifest__about", flat=True).last()
    return about | {"authors": "\n".join(about["authors"])} if about else {}


def _dimensions(project: Project) -> dict[str, str]:
    return {node.code: label_of(node) for node in nodes_of(project, with_retired=True) if len(node.path) == 1}


def _list_url(member: Member, wanted: ItemFilter, *, any_held_back: bool) -> str:
    """The bank can't leave out what is held back, or filter by paradigm or variant for someone who takes seats."""
    if any_held_back or (
        member.takes_seats
        # They aren't told of every episode that is held back.
        and (wanted != wanted.without_keys() or member.project.items.filter(scenario__is_episode=True).exists())
    ):
        return reverse("new-release", args=[member.project.slug], query=wanted.given() | {"list": "items"})
    return reverse("bank", args=[member.project.slug], query=wanted.given() | {"status": Status.VERIFIED})


def _previewed_items(request: HttpRequest, member: Member, wanted: ItemFilter) -> HttpResponse:
    episodes = live_episodes(member.project)
    chosen, _held_back = keep_whole(chosen_revisions(member, wanted), episodes)
    later = {turn.revision_id for turns in episodes.values() for turn in turns[1:]}
    page = paginate(request, [each for each in chosen if not (member.takes_seats and each in later)])
    reveal(viewer=member.user, revision_ids=[each for each in page if each in later], via=Via.RELEASE)
    revisions = ItemRevision.objects.select_related("scenario_revision").in_bulk(list(page))
    rows = [keyless_record(revisions[each]) for each in page]
    context = {"member": member, "page": page, "rows": rows, "turns_hidden": member.takes_seats and bool(later)}
    return render(request, "releases/previewed.html", context)


@require_GET
def release_list(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    releases = member.project.releases.order_by("-created_at")
    return render(request, "releases/list.html", {"member": member, "releases": releases})


@require_http_methods(["GET", "POST"])
def new_release(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    contents = ContentsForm(request.GET, project=member.project)
    if request.method == "GET" and "list" in request.GET:
        return _previewed_items(request, member, contents.wanted())
    form = VersionForm(posted(request), initial=_last_stated(member.project))
    if form.is_valid():
        with errors_into(form):
            release = freeze(
                project=member.project,
                version=form.cleaned_data["version"],
                wanted=contents.wanted(),
                actor=member.user,
                expected=request.POST.get("selection", ""),
                without_flagged=contents.without_flagged,
                dev_share=(form.cleaned_data["dev_percent"] or 0) / 100,
                about=form.cleaned_data | {"authors": form.cleaned_data["authors"].splitlines()},
            )
            messages.success(request, _("The release is frozen."))
            return redirect("release", slug, release.version)
    figures = preview(member=member, wanted=contents.wanted(), without_flagged=contents.without_flagged)
    since = figures["since"] or {}
    lists = [figures["unsolved_blind"], *(since.get(name, []) for name in ("added", "changed", "removed"))]
    lists += [figures["flagged_items"] or [], figures["doubted_parent_items"] or [], figures["held_items"]]
    return render_form(
        request,
        "releases/new.html",
        form,
        labels=item_labels(member, [item_id for ids in lists for item_id in ids[:_LISTED]]),
        listed=_LISTED,
        most_held_back=_MOST_HELD_BACK,
        obstacles=dict(Obstacle.choices),
        list_url=_list_url(member, contents.wanted(), any_held_back=bool(figures["held_back"])),
        member=member,
        contents=contents,
        figures=figures,
        dimensions=_dimensions(member.project),
    )


@require_GET
def release_page(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    context = {
        "member": member,
        "release": release,
        "figures": release.manifest,
        "cases": release_cases(member, release),
        "signature": stored_signature(release),
        "methods": methods_of(release),
        "dimensions": _dimensions(member.project),
    }
    return render(request, "releases/release.html", context)


@require_POST
def download(request: HttpRequest, slug: str, version: str) -> FileResponse:
    member, release = lead_and_release(request, slug, version)
    return export_zip(release=release, viewer=member.user)


@require_http_methods(["GET", "POST"])
def changes(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    others = list(member.project.releases.exclude(pk=release.pk).defer("manifest").order_by("-created_at"))
    earlier = [each for each in others if each.created_at < release.created_at]
    since = request.GET.get("since") or next((each.version for each in earlier or others), "")
    context = {"member": member, "release": release, "others": others, "since": since}
    if not since:
        return render(request, "releases/changes.html", context)
    entries, counts = comparing.compare(find_release(member.project, since), release)
    page = paginate(request, entries)
    title = _("From release %(old)s to %(new)s") % {"old": since, "new": release.version}
    if warning := key_warning(request, member, comparing.keyed_revisions(list(page)), title, several=True):
        return warning
    shown = comparing.reveal_changes(list(page), viewer=member.user)
    context |= {"title": title, "counts": counts, "page": page, "entries": shown}
    return render(request, "releases/changes.html", context)
