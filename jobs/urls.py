from django.urls import path

from jobs import api
from jobs import pages as views

pages = [
    path("p/<slug:slug>/jobs", views.job_list, name="jobs"),
    path("jobs/<slug:job_id>", views.job_page, name="job"),
    path("jobs/<slug:job_id>/progress", views.live_progress, name="job-progress"),
    path("jobs/<slug:job_id>/cancel", views.cancel, name="job-cancel"),
]

api_routes = [
    path("projects/<slug:slug>/jobs", api.jobs, name="api-jobs"),
    path("jobs/<slug:job_id>", api.job, name="api-job"),
    path("jobs/<slug:job_id>/failures", api.failures, name="api-job-failures"),
    path("jobs/<slug:job_id>/cancel", api.cancel, name="api-job-cancel"),
    path("jobs/<slug:job_id>/resume", api.resume, name="api-job-resume"),
    path("jobs/<slug:job_id>/retry", api.retry, name="api-job-retry"),
]
