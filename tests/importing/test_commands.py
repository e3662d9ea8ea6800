import io

import pytest
from django.core.management import CommandError, call_command

from storefront.catalogue.models import Store
from storefront.importing.loading import load_files
from storefront.jobs.models import Job
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import store_state
from storefront.serving.training.rebuild import rebuild
from tests.stores import act

pytestmark = pytest.mark.django_db


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.csv").write_text("product_id;event;price\n1;view;2,5\n1;view;=cmd()\n")
    (tmp_path / "b.CSV").write_text("product_id,name\n1,Café\n", encoding="utf-8")
    (tmp_path / "README.txt").write_text("Not a table")
    return tmp_path


def test_a_folder_is_loaded_reported_and_exported(folder, capsys):
    call_command("load", "my-shop", folder, "--currency", "eur", "--skipped", folder / "left.txt")
    report = capsys.readouterr().out
    assert "b.CSV: Products, 1 row\n  products: 1 created" in report
    assert "skipped 1: price is not a number (row 3, such as '=cmd()')" in report
    assert (folder / "left.txt").read_text().splitlines() == [
        "file,row,reason,product_id,event,price",
        "a.csv,3,price is not a number,1,view,'=cmd()",
    ]
    assert Store.objects.values_list("name", "currency").get() == ("My Shop", "EUR")
    call_command("export", "my-shop", "products")
    assert capsys.readouterr().out.splitlines()[1] == "1,Café,,,,,,true,"


def test_reports_and_exports_are_utf8_in_an_ascii_locale(folder, monkeypatch):
    (folder / "a.csv").write_text("product_id,event\n1,view\n1,aimé\n", encoding="utf-8")
    for command, word in (
        (["load", "shop", folder], "aimé"),
        (["export", "shop", "products"], "Café"),
    ):
        monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
        call_command(*command)
        terminal.flush()
        assert word.encode() in terminal.buffer.getvalue()


def test_loading_news_into_a_store_queues_its_rebuild(folder):
    for name in "b.CSV", "a.csv":
        call_command("load", "shop", folder / name)
    assert list(Job.objects.values_list("kind", "store")) == [("rebuild", "shop")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("admin b.CSV", "uses /admin/ itself"),
        ("a/b b.CSV", "'a/b' will not do"),
        ("shop absent.csv", "absent.csv: No such file"),
        ("shop b.CSV --scale 5 1", "lowest rating"),
        ("shop b.CSV --scale 0 inf", "lowest rating"),
        ("shop b.CSV --time-zone Mars", "not a time zone"),
        ("shop b.CSV --column price=Preis", "no column 'Preis'"),
        ("shop b.CSV --format events", "need a column for event"),
        ("shop b.CSV --skipped a.csv", "needs a new file"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    with pytest.raises(CommandError, match=cause):
        call_command("load", *arguments.split())
    assert not Store.objects.exists()


def test_an_old_gift_shop_keeps_its_best_sellers_and_never_recommends_postage(tmp_path):
    lines = ["InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID"]
    for n in range(60):
        bought = [("POST", "POSTAGE"), ("1", "Lantern"), (f"{2 + n % 12}", f"Trinket {n % 12}")]
        lines += [f"{n},{code},{name},1,2011-11-{1 + n // 3:02},2.50,{n}" for code, name in bought]
    (path := tmp_path / "sales.csv").write_text("\n".join(lines))
    load_files("gifts", [path])
    store = Store.named("gifts")
    act(store, "view", "5", "today")
    act(store, "purchase", "5", "today", order_id="live")
    rebuild(store, ["best-sellers"])
    answer = recommend(load_context(store_state("gifts")), ListRequest("best-sellers", 20))
    ids = [item.product_id for item in answer.items]
    assert ids[0] == "1"
    assert "POST" not in ids
