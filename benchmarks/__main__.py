"""Times each feature beside its peer or baseline. Run it on an otherwise idle machine."""

import argparse
import importlib
import os
import platform
from pathlib import Path

PARTS = "engines", "imports", "demo", "real", "scale", "changing", "databases"

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {PARTS}; default: all")
parser.add_argument("--data", type=Path, help="the folder of real stores; see docs/speed.md")
parser.add_argument("--events", type=int, default=10_000_000, help="in the generated store")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"unknown part: {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print("| Work | Ours | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |")
for part in options.parts or PARTS:
    if part == "engines":
        importlib.import_module("benchmarks.engines").run(options.data)
    elif part in ("changing", "databases"):
        importlib.import_module(f"benchmarks.{part}").run(options)
    else:
        getattr(importlib.import_module("benchmarks.stores"), part)(options)
