"""What must not be offered is offered nowhere, not even as decoration."""

import re

import pytest

from storefront.catalogue.models import Product
from storefront.serving.models import Rule


def pictured(tab, place):
    """The products whose pictures this place shows."""
    if place == "landing":
        sources = re.findall(r'src="(/shop/showcase/[^"]+)"', tab.get("/").text)
        markup = " ".join(tab.get(source).url for source in sources)
    else:
        path, pattern = {
            "banner": ("", 'class="fan">.*?</div>'),
            "tiles": ("", 'class="departments">.*?</ul>'),
            "quiz": ("quiz/rate/", ".*"),
            "suggestions": ("suggest/?q=title", ".*"),
        }[place]
        markup = re.search(pattern, tab.get(tab.url(path)).text, re.S)[0]
    indices = dict.fromkeys(re.findall(r"pictures/(\d+)\.svg", markup))
    return [Product.objects.get(index=index) for index in indices]


def block(tab, product):
    Rule.objects.create(store=tab.store, name="No", action="block").products.add(product)


@pytest.mark.parametrize("place", ["banner", "tiles", "quiz", "suggestions", "landing"])
def test_a_dismissed_panned_or_blocked_product_gives_way_to_another(tab, place):
    unwanted = set()
    for reject in (
        lambda product: tab.press("dislike", product.external_id),
        lambda product: tab.press("rate", product.external_id, 1),
        lambda product: block(tab, product),
    ):
        first = pictured(tab, place)[0]
        reject(first), unwanted.add(first)
        now = pictured(tab, place)
        assert now and unwanted.isdisjoint(now)
