"""`{{ job|job_title }}`: a job in a merchandiser's words."""

from django import template

from storefront.console.engine_names import engine_title
from storefront.jobs.models import Job

register = template.Library()
TITLES = {
    "evaluate": "Test the engines",
    "prestore": "Prepare customers' lists",
    "refresh": "Update customers' lists",
    "tally": "Count clicks and sales",
    "prune": "Delete old records",
}


@register.filter
def job_title(job: Job) -> str:
    if job.kind == "build":
        return f"Build {engine_title(job.arguments.get('engine', ''))}"
    return TITLES.get(job.kind, job.title)
