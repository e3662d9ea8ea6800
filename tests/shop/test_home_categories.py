"""The home page's category strips follow what the shopper chooses from."""

import re

from tests.shop.shopping import Tab


def headings(shopper):
    return re.findall(r"Top picks in (\w+)", shopper.open("").text)


def test_a_shopper_gets_their_own_categories_and_a_stranger_the_top_earners(store):
    shopper = Tab(store)
    assert headings(shopper) == ["Music", "Books"]
    shopper.add("crime-1")
    shopper.add("crime-2")
    assert headings(shopper) == ["Crime"]
