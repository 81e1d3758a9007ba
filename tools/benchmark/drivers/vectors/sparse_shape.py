"""The figures by which learned sparse vectors are usually described."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code="import-not-found, import-untyped"

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from harness.sparse.sets import DIMENSIONS

SAMPLE = 1000
NEAR_DUPLICATE_COSINE = 0.9


def deciles(values: NDArray[Any], decimals: int) -> str:
    low, middle, high = np.percentile(values, [10, 50, 90])
    return f"{middle:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def heaviest_share(vectors: csr_array, count: int) -> str:
    ordered = np.sort(vectors.toarray(), axis=1)
    return f"{ordered[:, -count:].sum() / ordered.sum():.0%}"


def vector_rows(name: str, vectors: csr_array, heaviest: int) -> list[list[str]]:
    sizes = np.diff(vectors.indptr)
    sample = vectors[:SAMPLE]
    return [
        [f"Dimensions a {name}: mean", f"{sizes.mean():.1f}"],
        [f"Dimensions a {name}: median (10% to 90%)", deciles(sizes, 0)],
        [f"A {name}'s weights", deciles(sample.data, 2)],
        [f"A {name}'s heaviest weight", deciles(sample.max(axis=1).toarray(), 2)],
        [
            f"Share of a {name}'s weight in its {heaviest} heaviest",
            heaviest_share(sample, heaviest),
        ],
    ]


def likeness_rows(documents: csr_array, postings: csr_array) -> list[list[str]]:
    lengths = np.sqrt(postings.power(2).sum(axis=0))
    nearest, alike = [], []
    for row in range(SAMPLE // 5):
        cosines = (documents[[row]] @ postings).toarray()[0] / (lengths * lengths[row])
        cosines[row] = 0
        nearest.append(cosines.max())
        alike.append(int((cosines >= NEAR_DUPLICATE_COSINE).sum()))
    return [
        ["Cosine of a document with its nearest", deciles(np.array(nearest), 2)],
        [
            f"Most others within cosine {NEAR_DUPLICATE_COSINE}, for {len(alike)} documents",
            str(max(alike)),
        ],
    ]


def describe(documents: csr_array, postings: csr_array, queries: csr_array) -> list[list[str]]:
    """`postings` is the transpose of `documents`."""
    shares = np.diff(postings.indptr) / documents.shape[0]
    shared = shares[queries.indices].sum() / queries.shape[0]
    return [
        ["Documents", f"{documents.shape[0]:,}"],
        *vector_rows("document", documents, 50),
        *vector_rows("query", queries, 10),
        ["Dimensions in use", f"{np.count_nonzero(shares):,} of {DIMENSIONS:,}"],
        ["Documents with the commonest dimension", f"{shares.max():.0%}"],
        [
            "Dimensions in over 10%, and 1%, of documents",
            f"{sum(shares > 0.1)}, {sum(shares > 0.01):,}",
        ],
        ["Dimensions that a query and a document share (FLOPS)", f"{shared:.2f}"],
        *likeness_rows(documents, postings),
    ]
