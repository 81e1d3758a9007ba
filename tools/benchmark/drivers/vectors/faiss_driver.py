"""faiss_driver.py FOLDER NAME: answers the commands that harness/vectors/faiss.py describes."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from harness.query import TOP_HITS
from harness.vectors.sets import SETS
from truth import new_index, read_vectors, write_truth

# An approximate coarse quantizer must still put nearly every row in its nearest list.
CAREFUL_ASSIGNMENT = "quantizer_k_factor_rf=16"


@contextmanager
def every_core() -> Iterator[None]:
    """For work that is not timed."""
    faiss.omp_set_num_threads(len(os.sched_getaffinity(0)))
    yield
    faiss.omp_set_num_threads(1)


def search_singly(index: Any, queries: NDArray[Any], hits: NDArray[np.int64]) -> int:
    """Beneath the NumPy wrapper and with every argument ready, a call costs about a microsecond."""
    is_binary = isinstance(index, faiss.IndexBinary)
    distances = np.empty(TOP_HITS, np.int32 if is_binary else np.float32)
    distances_pointer = faiss.swig_ptr(distances)
    pointers = list(zip(map(faiss.swig_ptr, queries), map(faiss.swig_ptr, hits), strict=True))
    search = index.search_c
    start_ns = time.monotonic_ns()
    for query, found in pointers:
        search(1, query, TOP_HITS, distances_pointer, found)
    return time.monotonic_ns() - start_ns


def search_together(index: Any, queries: NDArray[Any], hits: NDArray[np.int64]) -> int:
    start_ns = time.monotonic_ns()
    hits[:] = index.search(queries, TOP_HITS)[1]
    return time.monotonic_ns() - start_ns


class Commands:
    def __init__(self, folder: Path, name: str) -> None:
        self.vectors = SETS[name]
        self.folder = folder / name
        self.queries = read_vectors(self.folder / "queries", self.vectors)
        self.indexes: dict[str, Any] = {}
        self.centroids: dict[int, NDArray[np.float32]] = {}

    def version(self) -> list[object]:
        return [faiss.__version__]

    def build(self, factory: str) -> list[object]:
        rows = read_vectors(self.folder / "rows", self.vectors)
        index = new_index(self.vectors, factory)
        start_ns = time.monotonic_ns()
        index.train(rows)
        index.add(rows)
        self.indexes[factory] = index
        return [time.monotonic_ns() - start_ns]

    def share_centroids(self, ivf: Any, rows: NDArray[np.float32]) -> None:
        """Finding them is most of a build, and several indexes have equally many."""
        if ivf.nlist not in self.centroids:
            plain = new_index(self.vectors, f"IVF{ivf.nlist},Flat")
            plain.train(rows)
            self.centroids[ivf.nlist] = plain.quantizer.reconstruct_n(0, ivf.nlist)
        ivf.quantizer.train(self.centroids[ivf.nlist])
        ivf.quantizer.add(self.centroids[ivf.nlist])

    def save(self, factory: str, path: str) -> list[object]:
        rows = read_vectors(self.folder / "rows", self.vectors)
        index = new_index(self.vectors, factory)
        with every_core():
            if factory.startswith("IVF"):
                self.share_centroids(faiss.extract_index_ivf(index), rows)
            if "(" in factory:
                self.tune(index, CAREFUL_ASSIGNMENT)
            index.train(rows)
            index.add(rows)
        write = faiss.write_index_binary if self.vectors.is_binary else faiss.write_index
        write(index, f"{path}.partial")
        os.replace(f"{path}.partial", path)
        return []

    def read(self, factory: str, path: str) -> list[object]:
        read = faiss.read_index_binary if self.vectors.is_binary else faiss.read_index
        self.indexes[factory] = read(path)
        return []

    def tune(self, index: Any, settings: str) -> None:
        for setting in filter(None, settings.split(",")):
            name, value = setting.split("=")
            if self.vectors.is_binary:
                setattr(index, name, int(value))
            else:
                faiss.ParameterSpace().set_index_parameter(index, name, int(value))

    def search(self, factory: str, settings: str, count: str, way: str) -> list[object]:
        index = self.indexes[factory]
        self.tune(index, settings)
        queries = self.queries[: int(count)]
        hits = np.empty((len(queries), TOP_HITS), np.int64)
        search = search_together if way == "batch" else search_singly
        took_ns = search(index, queries, hits)
        return [took_ns, *(" ".join(str(row) for row in page if row >= 0) for page in hits)]

    def truth(self, rows: str, destination: str) -> list[object]:
        with every_core():
            write_truth(self.vectors, self.folder, np.loadtxt(rows, np.int64), Path(destination))
        return []


def main() -> None:
    faiss.omp_set_num_threads(1)
    commands = Commands(Path(sys.argv[1]), sys.argv[2])
    for line in sys.stdin:
        name, *arguments = line.rstrip("\n").split("\t")
        print(*getattr(commands, name)(*arguments), sep="\t", flush=True)


if __name__ == "__main__":
    main()
