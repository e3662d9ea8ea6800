"""Simulates plans, adverts and A/A experiments. Usage: python -m benchmarks.merchandising

Plans and adverts run through the real serving path and the real jobs, on a simulated clock.
"""

import logging

import numpy as np

import benchmarks.scratch_site  # noqa: F401
from storefront.campaigns.models import Campaign
from storefront.campaigns.plans.progress import switch_on
from storefront.catalogue.models import Store
from storefront.jobs.queue import run_due
from storefront.serving.training.rebuild import rebuild
from tests.campaigns import simulated
from tests.campaigns.test_planning import winners_named
from tests.stores import two_aisle_store

SEEDS = 3
DAYS, VISITS_A_DAY, SOLVES_A_DAY = 4, 1_200, 12
QUOTAS = {"jazz-0": 1_400, "rock-0": 1_000, "crime-0": 800, "crime-1": 400, "rock-11": (100, 200)}


def plan(seed: int) -> None:
    store = two_aisle_store(f"plan-{seed}")
    rebuild(store, ["auto"])
    with simulated.simulated_clock() as clock:
        switch_on(simulated.make_plan(store, QUOTAS, DAYS, places=1))
        run_due()
        seen = simulated.plan_impressions(store, clock, DAYS, VISITS_A_DAY, SOLVES_A_DAY, seed)
    print(f"plan, seed {seed}:", ", ".join(f"{seen[id_]} for {QUOTAS[id_]}" for id_ in QUOTAS))


def advert_clicks(seed: int, scheduled: bool) -> int:
    store: Store = two_aisle_store(f"adverts-{seed}-{scheduled}".lower())
    rebuild(store, ["best-sellers"])
    with simulated.simulated_clock() as clock:
        simulated.book_genres(store, DAYS, VISITS_A_DAY)
        traffic = DAYS, VISITS_A_DAY, SOLVES_A_DAY
        exposures, clicks = simulated.advert_outcome(store, clock, *traffic, scheduled, seed)
    met = [exposures[each.name] >= each.guaranteed for each in Campaign.objects.filter(store=store)]
    name = "schedule" if scheduled else "even rotation"
    print(f"{name}, seed {seed}: {clicks} clicks, {sum(met)} of {len(met)} guarantees met")
    return clicks


if __name__ == "__main__":
    logging.disable(logging.INFO)
    for seed in range(SEEDS):
        plan(seed)
    scheduled, even = (sum(advert_clicks(n, on) for n in range(SEEDS)) for on in (True, False))
    print(f"clicks, schedule over even rotation: {scheduled / even:.2f}")
    for revenue in (False, True):
        named = winners_named(np.random.default_rng(1), 0, 5_000, 20, revenue)
        print(f"A/A by {'revenue' if revenue else 'clicks'}: a winner in {named:.1%} of 5,000")
