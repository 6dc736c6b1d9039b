from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts.api import projects as projects_api
from accounts.views import account, digest, login, projects

pages = [
    path("login", login.Login.as_view(), name="login"),
    path("logout", login_not_required(LogoutView.as_view()), name="logout"),
    path("first-admin/<slug:secret>", login.make_first_admin, name="first-admin"),
    path("password/<slug:secret>", login.set_password, name="set-password"),
    path("join/<slug:secret>", login.join, name="join"),
    path("account", account.account, name="account"),
    path("account/password", account.change_password, name="change-password"),
    path("account/tokens/<int:token_id>/revoke", account.revoke_token, name="revoke-token"),
    path("site/digest", digest.digest, name="digest"),
    path("p/<slug:slug>/team", projects.team_page, name="team"),
    path("p/<slug:slug>/team/<int:member_id>", projects.change_member, name="change-member"),
    path("p/<slug:slug>/invitations/<int:invitation_id>/revoke", projects.revoke_invitation, name="revoke-invitation"),
    path("p/<slug:slug>/settings", projects.settings_page, name="settings"),
    path("p/<slug:slug>/audit", projects.audit_log, name="audit"),
]

api_routes = [
    path("projects", projects_api.projects, name="api-projects"),
    path("projects/<slug:slug>/settings", projects_api.settings, name="api-settings"),
    path("projects/<slug:slug>/members", projects_api.members, name="api-members"),
    path("projects/<slug:slug>/members/<int:member_id>", projects_api.member, name="api-member"),
    path("projects/<slug:slug>/invitations", projects_api.invitations, name="api-invitations"),
]
