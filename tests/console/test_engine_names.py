from django import forms

from recommender.registry import ENGINES
from storefront.console import engine_names
from storefront.console.engine_names import NAMES, EngineField, engine_name


class Choice(forms.Form):
    engine = EngineField()


def test_every_engine_has_a_plain_name_of_its_own_and_a_use():
    assert NAMES.keys() == ENGINES.keys()
    assert len({name.title for name in NAMES.values()}) == len(ENGINES)
    assert all(name.use.endswith(".") for name in NAMES.values())


def test_an_engine_without_an_entry_goes_by_its_own_name_and_summary(monkeypatch):
    monkeypatch.delitem(engine_names.NAMES, "linear")
    assert engine_name("linear") == ("linear", ENGINES["linear"].summary)
    assert engine_name("withdrawn") == ("withdrawn", "")


def test_the_field_posts_the_public_name_and_says_when_to_use_the_chosen_engine():
    form = Choice({"engine": "factors"})
    assert form.is_valid() and not Choice({"engine": "Hidden tastes"}).is_valid()
    assert ">Hidden tastes (factors)</option>" in str(form)
    assert f'engine-use">{NAMES["factors"].use}<' in str(form)
