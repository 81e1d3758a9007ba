"""The sets of sparse vectors. Each is a folder, made once and kept in the cache.

documents.jsonl   {"id":"0","terms":{"17":0.4,...}}, in random order; the key is the row
queries.jsonl     a vector a line
offsets.u32, dimensions.u16, thousandths.u16
                  the same documents as a compressed sparse matrix, little-endian
truth100.i32      the 100 best rows of each query, best first, by brute force over floats
truth100.f32      their scores
shape.json        the rows of a table that describes the vectors

drivers/vectors/make_sparse_set.py says how they are made.
"""

from dataclasses import dataclass
from pathlib import Path

from harness.engines.engine import Folders
from harness.vectors.cache import made_by

DIMENSIONS = 30_000
# Weights have three decimals, so that JSON and the matrix hold the same numbers.
WEIGHT_STEPS = 1000
MOST_WEIGHT = 3.5
DOCUMENTS_FILE = "documents.jsonl"
QUERIES_FILE = "queries.jsonl"
OFFSETS_FILE = "offsets.u32"
DIMENSIONS_FILE = "dimensions.u16"
WEIGHTS_FILE = "thousandths.u16"
SHAPE_FILE = "shape.json"


@dataclass(frozen=True)
class SparseSet:
    name: str
    rows: int


MILLION = SparseSet("sparse", 1_000_000)
SMALL = SparseSet("sparse-small", 50_000)
SETS = {each.name: each for each in (MILLION, SMALL)}


def chosen_set(quick: bool) -> SparseSet:
    return SMALL if quick else MILLION


def sparse_folder(folders: Folders, vectors: SparseSet) -> Path:
    return made_by(folders, "make_sparse_set.py", vectors.name)
