"""make_set.py FOLDER NAME: writes one of the sets of harness/vectors/sets.py into the folder."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusters import clustered_vectors
from embeddings import embedded_entries
from harness.corpus import SEED
from harness.vectors.sets import GCIDE, QUERIES, SETS, VectorSet
from truth import read_vectors, write_truth


def sign_bits(vectors: VectorSet, dense: VectorSet, source: Path) -> NDArray[np.uint8]:
    """Of the coordinates, or of random projections if more bits are wanted."""
    values = np.concatenate([read_vectors(source / name, dense) for name in ("rows", "queries")])
    if vectors.dim != dense.dim:
        chance = np.random.default_rng(SEED)
        values = values @ chance.standard_normal((dense.dim, vectors.dim), np.float32)
    return np.packbits(values > 0, axis=1)


def rows_then_queries(vectors: VectorSet, folder: Path) -> NDArray[Any]:
    if dense := vectors.signs_of:
        return sign_bits(vectors, dense, folder / dense.name)
    if vectors == GCIDE:
        return embedded_entries(vectors.rows + QUERIES)
    return clustered_vectors(vectors.rows + QUERIES, vectors.dim)


def main() -> None:
    folder = Path(sys.argv[1])
    vectors = SETS[sys.argv[2]]
    values = rows_then_queries(vectors, folder)
    partial = folder / f"{vectors.name}.partial"
    partial.mkdir(parents=True, exist_ok=True)
    values[: vectors.rows].tofile(partial / "rows")
    values[vectors.rows :].tofile(partial / "queries")
    write_truth(vectors, partial, np.arange(vectors.rows), partial)
    partial.rename(folder / vectors.name)


if __name__ == "__main__":
    main()
