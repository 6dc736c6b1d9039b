from django.urls import path

from evaluation.studies import api, participant_pages
from evaluation.studies import pages as lead_pages

pages = [
    path("p/<slug:slug>/studies", lead_pages.study_list, name="studies"),
    path("p/<slug:slug>/studies/new", lead_pages.new_study, name="new-study"),
    path("studies/<slug:study_id>", lead_pages.study_page, name="study"),
    path("studies/<slug:study_id>/report", lead_pages.report_page, name="study-report"),
    path("studies/<slug:study_id>/items", lead_pages.items_page, name="study-items"),
    path("join-study/<slug:link_secret>", participant_pages.join_page, name="join-study"),
    path("participants/<slug:participant_secret>", participant_pages.take_page, name="take-study"),
    path("participants/<slug:participant_secret>/draft", participant_pages.draft, name="study-draft"),
    path("participants/<slug:participant_secret>/withdraw", participant_pages.withdraw_page, name="leave-study"),
    path("left-study", participant_pages.withdrawn_page, name="left-study"),
]

api_routes = [
    path("projects/<slug:slug>/studies", api.studies, name="api-studies"),
    path("studies/<slug:study_id>", api.study_detail, name="api-study"),
    path("studies/<slug:study_id>/close", api.close, name="api-close-study"),
    path("studies/<slug:study_id>/links", api.links, name="api-study-links"),
    path("studies/<slug:study_id>/links/<int:link_id>", api.revoke_link, name="api-study-link"),
    path("studies/<slug:study_id>/imports", api.imports, name="api-study-imports"),
    path("studies/<slug:study_id>/erasures", api.erasures, name="api-study-erasures"),
    path("studies/<slug:study_id>/report", api.report, name="api-study-report"),
    path("studies/<slug:study_id>/items", api.items, name="api-study-items"),
    path("join-study/<slug:link_secret>", api.join, name="api-join-study"),
    path("participants/<slug:participant_secret>", api.take, name="api-take-study"),
]
