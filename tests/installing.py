"""`python -m tests.installing`: installs the project as a user would, far from this checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.nodes import ROOT, Node

UV = Path(sys.executable).with_name("uv")
FILES = {
    "products.csv": "product_id,name\ntea,Green tea\npot,Teapot\ncup,Cup\n",
    "events.csv": "customer_id,product_id,event\n"
    "ann,tea,purchase\nann,pot,purchase\nbo,tea,purchase\nbo,pot,purchase\ncy,tea,purchase\n",
}


def uv(*words):
    subprocess.run([UV, "--quiet", *words], check=True)


def installed(folder, requirement):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "-c", ROOT / "constraints.txt", requirement)
    node = Node(f"{folder}-home", program=[folder / "bin" / "ira"])
    del node.environment["PYTHONPATH"]
    return node


def check_assets(node):
    found = "from django.conf import settings; print(settings.ASSETS)"
    node.ira("migrate")
    assets = Path(node.python(found))
    assert ROOT not in assets.parents
    for folder in ("templates", "static", "fixtures"):
        assert any((assets / folder).iterdir()), folder


def check_shop(node):
    for name, text in FILES.items():
        Path(name).write_text(text)
    node.ira("load", "teas", *FILES)
    node.ira("rebuild", "teas", "--engine", "best-sellers")
    key = node.ira("apikey", "teas").strip()
    page = node.serve("--workers", 1).get("/teas/products/tea/").body.decode()
    assert "Green tea" in page
    for address in re.findall(r'href="(/static/[^"]+\.css)"', page) or ["no stylesheet"]:
        assert node.get(address).headers["Content-Type"].startswith("text/css"), address
    path = "/api/v1/stores/teas/recommendations?customer=cy"
    answer = json.loads(node.get(path, Authorization=f"Bearer {key}").body)
    assert answer["items"][0]["product_id"] == "pot", answer


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.chdir(folder)
        uv("build", "--out-dir", folder, ROOT)
        with installed(folder / "wheel", *folder.glob("*.whl")) as node:
            check_assets(node)
            check_shop(node)
        check_assets(installed(folder / "git", f"git+{ROOT.as_uri()}"))
    print("The wheel serves a page, its stylesheets and a recommendation. A git URL installs.")
