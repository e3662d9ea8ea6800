import shutil
import subprocess
import sys

from tests.nodes import ROOT

SOURCES = {
    "__init__": "",
    "constants": "SIZE = 1",
    "derived": "from recommender import constants\nSIZE = constants.SIZE",
    "loops": "from recommender.derived import SIZE\nfrom recommender.kernels import kernel\n"
    "@kernel\ndef size(): return SIZE",
}
ASK = "from recommender.loops import size; print(size(), size.stats.cache_hits.total())"


def test_a_kernel_is_cached_until_a_constant_that_it_imports_changes(tmp_path):
    def size_and_cache_hits():
        options = {"cwd": tmp_path, "env": {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}}
        return subprocess.check_output([sys.executable, "-Bc", ASK], text=True, **options).strip()

    package = tmp_path / "recommender"
    package.mkdir()
    shutil.copy(ROOT / "recommender" / "kernels.py", package)
    for name, source in SOURCES.items():
        (package / f"{name}.py").write_text(source)
    assert [size_and_cache_hits(), size_and_cache_hits()] == ["1 0", "1 1"]
    (package / "constants.py").write_text("SIZE = 2")
    assert size_and_cache_hits() == "2 0"
