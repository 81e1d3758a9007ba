"""The indexes and settings that are swept: those that a wider search found to be competitive.

Also tried for FAISS, and no faster at the compared recall: other numbers of lists and of
subquantizers, PQ of residuals (x4fsr), SQ4fs, RaBitQfs, blocks of 64, each `implem` of fast-scan,
and an HNSW coarse quantizer. IVF-Flat and IVF-SQ8 are far behind, and are kept as landmarks.
"""

from dataclasses import dataclass

from harness.vectors.sets import CLUSTER_BITS, CLUSTERS, GCIDE, GCIDE_BITS, VectorSet
from harness.vectors.varve import Field

FAISS_IVF = "FAISS IVF"
FAISS_HNSW = "FAISS HNSW"
FAST_SCAN = "FAISS IVF-PQ fast-scan"


@dataclass(frozen=True)
class FaissIndex:
    family: str
    factory: str
    # Each is swept by itself.
    settings: tuple[str, ...] = ("",)

    @property
    def group(self) -> str:
        return FAISS_HNSW if self.family == FAISS_HNSW else FAISS_IVF

    @property
    def knob(self) -> str:
        return "efSearch" if self.family == FAISS_HNSW else "nprobe"


def refining(*factors: int, more: str = "") -> tuple[str, ...]:
    return tuple(f"k_factor_rf={factor}{more}" for factor in factors)


FAISS_INDEXES = {
    GCIDE: [
        FaissIndex(FAST_SCAN, "IVF512,PQ192x4fs,RFlat", refining(3, 5)),
        FaissIndex(FAST_SCAN, "IVF512,PQ128x4fs,RFlat", refining(7)),
        FaissIndex(FAST_SCAN, "IVF1024,PQ96x4fs,RFlat", refining(10)),
        FaissIndex("FAISS IVF-SQ8", "IVF1024,SQ8"),
        FaissIndex("FAISS IVF-Flat", "IVF1024,Flat"),
        FaissIndex(FAISS_HNSW, "HNSW32"),
    ],
    CLUSTERS: [
        FaissIndex(FAST_SCAN, "IVF4096,PQ64x4fs,RFlat", refining(6)),
        FaissIndex(
            FAST_SCAN,
            "IVF4096(PQ64x4fs,RFlat),PQ64x4fs,RFlat",
            refining(6, 9, more=",quantizer_k_factor_rf=2"),
        ),
        FaissIndex("FAISS IVF-SQ8", "IVF4096,SQ8"),
        FaissIndex("FAISS IVF-Flat", "IVF4096,Flat"),
        FaissIndex(FAISS_HNSW, "HNSW32"),
    ],
    GCIDE_BITS: [FaissIndex("FAISS binary IVF", f"BIVF{lists}") for lists in (1024, 2048)],
    CLUSTER_BITS: [FaissIndex("FAISS binary IVF", f"BIVF{lists}") for lists in (2048, 4096)],
}

# Each with the values of `rerank` at which its probes are swept; zero leaves it to Varve.
VARVE_INDEXES: dict[VectorSet, dict[Field, tuple[int, ...]]] = {
    GCIDE: {
        Field(GCIDE, "ivf_tq"): (0,),
        Field(GCIDE, "scann"): (0, 40),
        Field(GCIDE, "tq"): (),
    },
    CLUSTERS: {
        Field(CLUSTERS, "ivf_tq"): (0,),
        Field(CLUSTERS, "scann"): (0, 40),
        Field(CLUSTERS, "scann", 6000): (40,),
        Field(CLUSTERS, "tq"): (),
    },
    GCIDE_BITS: {Field(GCIDE_BITS, "ivf"): (0,), Field(GCIDE_BITS, "scann"): (0,)},
    CLUSTER_BITS: {Field(CLUSTER_BITS, "ivf"): (0,), Field(CLUSTER_BITS, "scann"): (0,)},
}
