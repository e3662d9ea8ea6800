import sqlite3
from contextlib import closing

import pytest

from tests.nodes import Node
from tests.production.sample_database import FOLDER

COLUMNS = """SELECT t.name, group_concat('t."' || c.name || '"')
    FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name <> 'sqlite_sequence' GROUP BY t.name"""


@pytest.mark.parametrize("dump", sorted(FOLDER.glob("*.sql")), ids=lambda dump: dump.stem)
def test_a_database_of_an_earlier_version_opens_with_every_value_and_recommends(dump, tmp_path):
    node = Node(tmp_path)
    with closing(sqlite3.connect(tmp_path / "ira.sqlite3")) as database:
        database.executescript(dump.read_text("utf-8"))
        queries = [f"SELECT {names} FROM {table} t" for table, names in database.execute(COLUMNS)]
        before = {query: set(database.execute(query)) for query in queries}
        assert sum(map(len, before.values())) > 300

        node.ira("migrate")

        for query, rows in before.items():
            assert rows <= set(database.execute(query)), query
    node.ira("rebuild", "shop", "--engine", "best-sellers")
    assert len(node.ira("recommend", "shop", "--customer", "c1", "--top", 3).splitlines()) == 4
