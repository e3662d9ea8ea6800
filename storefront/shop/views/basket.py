"""Basket, checkout and receipt."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from storefront.campaigns import layouts
from storefront.catalogue.models import Product
from storefront.catalogue.money import money
from storefront.customers import baskets
from storefront.customers.checkout import line_for, place_order, total_of
from storefront.customers.models import Order, OrderLine
from storefront.customers.visitors import guest_orders
from storefront.serving.pipeline.placements import PlacementCall
from storefront.shop.decorators import SeeOther, shop_view
from storefront.shop.page import Page
from storefront.shop.visit import Visit


class CheckoutForm(forms.Form):
    stamp = forms.SlugField(max_length=40)
    total = forms.DecimalField(max_digits=24, decimal_places=3)


def read_quantity(text: str, least: int) -> int:
    try:
        return int(forms.IntegerField(min_value=least, max_value=baskets.MAX_OF_ONE).clean(text))
    except ValidationError:
        most = baskets.MAX_OF_ONE
        raise ValidationError(f"A quantity is a whole number from {least} to {most}.") from None


@shop_view
def basket(visit: Visit) -> HttpResponse:
    if visit.request.method == "POST":
        return _change_line(visit)
    page = Page(visit)
    summary = _summary(page, _basket_lines(visit))
    advert, strips = layouts.basket(page.server)
    drawn = [page.strip(strip) for strip in strips]
    return page.render("basket.html", strips=drawn, advert=page.advert(advert), **summary)


@shop_view
def checkout(visit: Visit) -> HttpResponse:
    if visit.request.method == "POST":
        return _order(visit)
    page = Page(visit)
    summary = _summary(page, _basket_lines(visit))
    if not summary["lines"] or summary["blocked"]:
        return SeeOther(visit.shop.urls["basket"])
    return page.render("checkout.html", **summary)


@shop_view
def receipt(visit: Visit, number: str) -> HttpResponse:
    own = Order.objects.filter(customer=visit.who.owner_pk or 0)
    own |= guest_orders(visit.store.pk, visit.id, visit.who)
    order = get_object_or_404(own, store=visit.store, number=number)
    page = Page(visit)
    summary = _summary(page, list(order.lines.order_by("pk")))
    strip = page.placement(PlacementCall("after-checkout", list(page.server.shown)))
    return page.render("receipt.html", order=order, strip=strip, **summary)


def _change_line(visit: Visit) -> HttpResponse:
    sent = visit.request.POST
    try:
        product_pk = forms.IntegerField().clean(sent.get("product"))
        quantity = 0 if "remove" in sent else read_quantity(sent.get("quantity", ""), least=0)
        baskets.change(visit.who.basket_pk or 0, product_pk, quantity)
    except ValidationError as error:
        messages.warning(visit.request, " ".join(error.messages))
    return SeeOther(visit.shop.urls["basket"])


def _order(visit: Visit) -> HttpResponse:
    form = CheckoutForm(visit.request.POST)
    try:
        if not form.is_valid():
            raise ValidationError("Please check your basket, and then order again.")
        order = place_order(
            visit.store, visit.who.basket_pk or 0, visit_id=visit.id, **form.cleaned_data
        )
    except ValidationError as error:
        messages.warning(visit.request, " ".join(error.messages))
        return SeeOther(visit.shop.urls["basket"])
    return SeeOther(reverse("shop:order", args=[visit.store.slug, order.number]))


def _basket_lines(visit: Visit) -> list[OrderLine]:
    """At today's prices and stock, in the order of the catalogue."""
    quantities = visit.who.quantities
    products = Product.objects.filter(store=visit.store, pk__in=quantities).order_by("pk")
    return [line_for(product, quantities[product.pk]) for product in products]


def _summary(page: Page, lines: list[OrderLine]) -> dict[str, Any]:
    currency = page.visit.store.currency
    pks = [line.product_id for line in lines if line.product_id]
    products = {product.pk: product for product in page.show(page.state.catalogue.find_pks(pks))}
    rows = [
        {
            "line": line,
            "product": products.get(line.product_id or 0),
            "price": money(line.price, currency),
            "amount": money(total_of([line]), currency) if line.price is not None else "",
            "problem": "" if line.pk else _problem(page, line),
        }
        for line in lines
    ]
    priced = [line.price is not None for line in lines]
    return {
        "lines": rows,
        "count": sum(line.quantity for line in lines),
        "exact_total": str(total_of(lines)),
        "total": money(total_of(lines), currency) if any(priced) else "",
        "partly_priced": any(priced) and not all(priced),
        "blocked": any(row["problem"] for row in rows),
    }


def _problem(page: Page, line: OrderLine) -> str:
    state = page.state
    offered = state.availability.offered[state.catalogue.find_pks([line.product_id or 0])].any()
    try:
        baskets.check_available(line.product if offered else None, line.quantity)
    except ValidationError as error:
        return " ".join(error.messages)
    return ""
