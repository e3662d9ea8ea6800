"""The commands that build, answer and compare."""

import csv
import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from storefront.jobs.queue import run_due
from tests.stores import act, product, two_aisle_store


@pytest.fixture
def ira(capsys):
    def run(*words):
        call_command(*map(str, words))
        return capsys.readouterr().out

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_recommend_answers_each_request_of_a_file(store, ira, tmp_path):
    (tmp_path / "ask.csv").write_text("request_id,customer_id,basket\na,c0,\nb,,rock-1|gone\n")
    found = rows(ira("recommend", "shop", "--requests", tmp_path / "ask.csv", "--top", 2))
    genres = [(row["request_id"], row["rank"], row["product_id"][:4]) for row in found]
    assert genres == [
        ("a", "1", "jazz"),
        ("a", "2", "jazz"),
        ("b", "1", "rock"),
        ("b", "2", "rock"),
    ]


def test_predict_answers_unknown_pairs_and_names_the_fallback(db, ira, tmp_path):
    two_aisle_store(rated=True)
    ira("rebuild", "shop", "--engine", "factors")
    (tmp_path / "ask.csv").write_text(
        "customer_id,product_id\nc0,jazz-1\nc0,rock-1\nnobody,nothing\n"
    )
    liked, panned, unknown = rows(
        ira("predict", "shop", tmp_path / "ask.csv", "--engine", "factors")
    )
    assert float(liked["prediction"]) > 3.5 > 2.5 > float(panned["prediction"])
    assert (liked["engine"], unknown["engine"]) == ("factors", "best-sellers")


def test_a_wholly_returned_purchase_may_be_recommended(store, ira):
    act(store, "purchase", "crime-1", "c0", quantity=0)
    assert "crime-1" in ira("recommend", "shop", "--customer", "c0", "--top", 36).split(",")


def test_an_id_that_looks_like_a_formula_is_printed_as_text(store, ira):
    renamed = product(store, "jazz-1")
    renamed.external_id = "=1+1"
    renamed.save()
    assert ",'=1+1," in ira("recommend", "shop", "--customer", "c1", "--top", 36)


@pytest.mark.parametrize(
    "words, cause",
    [
        (("rebuild", "nowhere"), "no store 'nowhere'"),
        (("recommend", "shop", "--customer", "c0", "--top", "-3"), "list length"),
        (("recommend", "shop", "--requests", "missing.csv"), "missing.csv"),
    ],
)
def test_bad_input_names_its_cause(store, ira, words, cause):
    with pytest.raises(CommandError, match=cause):
        ira(*words)


def test_evaluate_compares_every_engine_in_the_terminal_and_the_console(
    rated_store, ira, admin_client
):
    printed = ira("evaluate", "rated")
    assert all(
        word in printed for word in ("NDCG@10", "RMSE", "horting", "demographic was left out")
    )
    address = reverse("console:accuracy", args=["rated"])
    assert "Waiting for a worker" in admin_client.post(address, follow=True).text
    run_due()
    text = admin_client.get(address).text
    assert "best sellers held" in text and text.count('<tr class="in-use">') >= 2
