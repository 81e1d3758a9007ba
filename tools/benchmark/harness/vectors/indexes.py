"""Varve's indexes of a set: each built once in a run, and then read or copied."""

import random
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.bench import Bench
from harness.corpus import DELETED_SHARE, SEED
from harness.files import copy_index, write_lines
from harness.report import progress
from harness.vectors.sets import VectorSet
from harness.vectors.varve import Field, VarveVectors


def row_list(bench: Bench, rows: Iterable[int]) -> Path:
    """Alone in its folder, where the truth about these rows may join it."""
    return write_lines(Path(tempfile.mkdtemp(dir=bench.work)) / "rows", map(str, rows))


def deleted_rows(vectors: VectorSet) -> list[int]:
    count = round(vectors.rows * DELETED_SHARE)
    return sorted(random.Random(SEED).sample(range(vectors.rows), count))


@contextmanager
def writing(bench: Bench, vectors: VectorSet, index: Path) -> Iterator[VarveVectors]:
    assert bench.varve
    with VarveVectors(bench.varve, vectors) as driver, driver.connected(index):
        yield driver


@contextmanager
def reading(bench: Bench, vectors: VectorSet, index: Path) -> Iterator[VarveVectors]:
    """In a new process, with no daemon."""
    assert bench.varve
    with VarveVectors(bench.varve, vectors) as driver:
        driver.ask("read", index)
        yield driver


def load(driver: VarveVectors, field: Field, rows: Path, values: Path | None = None) -> None:
    """Into one segment, untrained."""
    driver.create(field)
    driver.upsert(rows, values)
    driver.merge()


def whole_index(bench: Bench, field: Field) -> Path:
    """The whole set in one segment, trained."""
    vectors = field.vectors
    name = f"Varve's index of {vectors.name} ({field.title})"
    if name not in bench.merged:
        progress(f"building {name}")
        index = bench.new_index_path()
        with writing(bench, vectors, index) as driver:
            load(driver, field, row_list(bench, range(vectors.rows)))
            if field.has_leaves:
                driver.train()
            driver.expect_rows(vectors.rows, dead_rows=0)
        bench.merged[name] = index
    return bench.merged[name]


def index_with_deletes(bench: Bench, field: Field) -> Path:
    vectors = field.vectors
    name = f"Varve's index of {vectors.name} ({field.title}), with deletes"
    if name not in bench.merged:
        index = copy_index(whole_index(bench, field), bench.new_index_path(), link_large_files=True)
        dead = deleted_rows(vectors)
        with writing(bench, vectors, index) as driver:
            driver.delete(row_list(bench, dead))
            driver.expect_rows(vectors.rows - len(dead), len(dead))
        bench.merged[name] = index
    return bench.merged[name]
