from django.urls import path

from generation.api import jobs as jobs_api
from generation.views import planning, prompts, results

pages = [
    path("p/<slug:slug>/generate", planning.plan_page, {"kind": "generate"}, name="generate"),
    path("p/<slug:slug>/rewrite", planning.plan_page, {"kind": "rewrite"}, name="rewrite"),
    path("p/<slug:slug>/harden", planning.plan_page, {"kind": "harden"}, name="harden"),
    path("p/<slug:slug>/prompts", prompts.prompt_page, name="prompts"),
    path("p/<slug:slug>/prompts/<slug:prompt>", prompts.prompt_page, name="prompt"),
    path("jobs/<slug:job_id>/results", results.job_results, name="job-results"),
    path("jobs/<slug:job_id>/results/<int:number>", results.unit_calls, name="unit-calls"),
    path("items/<slug:item_id>/parent", results.beside_parent, name="beside-parent"),
    path("items/<slug:item_id>/draft-repair", planning.draft_repair, name="draft-repair"),
    path("draft-repairs/<slug:candidate_id>", results.accept_draft, name="accept-draft"),
]

api_routes = [
    path("projects/<slug:slug>/generations", jobs_api.generations, name="api-generations"),
    path("projects/<slug:slug>/rewrites", jobs_api.rewrites, name="api-rewrites"),
    path("projects/<slug:slug>/hardenings", jobs_api.hardenings, name="api-hardenings"),
    path("projects/<slug:slug>/prompts/<slug:prompt>", jobs_api.prompt_detail, name="api-prompt"),
    path("jobs/<slug:job_id>/results", jobs_api.results, name="api-job-results"),
    path("items/<slug:item_id>/draft-repairs", jobs_api.draft_repairs, name="api-draft-repairs"),
    path("draft-repairs/<slug:candidate_id>/accept", jobs_api.accept_draft, name="api-accept-draft"),
]
