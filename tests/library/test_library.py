"""`recommender.fit`, `load` and `evaluate`, and engines from other packages."""

import os
import re
import subprocess
import sys
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from django.core.management import call_command

import recommender
from tests.nodes import ROOT
from tests.serving.test_pipeline import answer
from tests.stores import build

USE, ENGINE = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
SALES = {
    "product_id": ["a", "b", "a", "c", "a", "b", "post"],
    "event": ["purchase"] * 7,
    "customer_id": [17850.0, 17850.0, 2.0, 2.0, None, 3.0, 3.0],
    "timestamp": [datetime(2025, 1, day) for day in range(1, 8)],
}
PRODUCTS = {"product_id": list("abcd"), "name": list("ABCD"), "stock": [1, 1, 1, 0]}


def python(folder, *words):
    path = os.pathsep.join([str(ROOT), str(folder)])
    run = {"cwd": folder, "env": os.environ | {"PYTHONPATH": path}, "text": True}
    done = subprocess.run([sys.executable, *words], capture_output=True, **run)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_pages_example_runs_without_django(tmp_path):
    printed = python(tmp_path, "-c", f"{USE}\nimport sys\nassert 'django' not in sys.modules")
    assert "reason" in printed and "ndcg" in printed


def test_another_packages_engine_joins_by_its_entry_point_and_keeps_the_contract(tmp_path):
    (tmp_path / "my_package.py").write_text(ENGINE)
    (about := tmp_path / "my_package-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[ira.engines]\nco-count = my_package:CoCount\n")
    suite = ROOT / "tests/engines/test_contract.py"
    assert "passed" in python(tmp_path, "-m", "pytest", "-q", suite, "-k", "co-count")


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_both_kinds_of_frame_get_the_sites_ids_and_exclusions(frame, tmp_path):
    model = recommender.fit(frame(SALES), frame(PRODUCTS), engine="best-sellers")
    for _ in range(2):  # the second time over the files that it maps
        model.save(tmp_path)
        model = recommender.load(tmp_path)
    assert isinstance(model.recommend(), frame)
    assert set(model.recommend()["product_id"]) == {"a", "b", "c"}
    assert list(model.recommend(17850)["product_id"]) == ["c"]
    assert list(model.recommend("17850", among=["b", "x"], repeats=True)["product_id"]) == ["b"]
    assert list(model.recommend(among=[])["product_id"]) == []


def test_ratings_widen_the_scale_and_are_projected():
    ratings = {"product_id": ["a", "b"] * 9, "event": "rating", "value": [10, 2] * 9}
    events = pl.DataFrame(ratings | {"customer_id": [at // 2 for at in range(18)]})
    good, bad, unknown = recommender.fit(events, engine="best-sellers").predict(0, ["a", "b", "?"])
    assert good > unknown > bad and good > 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": ["bought"] * 7}, "events, row 0: event 'bought' is not one of view"),
        ({"event": ["rating"] * 7}, "value is blank in a rating"),
        ({"product_id": ["a", None, *"abcde"]}, "row 1: product_id is blank"),
        ({"product_id": ["a|b"] * 7}, "cannot be an id"),
        ({"timestamp": ["03/04/2025"] * 7}, "'03/04/2025' is not an ISO 8601 time"),
        ({"quantity": [-1] * 7}, "is negative"),
        ({"quantity": ["two"] * 7}, "'two' is not a number"),
    ],
)
def test_a_bad_cell_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        recommender.fit(pl.DataFrame(SALES | change))


def test_other_mistakes_are_named(tmp_path):
    events = pl.DataFrame(SALES)
    model = recommender.fit(events, engine="best-sellers")
    mistakes = {
        "has no column 'event'": lambda: recommender.fit(events.drop("event")),
        "polars or pandas DataFrame, not dict": lambda: recommender.fit(SALES),
        "'a' comes twice": lambda: recommender.fit(events, events.select("product_id")),
        "no engine 'magic'": lambda: recommender.fit(events, engine="magic"),
        "horting cannot work": lambda: recommender.fit(events, engine="horting"),
        "basket is a list": lambda: model.recommend(basket="a"),
        "holds no model": lambda: recommender.load(tmp_path),
    }
    for message, mistake in mistakes.items():
        with pytest.raises((ValueError, TypeError), match=message):
            mistake()


def test_a_stores_exports_give_the_lists_that_the_site_gives(store, capsys):
    def exported(what):
        call_command("export", "shop", what)
        return pl.read_csv(capsys.readouterr().out.encode(), infer_schema=False)

    build(store, "item-knn")
    model = recommender.fit(exported("events"), exported("products"), engine="item-knn")
    site = answer(store, "c0", engine="item-knn", top=5).items
    found = model.recommend("c0", top=5).select("product_id", "reason").rows()
    assert found == [(item.product_id, item.reason) for item in site]
