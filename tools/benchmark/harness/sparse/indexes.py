"""Varve's indexes of a sparse set: each built once in a run, and then read or copied."""

import random
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.bench import Bench
from harness.corpus import DELETED_SHARE, SEED
from harness.files import copy_index, write_lines
from harness.report import progress
from harness.sparse.searchers import Page, Run, expect_same_hits, reading, request
from harness.sparse.sets import DOCUMENTS_FILE, MOST_WEIGHT, SparseSet, sparse_folder
from harness.sparse.truth import Precision, Truth, Vector
from harness.sparse.writer import Reordering, writing

FIELD = "terms"
PRECISIONS = {"f32": Precision(), "u8": Precision(step=MOST_WEIGHT / 255)}
QUERIES_ASKED_UNPRUNED = 20


@dataclass(frozen=True)
class Layout:
    method: str
    weights: str
    reordered: bool = False
    with_deletes: bool = False

    @property
    def title(self) -> str:
        states = {", reordered": self.reordered, ", with deletes": self.with_deletes}
        return f"{self.method}, {self.weights}" + "".join(filter(states.get, states))

    def fields(self) -> dict[str, object]:
        """Lucene stores no copy of the vectors either."""
        field = {"type": "sparse", "method": self.method, "weights": self.weights, "stored": False}
        return {FIELD: field | {"reorder": True} if self.method == "bmp" else field}


MAXSCORE = Layout("maxscore", "f32")
MAXSCORE_U8 = Layout("maxscore", "u8")
BMP = Layout("bmp", "u8")
BMP_REORDERED = Layout("bmp", "u8", reordered=True)

# What it took to make each reordered index of this run.
reorderings: dict[Path, Reordering] = {}


def deleted_rows(vectors: SparseSet) -> frozenset[int]:
    count = round(vectors.rows * DELETED_SHARE)
    return frozenset(random.Random(SEED).sample(range(vectors.rows), count))


def copy_of(bench: Bench, vectors: SparseSet, layout: Layout) -> Path:
    source = index_of(bench, vectors, layout)
    return copy_index(source, bench.new_index_path(), link_large_files=True)


def load(bench: Bench, vectors: SparseSet, layout: Layout) -> Path:
    documents = sparse_folder(bench.folders, vectors) / DOCUMENTS_FILE
    with writing(bench, bench.new_index_path()) as writer:
        writer.load(layout.fields(), documents)
        writer.expect_rows(vectors.rows, dead_rows=0)
    return writer.index


def reorder(bench: Bench, vectors: SparseSet, layout: Layout) -> Path:
    with writing(bench, copy_of(bench, vectors, replace(layout, reordered=False))) as writer:
        reorderings[writer.index] = writer.reorder(FIELD)
    return writer.index


def delete(bench: Bench, vectors: SparseSet, layout: Layout) -> Path:
    dead = deleted_rows(vectors)
    keys = write_lines(bench.work / "deleted-sparse-keys.txt", map(str, sorted(dead)))
    with writing(bench, copy_of(bench, vectors, replace(layout, with_deletes=False))) as writer:
        writer.run("delete", "--keys", keys)
        writer.expect_rows(vectors.rows, len(dead))
    return writer.index


def index_of(bench: Bench, vectors: SparseSet, layout: Layout) -> Path:
    name = f"Varve's index of {vectors.name} ({layout.title})"
    if name not in bench.merged:
        progress(f"building {name}")
        last_step = delete if layout.with_deletes else reorder if layout.reordered else load
        bench.merged[name] = last_step(bench, vectors, layout)
    return bench.merged[name]


def near_requests(queries: Iterable[Vector], **options: object) -> list[str]:
    return [request(near=[{"field": FIELD, "vector": query, **options}]) for query in queries]


@dataclass(frozen=True)
class Checked:
    """A run that has been answered once, and rightly."""

    run: Run
    pages: list[Page]
    recall: float


def checked(
    name: str, run: Run, truth: Truth, precision: Precision, dead: Collection[int] = ()
) -> Checked:
    pages = run.answer()
    return Checked(run, pages, truth.checked_recall(name, pages, precision, dead))


@contextmanager
def searching(bench: Bench, vectors: SparseSet, layout: Layout, truth: Truth) -> Iterator[Checked]:
    name = f"Varve ({layout.title})"
    dead = deleted_rows(vectors) if layout.with_deletes else frozenset()
    with reading(bench, index_of(bench, vectors, layout)) as driver:
        run = Run(driver, near_requests(truth.queries))
        found = checked(name, run, truth, PRECISIONS[layout.weights], dead)
        unpruned = Run(driver, near_requests(truth.queries[:QUERIES_ASKED_UNPRUNED], exact=True))
        expect_same_hits(
            f"{name}, pruned and not", found.pages[:QUERIES_ASKED_UNPRUNED], unpruned.answer()
        )
        yield found
