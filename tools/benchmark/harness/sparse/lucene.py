"""Lucene's driver for sparse vectors. It has the commands of harness/sparse/searchers.py, where a
request is a bare vector and `read` replies with the rows and the segments, and these:

version             Lucene's version
build DIR FILE      nothing, once the file's documents are one segment of FeatureFields
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.bench import Bench
from harness.failure import expect
from harness.files import read_lines
from harness.process import DriverProcess
from harness.report import progress
from harness.sparse.searchers import Run
from harness.sparse.sets import DOCUMENTS_FILE, QUERIES_FILE, SparseSet, sparse_folder
from harness.sparse.truth import Precision

# A FeatureField keeps nine significant bits.
FEATURE_PRECISION = Precision(share=2**-8)


def lucene_driver(bench: Bench) -> DriverProcess:
    assert bench.lucene
    return DriverProcess(bench.lucene.name, [*bench.lucene.java, "SparseDriver"])


def cached_index(bench: Bench, vectors: SparseSet) -> Path:
    """Built by a process of its own, so that the one that searches compiles for that alone."""
    folder = sparse_folder(bench.folders, vectors)
    with lucene_driver(bench) as driver:
        index = folder / f"lucene-{driver.ask('version').split()[0]}"
        if not index.exists():
            progress(f"building Lucene's index of {vectors.name}, once")
            partial = folder / "lucene.partial"
            shutil.rmtree(partial, ignore_errors=True)
            driver.ask("build", partial, folder / DOCUMENTS_FILE)
            partial.rename(index)
    return index


@contextmanager
def warm_lucene(bench: Bench, vectors: SparseSet) -> Iterator[Run]:
    index = cached_index(bench, vectors)
    with lucene_driver(bench) as driver:
        expect("Lucene's rows and segments", driver.numbers("read", index), [vectors.rows, 1])
        run = Run(driver, read_lines(index.parent / QUERIES_FILE))
        deadline = time.monotonic() + bench.rounds(full=12, quick=4)
        while time.monotonic() < deadline:
            run.answer()
        yield run
