"""Times the whole job of a revenue plan with 200 promoted products, on a generated store.

Usage: python -m benchmarks.plan_size [--customers N] [--engine best-sellers] [--promised SHARE]

Other processes load and build the store, so the peak memory is that of the job.
"""

import argparse
import logging
import resource
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
from django.conf import settings

import benchmarks.scratch_site  # noqa: F401
from storefront.campaigns.models import Quota, RevenuePlan
from storefront.campaigns.plans.progress import queue_solving, switch_on
from storefront.catalogue.models import Product, Store
from storefront.jobs.models import Job
from storefront.jobs.queue import run
from storefront.serving.models.rules import today

PRODUCTS, PLACES, DAYS, EVENTS_A_CUSTOMER = 200, 2, 14, 50


def built_store(customers: int, engine: str) -> Store:
    files, ira = settings.IRA_HOME / "generated", Path(sys.executable).with_name("ira")
    write = "import sys, pathlib, benchmarks.generated as g\n"
    write += "g.write_store(pathlib.Path(sys.argv[1]), int(sys.argv[2]))"
    events = str(customers * EVENTS_A_CUSTOMER)
    subprocess.run([sys.executable, "-c", write, files, events], check=True)
    for words in (["load", "big", *files.iterdir()], ["rebuild", "big", "--engine", engine]):
        subprocess.run([ira, *words], check=True, stdout=subprocess.DEVNULL)
    return Store.named("big")


def plan_of(store: Store, lists_a_day: int, promised: float) -> RevenuePlan:
    """Every third product also has a maximum."""
    rng, day = np.random.default_rng(0), today(store)
    dates = {"starts_on": day, "ends_on": day + timedelta(days=DAYS - 1)}
    plan = RevenuePlan.objects.create(
        store=store, name="Plan", places=PLACES, lists_a_day=lists_a_day, **dates
    )
    pks = Product.objects.filter(store=store).order_by("pk").values_list("pk", flat=True)
    chosen = rng.choice(list(pks), PRODUCTS, replace=False).tolist()
    minimums = rng.dirichlet(np.full(PRODUCTS, 3)) * promised * PLACES * lists_a_day * DAYS
    Quota.objects.bulk_create(
        Quota(plan=plan, product_id=pk, minimum=least, maximum=None if at % 3 else least * 3 // 2)
        for at, (pk, least) in enumerate(zip(chosen, map(int, minimums), strict=True))
    )
    return plan


def time_job(title: str, plan: RevenuePlan) -> None:
    job, started = Job.objects.filter(kind="plan").latest("pk"), time.process_time()
    run(job.pk)
    seconds = time.process_time() - started
    job.refresh_from_db()
    plan.refresh_from_db()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    short, promised = np.sum(list(plan.quotas.values_list("shortfall", "minimum")), axis=0)
    print(f"{title}: {seconds:.0f} s of processor time, peak {peak:.0f} MB")
    print(f"  {job.state}: {job.message}; short by {short:,.0f} of {promised:,.0f} impressions")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--customers", type=int, default=50_000)
    parser.add_argument("--engine", default="auto", help="best-sellers makes customers alike")
    parser.add_argument("--promised", type=float, default=0.5, help="the share of all places")
    options = parser.parse_args()
    logging.disable(logging.INFO)
    store = built_store(options.customers, options.engine)
    plan = plan_of(store, options.customers // 2, options.promised)
    queue_solving(plan)
    time_job("Outlook, with calibration", plan)
    switch_on(plan)
    time_job("Allocation, as solved again hourly", plan)
