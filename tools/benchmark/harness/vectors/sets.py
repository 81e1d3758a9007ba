"""The sets of vectors. Each is a folder of little-endian arrays, made once and kept in the cache.

rows, queries   the vectors, in random order; no query is among the rows
truth100.i32    the 100 nearest rows of each query, best first
truth100.f32    their scores
"""

from dataclasses import dataclass

QUERIES = 1000
NEIGHBOURS = 100
TRUE_ROWS = "truth100.i32"
TRUE_SCORES = "truth100.f32"


@dataclass(frozen=True)
class VectorSet:
    name: str
    rows: int
    dim: int
    metric: str
    signs_of: "VectorSet | None" = None

    @property
    def is_binary(self) -> bool:
        return self.metric == "hamming"

    @property
    def title(self) -> str:
        unit = "bits" if self.is_binary else "floats"
        return f"{self.name}: {self.rows:,} of {self.dim} {unit}, {self.metric}"


GCIDE = VectorSet("gcide", 100_000, 384, "cosine")
CLUSTERS = VectorSet("clusters", 1_000_000, 128, "l2")
GCIDE_BITS = VectorSet("gcide-bits", GCIDE.rows, 384, "hamming", GCIDE)
CLUSTER_BITS = VectorSet("clusters-bits", CLUSTERS.rows, 256, "hamming", CLUSTERS)
SETS = {each.name: each for each in (GCIDE, CLUSTERS, GCIDE_BITS, CLUSTER_BITS)}


def chosen_sets(quick: bool) -> list[VectorSet]:
    return [GCIDE, GCIDE_BITS] if quick else list(SETS.values())
