import sqlite3
from contextlib import closing
from functools import reduce

import pytest

from tests.nodes import Node
from tests.production.sample_database import FOLDER

COLUMNS = """SELECT t.name, group_concat('t."' || c.name || '"')
    FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name <> 'sqlite_sequence' GROUP BY t.name"""
RENAMED = {
    "serving_shown": "serving_impression",
    '"shown_id"': '"impression_id"',
    "campaigns_tallymark": "campaigns_statscursor",
    "campaigns_tally": "campaigns_dailystats",
    "campaigns_adverttally": "campaigns_advertstats",
    '"showings"': '"impressions"',
    '"tallied_at"': '"counted_at"',
    '"allotment"': '"allocation"',
    '"most_exposures"': '"max_exposures"',
}
ERASED = """from storefront.catalogue.models import Store
from storefront.customers.privacy import erased_among
print(sorted(erased_among(Store.named("shop"), ["c4", "c5", "C5@example.com"])))"""


def in_todays_names(query):
    return reduce(lambda text, names: text.replace(*names), RENAMED.items(), query)


@pytest.mark.parametrize("dump", sorted(FOLDER.glob("*.sql")), ids=lambda dump: dump.stem)
def test_a_database_of_an_earlier_version_opens_with_every_value_and_recommends(dump, tmp_path):
    node = Node(tmp_path)
    with closing(sqlite3.connect(tmp_path / "ira.sqlite3")) as database:
        database.executescript(dump.read_text("utf-8"))
        tables = dict(database.execute(COLUMNS))
        del tables["django_content_type"]  # Django renames a renamed model's row
        tables["customers_erasure"] = "id, store_id"  # its digests get a key: see below
        queries = [f"SELECT {names} FROM {table} t" for table, names in tables.items()]
        before = {query: set(database.execute(query)) for query in queries}
        assert sum(map(len, before.values())) > 300

        node.ira("migrate")

        for query, rows in before.items():
            assert rows <= set(database.execute(in_todays_names(query))), query
    assert node.python(ERASED) == "['C5@example.com', 'c5']"
    node.ira("rebuild", "shop", "--engine", "best-sellers")
    assert len(node.ira("recommend", "shop", "--customer", "c1", "--top", 3).splitlines()) == 4
