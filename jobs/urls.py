from django.urls import path

from jobs.api import jobs as jobs_api
from jobs.views import jobs

pages = [
    path("p/<slug:slug>/jobs", jobs.job_list, name="jobs"),
    path("jobs/<slug:job_id>", jobs.job_page, name="job"),
    path("jobs/<slug:job_id>/progress", jobs.live_progress, name="job-progress"),
    path("jobs/<slug:job_id>/cancel", jobs.cancel, name="job-cancel"),
]

api_routes = [
    path("projects/<slug:slug>/jobs", jobs_api.jobs, name="api-jobs"),
    path("jobs/<slug:job_id>", jobs_api.job, name="api-job"),
    path("jobs/<slug:job_id>/failures", jobs_api.failures, name="api-job-failures"),
    path("jobs/<slug:job_id>/cancel", jobs_api.cancel, name="api-job-cancel"),
    path("jobs/<slug:job_id>/resume", jobs_api.resume, name="api-job-resume"),
    path("jobs/<slug:job_id>/retry", jobs_api.retry, name="api-job-retry"),
]
