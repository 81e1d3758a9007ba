"""Sparse vectors as JSON. Formatting a hundred million weights one by one would take minutes."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from harness.sparse.sets import DIMENSIONS, WEIGHT_STEPS

# Padded with zero bytes to one width, so that a look-up in these spells a whole matrix.
NAMES = np.array([f'"{dimension}":' for dimension in range(DIMENSIONS)], "S8")
WEIGHTS = np.array([f"{step / WEIGHT_STEPS}," for step in range(10 * WEIGHT_STEPS)], "S8")
MEMBER_BYTES = NAMES.itemsize + WEIGHTS.itemsize


def as_json(vectors: csr_array) -> Iterator[str]:
    members = np.stack([NAMES[vectors.indices], WEIGHTS[vectors.data]], axis=1).tobytes()
    for start, end in pairwise(vectors.indptr.tolist()):
        text = members[start * MEMBER_BYTES : end * MEMBER_BYTES].translate(None, b"\0")
        yield "{" + text.decode().removesuffix(",") + "}"
