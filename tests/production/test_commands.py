"""`ira` as an operator runs it: in real processes, on a new data folder."""

import gzip
import os
import re
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.nodes import Node
from tests.services import free_port

STORES = "from storefront.catalogue.models import Store; stores = Store.objects"
SLUGS = f"{STORES}; print(*stores.values_list('slug', flat=True))"


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """Three commands start together on an empty folder."""
    node = Node(tmp_path_factory.mktemp("home"))
    node.home.chmod(0o755)
    words = "createsuperuser", "--no-input", "--email", "staff@shop.example", "--username"
    commands = [node.popen(*words, name, stderr=subprocess.PIPE) for name in "abc"]
    return node, [(command.communicate()[1], command.returncode) for command in commands]


@pytest.fixture
def node(first_start, tmp_path):
    with Node(shutil.copytree(first_start[0].home, tmp_path / "home")) as node:
        yield node


def test_commands_that_start_together_all_succeed_and_keep_the_folder_private(first_start):
    node, outcomes = first_start
    assert [status for _, status in outcomes] == [0, 0, 0], outcomes
    assert len((node.home / "secret-key").read_text()) > 50
    assert not [path for path in [node.home, *node.home.rglob("*")] if path.stat().st_mode & 0o077]


def test_each_command_names_its_database(first_start):
    node, outcomes = first_start
    for errors, _ in outcomes:
        assert errors.startswith(f"Database: {node.home / 'ira.sqlite3'}")


@pytest.mark.parametrize("words", ["backup copy", "rebuild shop", "changepassword", "shell"])
def test_only_a_command_that_starts_a_site_creates_one(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    node = Node(tmp_path / "home")
    del node.environment["IRA_HOME"]
    assert f"no database at {tmp_path}/.ira/ira.sqlite3" in node.ira(*words.split(), status=1)
    assert not any(tmp_path.iterdir())


def test_help_creates_nothing(tmp_path):
    assert "usage" in Node(tmp_path / "home").ira("serve", "--help")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("left", ["closed", "crashed", "open"])
def test_a_read_only_folder_is_backed_up_whole(node, tmp_path, left):
    live = node.home
    with closing(sqlite3.connect(live / "ira.sqlite3", isolation_level=None)) as site:
        site.execute("UPDATE auth_user SET first_name = 'latest'")
        if left == "closed":
            site.close()
        elif left == "crashed":
            live = shutil.copytree(live, tmp_path / "left", ignore=shutil.ignore_patterns("*-shm"))
        subprocess.run(["chmod", "-R", "a-w", live], check=True)
        unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        Node(live, [*unprivileged, *node.program]).ira("backup", tmp_path / "backup")
        subprocess.run(["chmod", "-R", "u+w", live], check=True)
    with closing(sqlite3.connect(tmp_path / "backup")) as backup:
        assert set(backup.execute("SELECT first_name FROM auth_user")) == {("latest",)}


def test_a_command_starts_without_the_heavy_libraries(node):
    loaded = node.python("import sys; print(*sys.modules)").split()
    assert not {"celery", "networkx", "numba", "polars", "sklearn"} & set(loaded)


def test_a_busy_port_is_named(node):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is in use" in node.ira("serve", "--port", port, status=1)


def test_a_bad_setting_is_named_without_its_password(node):
    for url, cause in [
        ("mysql://ira:hunter2@127.0.0.1/ira", "DATABASE_URL must start with postgres://"),
        (f"postgres://ira:hunter2@127.0.0.1:{free_port()}/ira", "Cannot open the database"),
    ]:
        node.environment["DATABASE_URL"] = url
        errors = node.ira("worker", status=1)
        assert cause in errors and "hunter2" not in errors
    assert "Database: ira on PostgreSQL at 127.0.0.1:" in errors


def test_behind_https_the_checks_are_clean_and_static_files_are_compressed_and_kept(node):
    node.environment["SITE_URL"] = "https://shop.example"
    assert "no issues (0 silenced)" in node.ira("check", "--deploy", "--fail-level", "WARNING")
    node.serve("--web-only", "--workers", 1)
    proxied = {"Host": "shop.example", "X-Forwarded-For": "127.0.0.2", "X-Forwarded-Proto": "https"}
    assert node.get("/admin/login/", Host="shop.example").status == 301
    page = node.get("/admin/login/", **proxied)
    assert "Secure" in page.headers["Set-Cookie"] and page.headers["Strict-Transport-Security"]
    address = re.search(r'href="(/static/[^"]+\.css)"', page.body.decode())[1]
    sheet = node.get(address, **proxied, **{"Accept-Encoding": "gzip"})
    assert "immutable" in sheet.headers["Cache-Control"]
    assert b"{" in gzip.decompress(sheet.body)


def test_a_backup_restores_over_a_changed_or_damaged_database_and_nothing_is_lost(node, tmp_path):
    backup, cut = tmp_path / "backup", tmp_path / "cut"
    node.python(f"{STORES}; stores.create(slug='before')")
    node.ira("backup", backup)
    node.python(f"{STORES}; stores.create(slug='later')")
    cut.write_bytes(backup.read_bytes()[:50_000])
    assert "exists" in node.ira("backup", backup, status=1)
    assert "not a whole backup" in node.ira("restore", cut, status=1)

    node.serve("--web-only", "--workers", 1)
    assert "Stop it first" in node.ira("restore", backup, status=1)
    node.stop()
    node.ira("restore", backup)
    assert node.python(SLUGS) == "before"

    (replaced,) = node.home.glob("replaced-*")
    (node.home / "ira.sqlite3").write_bytes(b"damaged" * 1000)
    node.ira("restore", replaced)
    assert node.python(SLUGS) == "before later"
