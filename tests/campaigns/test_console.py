"""The merchandising pages, as a merchandiser who is no superuser."""

import pytest
from django.urls import reverse

from storefront.campaigns.adverts import advert_for
from storefront.campaigns.models import Campaign, Experiment, Mailing, PromotionList, RevenuePlan
from storefront.catalogue.models import Product, Store
from storefront.console.navigation import SECTIONS
from storefront.customers.models import Customer
from storefront.jobs.queue import enqueue, run_due
from storefront.serving.models import Placement
from storefront.serving.models.rules import Rule, Segment, today
from storefront.serving.training.rebuild import rebuild
from tests.campaigns.simulated import ids, make_campaign, shopper, strip, work

ODD = "<script>alert(1)</script>"
BLOCK = {"name": "No jazz", "action": "block", "categories": "Music > Jazz", "factor": 2}


@pytest.fixture
def post(plain_store, merchandiser):
    return lambda path, **data: merchandiser.post(f"/console/shop/{path}/", data, follow=True)


@pytest.fixture
def dates(plain_store):
    return {"starts_on": today(plain_store), "ends_on": today(plain_store)}


def test_a_merchandiser_opens_every_page_but_not_the_admins_tables(plain_store, merchandiser):
    Store.objects.create(slug="bare", name="Bare")
    for slug in ("shop", "bare"):
        for link in [*SECTIONS["Results"], *SECTIONS["What shoppers see"], *SECTIONS["Campaigns"]]:
            assert merchandiser.get(reverse(link.url_name, args=[slug])).status_code == 200
    assert merchandiser.get("/admin/auth/user/").status_code == 403


def test_a_rule_is_previewed_before_it_is_saved(post, plain_store):
    before = ids(plain_store, "c0")
    text = post("rules/new", **BLOCK, enabled="on", preview=1, **{"scene-customer": "c0"}).text
    assert "<s>Jazz title" in text and "Jazz title" not in text.split("With rules")[1]
    assert not Rule.objects.exists() and ids(plain_store, "c0") == before
    post("rules/new", **BLOCK, enabled="on")
    assert not any(each.startswith("jazz") for each in ids(plain_store, "c0", top=36))


@pytest.mark.parametrize(
    ("path", "data", "message"),
    [
        ("rules/new", BLOCK | {"categories": ""}, "Choose the products or categories"),
        ("rules/new", BLOCK | {"starts_on": "2030-02-01", "ends_on": "2030-01-01"}, "comes before"),
        ("segments/new", {"name": "A", "attribute": "age"}, "Give both"),
        ("plans/new", {"minimum": 5, "maximum": 4}, "below the minimum"),
        ("adverts/new", {"guaranteed": 5, "max_exposures": 4}, "below the guarantee"),
        ("experiments/new", {"setting_b": "hidden", "measure": "clicked"}, "Nobody can click"),
        ("placements/for-you", {"length": 0}, "greater than or equal to 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(post, plain_store, path, data, message):
    assert message in post(path, **data).text
    assert len(ids(plain_store)) == 6


def test_a_placement_edit_reaches_the_shop(post, plain_store):
    settings = {"engine": "best-sellers", "most_visits": 0, "rest_hours": 0, "enabled": "on"}
    post("placements/for-you", title="Yours", length=2, **settings)
    assert len(ids(plain_store)) == 2


def test_a_plan_takes_a_saved_list_and_then_limits_for_each_product(post, dates):
    post("promotions/new", name="Sale", products=["jazz-1", "jazz-2"], in_shop="on")
    plan = {"name": "P", "objective": "margin", "placement": "for-you", "places": 2, **dates}
    post("plans/new", **plan, saved_list=PromotionList.objects.get().pk, minimum=7)
    saved, pk = RevenuePlan.objects.get(), Product.objects.get(external_id="jazz-1").pk
    assert [quota.minimum for quota in saved.quotas.all()] == [7, 7]
    post(f"plans/{saved.pk}/edit", **plan, products="jazz-1", **{f"maximum{pk}": 9})
    assert list(saved.quotas.values_list("minimum", "maximum")) == [(0, 9)]
    run_due()
    assert "Pause" in post(f"plans/{saved.pk}/on").text


def test_a_saved_list_neither_counts_nor_plans_a_deleted_product(post, merchandiser, dates):
    post("promotions/new", name="Sale", products=["jazz-1", "jazz-2"])
    Product.objects.filter(external_id="jazz-2").delete()
    ((saved, _),) = merchandiser.get("/console/shop/promotions/").context["lists"]
    plan = {"name": "P", "objective": "margin", "placement": "for-you", "places": 2, **dates}
    post("plans/new", **plan, saved_list=saved.pk, minimum=7)
    assert (saved.size, RevenuePlan.objects.get().quotas.count()) == (1, 1)


def test_odd_names_stay_text_on_every_page(post, plain_store, merchandiser, dates):
    rebuild(plain_store, ["auto"])
    Product.objects.update(name=ODD)
    Customer.objects.update(name=ODD, mail_consent=True)
    creative = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0, "0-headline": ODD, "0-product": "jazz-1"}
    deal = {"guaranteed": 1, "price_per_exposure": 0, "price_per_click": 1, "slots": "home"}
    deal |= {f"creatives-{name}": value for name, value in creative.items()}
    letter = {"subject": "{product}", "message": "{name}", "size": 5, "rest_days": 7}
    plan = {"objective": "revenue", "placement": "api", "places": 1, "products": "jazz-1"}
    pages = [
        post("rules/new", **BLOCK | {"name": ODD, "products": "jazz-1"}),
        post("adverts/new", name=ODD, sponsor=ODD, **deal, **dates),
        post("mail/new", name=ODD, categories="Books", **letter),
        post("plans/new", name=ODD, **plan, **dates),
        post("experiments/new", name=ODD, placement="for-you", measure="clicked", days=7),
        post(f"experiments/{Experiment.objects.get().pk}/start"),
    ]
    assert Campaign.objects.get().creatives.get().headline == ODD
    strip(plain_store, "c0")
    work(plain_store)
    paths = [page.request["PATH_INFO"] for page in pages]
    for path in [*paths, *(f"{path}edit/" for path in paths[1:])]:
        text = merchandiser.get(path).text
        assert "&lt;script&gt;" in text and ODD not in text
    export = merchandiser.get(f"/console/shop/mail/{Mailing.objects.get().pk}/audience.csv")
    assert len(export.text.splitlines()) == 46


def test_a_segment_in_use_is_not_deleted_and_another_stores_rows_are_not_found(post, plain_store):
    segment = Segment.objects.create(store=plain_store, name="Fans")
    make_campaign(plain_store, "jazz-1", segment=segment)
    assert "still used by “jazz-1”" in post(f"segments/{segment.pk}/delete").text
    other = Segment.objects.create(store=Store.objects.create(slug="other"), name="Theirs")
    assert post(f"segments/{other.pk}/delete").status_code == 404
    plain_store.delete()
    assert list(Segment.objects.all()) == [other]


def test_a_campaign_pauses_in_one_click_and_its_label_tells_the_truth(
    post, plain_store, merchandiser
):
    campaign, page = make_campaign(plain_store, "jazz-1", max_exposures=1), "/console/shop/adverts/"
    assert ">paused<" in post(f"adverts/{campaign.pk}/pause", in_list="").text
    assert advert_for(shopper(plain_store), "home") is None
    assert ">running<" in post(f"adverts/{campaign.pk}/resume").text
    Product.objects.update(stock=0)
    assert "cannot be offered" in merchandiser.get(page).text
    Product.objects.update(stock=None)
    advert_for(shopper(plain_store), "home")
    assert ">reached its maximum<" in merchandiser.get(page).text
    Campaign.objects.update(max_exposures=None, ends_on="2001-01-01")
    assert ">expired<" in merchandiser.get(page).text


def test_an_unfinished_advert_is_previewed_and_not_saved(post):
    typed = {"TOTAL_FORMS": 2, "INITIAL_FORMS": 0, "0-headline": "Hear it", "0-product": "jazz-1"}
    text = post("adverts/new", preview=1, **{f"creatives-{k}": v for k, v in typed.items()}).text
    assert "<h3>Hear it</h3>" in text and "/shop/pictures/" in text
    assert not Campaign.objects.exists()


@pytest.mark.parametrize("setting", ["", "auto", "no-plan", "best-sellers"])
def test_an_experiment_with_equal_arms_warns(post, setting):
    trial = {"name": "T", "placement": "for-you", "measure": "clicked", "days": 7}
    text = post("experiments/new", **trial, setting_b=setting).text
    assert ("Both groups get the same list" in text) == (setting != "best-sellers")


def test_a_page_says_what_its_job_waits_for(post, plain_store):
    strip(plain_store, "c0")
    enqueue("tally", "another")
    text = post("dashboard").text
    assert "ahead of it" in text and "no list was shown" not in text and "<dd>0</dd>" not in text


def test_a_placement_made_by_staff_has_plans_experiments_and_its_own_row(post, plain_store, dates):
    Placement.objects.create(store=plain_store, name="blog", kind="for-you", title="For you")
    plan = {"name": "P", "objective": "revenue", "places": 1, "products": "crime-11", **dates}
    post("plans/new", **plan, placement="blog", minimum=10_000)
    post(f"plans/{RevenuePlan.objects.get().pk}/on")
    post("experiments/new", name="T", placement="blog", measure="clicked", days=7)
    assert "“For you (blog)”" in post(f"experiments/{Experiment.objects.get().pk}/start").text
    run_due()
    assert ids(plain_store, visit="v1", name="blog")[0] == "crime-11" != ids(plain_store)[0]
    work(plain_store)
    text = post("dashboard").text
    assert "<td>For you (blog)</td>" in text and "<td>For you (for-you)</td>" in text
    assert sum(arm[0] for arm in Experiment.objects.get().totals["clicked"]) == 1
