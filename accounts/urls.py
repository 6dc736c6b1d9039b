from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import api
from accounts.pages import account, entry, project

pages = [
    path("login", entry.login, name="login"),
    path("logout", login_not_required(LogoutView.as_view()), name="logout"),
    path("password/<slug:secret>", entry.set_password, name="set-password"),
    path("join/<slug:secret>", entry.join, name="join"),
    path("account", account.account, name="account"),
    path("account/password", account.change_password, name="change-password"),
    path("account/tokens/<int:token_id>/revoke", account.revoke_token, name="revoke-token"),
    path("p/<slug:slug>/team", project.team_page, name="team"),
    path("p/<slug:slug>/team/<int:member_id>", project.change_member, name="change-member"),
    path("p/<slug:slug>/invitations/<int:invitation_id>/revoke", project.revoke_invitation, name="revoke-invitation"),
    path("p/<slug:slug>/settings", project.settings_page, name="settings"),
    path("p/<slug:slug>/audit", project.audit_log, name="audit"),
]

api_routes = [
    path("projects", api.projects, name="api-projects"),
    path("projects/<slug:slug>/members", api.members, name="api-members"),
    path("projects/<slug:slug>/members/<int:member_id>", api.member, name="api-member"),
    path("projects/<slug:slug>/invitations", api.invitations, name="api-invitations"),
]
