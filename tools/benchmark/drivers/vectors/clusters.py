"""Synthetic vectors that are about as hard to search as real descriptors.

Clusters are uneven in size and width, and overlap. Each spreads mostly along a few directions of
its own, and the variance of the whole falls from one direction to the next, as in real data.
"""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import numpy as np
from numpy.typing import NDArray

from harness.corpus import SEED

CLUSTERS = 2000
OWN_DIRECTIONS = 16
# Against the spread of the clusters' centres.
WIDTH = 1.1
NOISE = 0.4


def clustered_vectors(count: int, dim: int) -> NDArray[np.float32]:
    chance = np.random.default_rng(SEED)
    spectrum = np.arange(1, dim + 1) ** -0.5
    # So that no coordinate matters more than another.
    rotation = np.linalg.qr(chance.standard_normal((dim, dim))).Q
    weights = chance.lognormal(sigma=1, size=CLUSTERS)
    clusters = []
    for size in chance.multinomial(count, weights / weights.sum()):
        centre = chance.standard_normal(dim)
        directions = chance.standard_normal((OWN_DIRECTIONS, dim)) / OWN_DIRECTIONS**0.5
        offsets = chance.standard_normal((size, OWN_DIRECTIONS)) @ directions
        offsets += NOISE * chance.standard_normal((size, dim))
        points = centre + WIDTH * chance.uniform(0.7, 1.3) * offsets
        clusters.append(((points * spectrum) @ rotation).astype(np.float32))
    return np.concatenate(clusters)[chance.permutation(count)]
