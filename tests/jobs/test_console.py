from datetime import timedelta

from django.utils import timezone

from storefront.jobs.models import Job

PAGE = "/console/shop/jobs/"


def test_the_button_queues_one_rebuild_and_only_on_a_post(admin_client, store):
    assert admin_client.get(f"{PAGE}rebuild/").status_code == 405
    for _ in range(2):
        page = admin_client.post(f"{PAGE}rebuild/", follow=True)
    assert Job.objects.values_list("kind", "store").get() == ("rebuild", "shop")
    assert page.context["waiting_count"] == 1


def test_polling_shows_progress_without_the_page_around_it(admin_client, store):
    job = Job.objects.create(kind="build", store="shop", arguments={"engine": "auto"})
    Job.objects.update(state="running")
    job.report(0.4, "<b>Fitting</b>")
    text = admin_client.get(PAGE, headers={"HX-Request": "true"}).text
    assert '<progress value="0.40" aria-label="Build Automatic">' in text
    assert "&lt;b&gt;Fitting" in text
    assert "<html" not in text


def test_an_old_queue_that_no_worker_serves_is_pointed_out(admin_client, store):
    Job.objects.create(kind="rebuild", store="shop", due_at=timezone.now() - timedelta(minutes=5))
    page = admin_client.get(PAGE)
    assert page.context["queue_age"] == "5 min"
    assert "No worker is taking jobs" in page.text
    Job.objects.create(kind="rebuild", store="other", state="running", alive_at=timezone.now())
    assert "No worker is taking jobs" not in admin_client.get(PAGE).text


def test_a_failed_job_shows_its_cause_and_is_retried_from_its_own_store_only(admin_client, store):
    own, foreign = (
        Job.objects.create(kind="rebuild", store=slug, state="failed", message=f"{slug} is full")
        for slug in ("shop", "other")
    )
    text = admin_client.get(PAGE).text
    assert "shop is full" in text and "other is full" not in text
    for job in (own, foreign):
        admin_client.post(f"{PAGE}{job.pk}/retry/")
    assert dict(Job.objects.values_list("store", "state")) == {"shop": "waiting", "other": "failed"}


def test_a_waiting_job_says_what_it_waits_for(admin_client, store):
    Job.objects.create(kind="build", store="other", state="running", alive_at=timezone.now())
    Job.objects.create(kind="rebuild", store="shop")
    assert "waiting for “Build” in another store to finish" in admin_client.get(PAGE).text
