"""A set's files as arrays, and the true neighbours of its queries."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from harness.vectors.sets import NEIGHBOURS, TRUE_ROWS, TRUE_SCORES, VectorSet


def read_vectors(path: Path, vectors: VectorSet) -> NDArray[Any]:
    if vectors.is_binary:
        return np.fromfile(path, np.uint8).reshape(-1, vectors.dim // 8)
    return np.fromfile(path, "<f4").reshape(-1, vectors.dim)


def new_index(vectors: VectorSet, factory: str) -> Any:
    if vectors.is_binary:
        return faiss.index_binary_factory(vectors.dim, factory)
    # The embeddings have length 1, so their inner product is their cosine.
    metric = faiss.METRIC_L2 if vectors.metric == "l2" else faiss.METRIC_INNER_PRODUCT
    return faiss.index_factory(vectors.dim, factory, metric)


def as_scores(vectors: VectorSet, distances: NDArray[Any]) -> NDArray[Any]:
    """As Varve gives them."""
    if vectors.is_binary:
        return -distances
    return -np.sqrt(distances) if vectors.metric == "l2" else distances


def write_truth(vectors: VectorSet, source: Path, rows: NDArray[Any], destination: Path) -> None:
    """The neighbours among `rows` of the set that lies in `source`."""
    exact = new_index(vectors, "BFlat" if vectors.is_binary else "Flat")
    exact.add(read_vectors(source / "rows", vectors)[rows])
    distances, nearest = exact.search(read_vectors(source / "queries", vectors), NEIGHBOURS)
    rows[nearest].astype("<i4").tofile(destination / TRUE_ROWS)
    as_scores(vectors, distances).astype("<f4").tofile(destination / TRUE_SCORES)
