"""A file as people save it gives the result of the clean one, or a message that names the cause."""

import csv
import gzip
import io
import unicodedata
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.exceptions import ValidationError

from storefront.catalogue.models import Store
from storefront.importing import limits
from storefront.importing.cells import Ambiguous, Unreadable
from storefront.importing.dates import parse_time
from storefront.importing.numbers import parse_number
from storefront.importing.tables import read_records
from tests.importing.files import everything, exported, loaded, rows, skipped

CLEAN = """\
product_id,name,price,stock,shelf_life
007,"Crème brûlée, large",3.50,1500,2 days
A/B 1,Œufs – €,1249.00,0,
9007199254740993123,Tea,2.25,,1 year
"""


def separated(separator, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for cells in sheets:
        sheet = book.create_sheet()
        for row in cells:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(*contents):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return saved.getvalue()


SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": unicodedata.normalize("NFD", CLEAN).replace("\n", "\r"),
    "bom": separated(",", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "unicode text": separated("\t").encode("utf-16"),
    "german": "sep=;\n"
    + separated(";").replace("3.50", "3,50 €").replace("1249.00", "1.249,00")
    .replace("2.25", "2,25").replace("1500", "1.500"),
    "formatted": CLEAN.replace("1249.00", '"$1,249.00"').replace("1500", '"1,500"'),
    "headers": CLEAN.replace("product_id,name", " Product ID ,NAME").replace("shelf_l", "Shelf L"),
    "report": f"Stock list,,,,\nDate:,today\n\n{CLEAN},,,,\n \nTotal,,1254.75,1500,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "note in the margin": CLEAN.replace("\n", ",\n").replace("days,", "days,ask Monday"),
    "two exports joined": CLEAN.replace("A/B", CLEAN.splitlines()[0] + "\nA/B"),
    "padded with NUL": CLEAN.replace("Tea", "Tea\0\0"),
    "gz": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "xlsx": workbook([["Notes", "for", "the", "stock", "take"]], csv.reader(io.StringIO(CLEAN))),
}  # fmt: skip


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(db, way):
    loaded(CLEAN, slug="clean")
    assert not loaded(SAVED[way]).faults
    assert everything() == everything("clean")
    assert rows("products", "product_id") == ["007", "A/B 1", "9007199254740993123"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_neither_a_symbol_nor_a_charset_in_html_garbles_a_file(db, encoding):
    file = "£ list\nproduct_id,name,description\n1,Thé,<meta charset=windows-1252>\n"
    loaded(file.encode(encoding))
    assert rows("products", "name") == ["Thé"]


def test_a_workbooks_typed_cells_need_no_guessing(db):
    header = ["customer_id", "product_id", "event", "timestamp", "price"]
    sale = [17850, 4006381333931, "purchase", datetime(2025, 4, 3, 9, 15), 1.125]
    report = loaded(workbook([[], [], header, sale, [1, 9007199254740993123, "view"]]))
    assert rows("events", *header) == [
        ("17850", "4006381333931", "purchase", "2025-04-03T09:15:00Z", "1.1250")
    ]
    assert "rounded by a spreadsheet" in skipped(report)[5]


def test_numbers_are_read_as_written():
    written = {"1.249,00": 1249, "$1,249.5": 1249.5, "1 249,5 kr": 1249.5, "CHF 1'249.-": 1249}
    written |= {"1.249.000": 1249000, "1,23,456.7": 123456.7, "0,125": 0.125, "1249.125": 1249.125}
    written |= {"(3)": -3, "3-": -3, "−€3": -3, "1.2E+3": 1200, "１２": 12, ".5": 0.5, "2 pcs": 2}
    assert {text: parse_number(text) for text in written} == written
    for text in ["about 3", "3 kg", "1,2,3", "1 2", "inf", "#N/A", "1e999", "(3", ".", "12%"]:
        with pytest.raises(Unreadable):
            parse_number(text)
    with pytest.raises(Ambiguous):
        parse_number("1,249")


def test_dates_are_read_as_written():
    moment = datetime(2025, 4, 13, 21, 5, tzinfo=UTC).timestamp() * 10**6
    written = """2025-04-13T21:05:00Z|2025-04-13 17:05:00 -0400|2025/4/13 21:05|13.04.2025 21.05
        |4/13/25 9:05 PM|13-04-2025, 21:05:00|13 Apr 2025 21:05|April 13, 2025 at 9:05 pm
        |Sun, 13 Apr 2025 17:05:00 EDT|Sun Apr 13 2025 23:05:00 GMT+0200 (Central European Time)
        |2025-04-13 21:05:00 UTC|13-Apr-25 21:05|1744578300|1744578300000|1,744,578,300
        |20250413210500|20250413T210500Z|45760.87847222"""
    assert [
        text for text in written.split("|") if parse_time(text.strip(), "", UTC) != moment
    ] == []
    for text in ["2025-13-04", "31/02/2025", "April", "12", "21:05", "soon", "0000-00-00", "1/2"]:
        with pytest.raises(Unreadable):
            parse_time(text, "day", UTC)


def test_a_column_that_cannot_tell_day_from_month_stops_the_import(db):
    unclear = "product_id,event,timestamp\na,view,03/04/2025\n"
    with pytest.raises(ValidationError, match=r"'03/04/2025' in row 2.*--day-first"):
        loaded(CLEAN, unclear)
    assert not Store.objects.exists()
    loaded(unclear, first="month")
    loaded(unclear + "a,view,13/04/2025\n", slug="told")
    assert rows("events", "timestamp") == ["2025-03-04T00:00:00Z"]
    assert rows("events", "timestamp", slug="told")[0] == "2025-04-03T00:00:00Z"


def test_a_column_that_cannot_tell_its_decimal_mark_stops_the_import(db):
    unclear = "product_id;name;price;cost\na;A;1.249;2.50\nb;B;15;1.249\n"
    with pytest.raises(ValidationError, match=r"'price'.*'1\.249' in row 2.*--decimal"):
        loaded(unclear)
    loaded(unclear, decimal=",")
    assert rows("products", "price", "cost") == [("1249.00", "2.50"), ("15.00", "1.2490")]


def test_bad_rows_are_reported_by_number_and_the_rest_is_stored(db):
    report = loaded(
        "product_id,name,price,stock,image_url\n"
        'a,"Two\nlines",n/a,,javascript:alert(1)\n\n'
        "..,Dots,,,\nb|c,Bar,,,\nd,,,,\ne,Cheap,-1,,\nf,Slipped,3,50,,\ng,Old,,,\ng,New,,,\n"
    )
    assert rows("products", "name", "price", "image_url") == [
        ("Two\nlines", "", ""),
        ("New", "", ""),
    ]
    assert sorted(skipped(report)) == [4, 5, 6, 7, 8, 9]
    assert "more cells than the header" in skipped(report)[8]
    assert report.notes == ["image_url is not a web address, and was left blank: row 2."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("colour,size\nred,4\n", "no known format: 'colour', 'size'"),
        ('product_id,name\na,"12 inch\nb,Other\n', "line 2 has a stray or unclosed quotation"),
        ("product_id,name,Name\na,b,c\n", "2 columns are called 'name'"),
        ("product_id,event\na,wish\n", "No row could be stored: event is not view"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (workbook([["a"]])[:-40], "damaged"),
        (zipped(CLEAN, CLEAN), "holds 2 files"),
        (b"\x89PNG\r\n\x1a\n\x00\x81\x8d\xd8\xd8", "not a table"),
        ("product_id,name\na," + "x" * limits.LONGEST_ROW, "more than 1,048,576 characters"),
        ("product_id,name" + ",c" * limits.MAX_COLUMNS, "more than 1,000 columns"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_used_is_refused_and_nothing_is_stored(db, content, cause):
    with pytest.raises(ValidationError, match=f"file.csv: .*{cause}"):
        loaded(CLEAN, content)
    assert not Store.objects.exists()


def test_files_past_the_size_limit_are_refused_also_when_packed(db, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", limits.MEGABYTE)
    large = CLEAN.encode() + b"\n" * limits.MEGABYTE
    for content in large, gzip.compress(large), zipped(large):
        with pytest.raises(ValidationError, match="larger than 1 MB"):
            loaded(content)


def test_a_stray_cell_in_a_workbooks_far_corner_is_refused(db):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD2000"] = "product_id", "stray"
    book.save(saved := io.BytesIO())
    with pytest.raises(ValidationError, match="spans more than"):
        loaded(saved.getvalue())


def test_a_name_that_looks_like_a_formula_is_exported_as_text_and_read_back(db):
    loaded("product_id,name,stock\n-a,=1+1,-2\nb,''@home,\n")
    assert exported("products").splitlines()[1:] == [
        "'-a,'=1+1,,,,,-2,true,",
        "b,''@home,,,,,,true,",
    ]
    names = Store.named("shop").product_set.order_by("pk").values_list("name", flat=True)
    assert list(names) == ["=1+1", "'@home"]


def test_request_files_go_through_the_same_reader(tmp_path):
    path = tmp_path / "requests.csv"
    path.write_bytes(
        "Asked today\n\nRequest ID;CustomerID;Basket\n1;Zoé;'-a|b\n;;\n".encode("cp1252")
    )
    assert read_records(path, ("request_id",)) == [
        {"request_id": "1", "customer_id": "Zoé", "basket": "-a|b"}
    ]
    with pytest.raises(ValidationError, match=r"requests\.csv: There is no column product_id"):
        read_records(path, ("product_id",))
    with pytest.raises(ValidationError, match="No such file"):
        read_records(tmp_path / "absent.csv", ("request_id",))
