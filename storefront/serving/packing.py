"""A pre-stored list as bytes. It is tied to one build, so it holds that snapshot's numbers."""

import numpy as np

from recommender.scores import Scores

RECORD = np.dtype(
    [
        ("products", "<i4"),
        ("values", "<f4"),
        ("reason_type", "i1"),
        ("source_item", "<i4"),
        ("ratings", "<f4"),
    ]
)
COLUMNS = RECORD.names or ()


def pack(scores: Scores) -> bytes:
    records = np.empty(len(scores), RECORD)
    for name in COLUMNS:
        records[name] = getattr(scores, name)
    return records.tobytes()


def unpack(packed: bytes) -> Scores:
    records = np.frombuffer(packed, RECORD)
    return Scores(*(records[name] for name in COLUMNS))
