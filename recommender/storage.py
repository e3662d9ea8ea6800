"""Saves a dataclass of arrays as one `.npy` file and a JSON manifest, and maps it back.

Nothing is pickled, and a manifest names no code: the reader's type hints say what to build.
Fields may be arrays, CSR matrices, configs, dataclasses, JSON scalars, and lists, tuples, dicts
or optionals of those. A field that holds the `Dataset` refers to it without a copy.
"""

import json
import math
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import BaseModel

from recommender.data.dataset import Dataset

FORMAT = 2
ALIGNMENT = 64
ARRAYS, MANIFEST = FILES = "arrays.npy", "manifest.json"

Saved = TypeVar("Saved")


class UnreadableError(Exception):
    """The files are missing, damaged or of another format. They can be built again."""


def save(value: object, folder: Path) -> None:
    writer = _Writer()
    manifest = {"format": FORMAT, "value": writer.describe(value, root=True), "bytes": writer.size}
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ARRAYS).open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (writer.size,)}
        np.lib.format.write_array_header_1_0(file, header)
        for array in writer.arrays:
            array.tofile(file)
            file.write(bytes(-array.nbytes % ALIGNMENT))
    (folder / MANIFEST).write_text(json.dumps(manifest), "utf-8")


def load(kind: type[Saved], folder: Path, data: Dataset | None = None) -> Saved:
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
        if manifest["format"] != FORMAT:
            raise ValueError(f"format {manifest['format']}, where {FORMAT} is needed")
        # Copy-on-write: processes share the pages, and kernels need no read-only variant.
        block = np.asarray(np.load(folder / ARRAYS, mmap_mode="c"))
        return cast(Saved, _Reader(block, data).build(kind, manifest["value"]))
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise UnreadableError(f"{folder.name}: {error}") from error


class _Writer:
    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self.offsets: dict[int, int] = {}  # an array that two fields share is written once
        self.size = 0

    def describe(self, value: Any, root: bool = False) -> Any:
        if isinstance(value, np.ndarray):
            if id(value) not in self.offsets:
                self.offsets[id(value)] = self.size
                self.arrays.append(value)
                self.size += value.nbytes + -value.nbytes % ALIGNMENT
            return {"at": self.offsets[id(value)], "dtype": value.dtype.str, "shape": value.shape}
        if isinstance(value, sp.csr_array):
            return self.describe([value.data, value.indices, value.indptr, value.shape])
        if isinstance(value, Dataset) and not root:
            return "data"
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if is_dataclass(value):
            return {
                field.name: self.describe(getattr(value, field.name)) for field in fields(value)
            }
        if isinstance(value, dict):
            return {key: self.describe(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.describe(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value


class _Reader:
    def __init__(self, block: NDArray[np.uint8], data: Dataset | None) -> None:
        self.block, self.data = block, data

    def array(self, entry: dict[str, Any]) -> NDArray[Any]:
        """Made from a memoryview, since SciPy copies an array that is a small part of another."""
        size = math.prod(entry["shape"])
        flat = np.frombuffer(self.block.data, np.dtype(entry["dtype"]), size, entry["at"])
        return flat.reshape(entry["shape"])

    def build(self, hint: Any, entry: Any) -> Any:
        kind, arguments = get_origin(hint) or hint, get_args(hint)
        if entry is None:
            return None
        if kind in (Union, UnionType):
            (present,) = set(arguments) - {NoneType}
            return self.build(present, entry)
        if kind is np.ndarray:
            return self.array(entry)
        if kind is sp.csr_array:
            return sp.csr_array(tuple(map(self.array, entry[:3])), shape=tuple(entry[3]))
        if kind is Dataset and entry == "data":
            return self.data
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind.model_validate(entry)
        if isinstance(kind, type) and is_dataclass(kind):
            hints = get_type_hints(kind)
            return kind(**{name: self.build(hints[name], item) for name, item in entry.items()})
        if kind is dict:
            return {key: self.build(arguments[1], item) for key, item in entry.items()}
        if kind in (list, tuple):
            return kind(self.build(arguments[0], item) for item in entry)
        return entry
