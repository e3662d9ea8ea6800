"""Invents the lists, adverts and clicks of the last weeks' visits, for the dashboard to draw.

No engine chose these lists, and their click rates are the constants below.
"""

from datetime import datetime, timedelta
from random import Random

from storefront.campaigns.adverts import cells
from storefront.campaigns.models import AdvertClick, Creative, Experiment, Quota
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer
from storefront.demo.history import Call
from storefront.demo.simulation.market import Market
from storefront.demo.simulation.year import Act
from storefront.serving.models import Click, Impression
from storefront.serving.pipeline.placements import KINDS

WEEKS = timedelta(weeks=4)
MOMENT = timedelta(seconds=3)
LENGTH = 6
FOLLOWED = 0.4  # the chance that a product page was reached from a list
FOLLOWED_IN_ARM_B = 0.22
FOLLOWED_AFTER_CHECKOUT = 0.15
ADVERT_CLICKED = 0.03
LISTS_AFTER = {
    "": ["for-you", "for-you", "for-you", "category"],
    "view": ["similar", "similar", "bought-together", "category"],
    "basket": ["complete-basket"],
}


class Traffic:
    def __init__(self, store: Store, market: Market) -> None:
        self.store, self.market, self.rng = store, market, market.rng
        self.pks = dict(Product.objects.filter(store=store).values_list("external_id", "pk"))
        self.shelves = {ware.id: market.shelves[ware.category] for ware in market.wares}
        self.creatives = list(Creative.objects.filter(campaign__store=store))
        self.quotas = list(Quota.objects.filter(plan__store=store))
        self.experiments = list(Experiment.objects.filter(store=store))
        self.shown: list[Impression] = []
        self.clicks: list[Click] = []
        self.advert_clicks: list[AdvertClick] = []

    def write(self, calls: list[Call]) -> None:
        for call in calls:
            if call.visit.start > self.market.end - WEEKS:
                self._advertise(call.visit.start)
                self._follow(call)
        Impression.objects.bulk_create(self.shown)
        Click.objects.bulk_create(self.clicks)
        AdvertClick.objects.bulk_create(self.advert_clicks)

    def _follow(self, call: Call) -> None:
        """Each product page comes after a list, which may have led to it."""
        before = ""
        for act in call.visit.acts:
            if act.deed == "view":
                self._lead_to(act, call, self.rng.choice(LISTS_AFTER[before]))
            before = act.deed if act.deed in LISTS_AFTER else before
        for act in call.visit.did("purchase")[:1]:
            products = [self.rng.choice(self.quotas).product_id, *self._beside(act)]
            shown = self._show(call, "after-checkout", act.when + MOMENT, products)
            if self.rng.random() < FOLLOWED_AFTER_CHECKOUT:
                self._click(shown, self.rng.choice(products[:LENGTH]), act.when + 2 * MOMENT)

    def _lead_to(self, view: Act, call: Call, placement: str) -> None:
        when, products = view.when - MOMENT, self._beside(view)
        tag, setting = self._arm(call.customer, placement, when)
        followed = self.rng.random() < (FOLLOWED_IN_ARM_B if setting else FOLLOWED)
        if followed:
            products.insert(self.rng.randrange(LENGTH), self.pks[view.product])
        shown = self._show(call, placement, when, products, setting, tag)
        if followed:
            self._click(shown, self.pks[view.product], view.when)

    def _click(self, shown: Impression, product: int, when: datetime) -> None:
        self.clicks.append(
            Click(store=self.store, impression=shown, product_id=product, clicked_at=when)
        )

    def _beside(self, act: Act) -> list[int]:
        wares = [*self.shelves[act.product], *self.rng.sample(self.market.wares, LENGTH)]
        others = [ware.id for ware in self.rng.sample(wares, len(wares)) if ware.id != act.product]
        return [self.pks[product] for product in others]

    def _arm(self, customer: Customer, placement: str, when: datetime) -> tuple[str, str]:
        """The log's tag, and the engine that the experiment puts in the usual one's place."""
        for experiment in self.experiments:
            if experiment.placement == placement and experiment.runs_at(when):
                arm = Random(customer.external_id).choice("ab")
                return experiment.tag(arm), getattr(experiment, f"setting_{arm}")
        return "", ""

    def _show(
        self,
        call: Call,
        placement: str,
        when: datetime,
        products: list[int],
        engine: str = "",
        tag: str = "",
    ) -> Impression:
        products = list(dict.fromkeys(products))[:LENGTH]
        engine = engine or self.market.script.placements.get(placement, KINDS[placement]).engine
        shown = self._log(placement, when, tag)
        shown.customer, shown.visit_id = call.customer, call.id
        shown.products = " ".join(map(str, products))
        shown.engines = " ".join([engine] * len(products))
        return shown

    def _advertise(self, when: datetime) -> None:
        creative = self.rng.choice(self.creatives)
        cell = cells.cell_name("home", self.rng.choice(["guest", "new", "buyer"]), [])
        tag = cells.tag_of(cell, creative.campaign_id, creative.pk)
        shown = self._log(cells.PLACEMENT, when, tag)
        shown.visit_id = shown.key
        if self.rng.random() < ADVERT_CLICKED:
            click = AdvertClick(key=shown.key, store=self.store, tag=tag, clicked_at=when + MOMENT)
            self.advert_clicks.append(click)

    def _log(self, placement: str, when: datetime, tag: str) -> Impression:
        key = f"{int(when.timestamp() * 1000):011x}{self.rng.getrandbits(48):012x}"
        shown = Impression(key=key, store=self.store, placement=placement, tag=tag, shown_at=when)
        self.shown.append(shown)
        return shown
