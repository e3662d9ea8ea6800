import csv
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storefront.demo.script import STORES, fixture
from storefront.placeholders import drawings, picture_svg

SVG = "{http://www.w3.org/2000/svg}"
HARMLESS = {SVG + name for name in "svg g rect circle ellipse path text pattern".split()}
PATHS = ["Books > Crime", "CDs > Jazz", "Videos", "Software", "Laptops", "Comedy", "Odds"]


def words_on(svg):
    return " ".join(text.text or "" for text in ElementTree.fromstring(svg).iter(SVG + "text"))


def demo_products(slug):
    with fixture(slug, "products.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [(row["product_id"], row["name"], row["categories"].split("|"), row) for row in rows]


def shows(svg, kind, noun):
    """Whether the picture holds the lines of that noun's drawing that have no colour to fill in."""
    fixed = [line for line in drawings._named(kind, noun).splitlines() if "$" not in line]
    return bool(fixed) and all(line in svg for line in fixed)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", ["<script>x</script>", "=1+1", "a\nb\x00\ud800", '$art "&', ""])
def test_a_hostile_name_stays_text(path, name):
    svg = picture_svg(name, name, [path], {"creator": name, "screen": name, "year": name})
    elements = list(ElementTree.fromstring(svg.encode()).iter())
    assert {element.tag for element in elements} <= HARMLESS
    assert not any("style" in element.attrib for element in elements)


@given(st.text(), st.text(max_size=600), st.lists(st.sampled_from(PATHS)), st.text() | st.floats())
def test_any_product_gets_the_same_small_well_formed_picture(product_id, name, paths, creator):
    svg = picture_svg(product_id, name, paths, {"creator": creator})
    assert svg == picture_svg(product_id, name, paths[::-1], {"creator": creator})
    assert ElementTree.fromstring(svg).get("viewBox") == "0 0 400 400"
    assert len(svg) < 20_000


def test_every_demo_cover_spells_out_its_title_and_creator():
    for product in demo_products("media"):
        letters = words_on(picture_svg(*product)).casefold().replace(" ", "")
        for words in product[1], product[3]["creator"]:
            assert words.casefold().replace(" ", "") in letters


def test_every_demo_machine_and_part_has_a_drawing_of_its_own_kind():
    for product in demo_products("computers"):
        lettered = product[1].casefold() in words_on(picture_svg(*product)).casefold()
        assert lettered == product[2][0].startswith("Manuals"), product[1]


def test_a_movielens_title_is_turned_round_and_dated():
    words = words_on(picture_svg("2571", "Matrix, The (1999)", ["Action", "Sci-Fi"], {}))
    assert words.casefold() == "1999 the matrix"


def test_a_vintage_in_brackets_makes_no_film():
    assert shows(picture_svg("1", "Rioja (2015)", ["Wine"], {}), "goods", "bottle")


@pytest.mark.parametrize(
    ("name", "path", "kind", "noun"),
    [
        ("JUMBO BAG OWLS", "", "goods", "bag"),
        ("WHITE HANGING HEART T-LIGHT HOLDER", "", "goods", "candle"),
        ("ZINC METAL HEART DECORATION", "", "subjects", "heart"),
        ("Rise Laptop Stand", "Accessories > Laptop Stands", "hardware", "stand"),
        ("Aero 13", "Laptops", "hardware", "laptop"),
    ],
)
def test_the_drawing_follows_what_the_thing_is(name, path, kind, noun):
    assert shows(picture_svg("1", name, [path] if path else [], {}), kind, noun)


def test_lettering_stays_on_its_cover(browser):
    products = [product for slug in STORES for product in demo_products(slug)]
    products += [("1", name, ["Books"], {"author": name}) for name in ("W" * 90, "長い題名" * 20)]
    pictures = [picture_svg(*product) for product in products]
    page = browser.new_page()
    page.set_content("".join(svg.replace("<svg", '<svg width="400"', 1) for svg in pictures))
    strays = page.evaluate(
        """() => [...document.querySelectorAll("svg text")].filter(text => {
            const cover = text.closest("body > svg > g[transform^=translate]");
            if (!cover) return false;
            const [words, edge] = [text, cover.lastChild].map(each => each.getBoundingClientRect());
            const spine = text.closest("[transform*=rotate]");
            return !spine && (words.left < edge.left + 4 || words.right > edge.right - 4);
        }).map(text => text.textContent)"""
    )
    assert page.locator("svg text").count() > 2 * 400
    assert strays == []
