"""The engines that have columns, and their indexes of a table: loaded once, and then copied."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.bench import Bench
from harness.columns import model
from harness.columns.arms import MAX_OVERLAYS
from harness.columns.driver import ColumnDriver
from harness.columns.lucene import LuceneColumns
from harness.columns.table import COLUMNS, Table
from harness.columns.varve import VarveColumns
from harness.engines.engine import Engine
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.report import progress


def column_engines(bench: Bench) -> list[Engine]:
    return [engine for engine in bench.engines if isinstance(engine, Varve | Lucene)]


def start_driver(engine: Engine) -> ColumnDriver:
    if isinstance(engine, Varve):
        return VarveColumns(engine)
    assert isinstance(engine, Lucene)
    return LuceneColumns(engine)


def loaded_index(bench: Bench, driver: ColumnDriver, table: Table) -> Path:
    name = f"{driver.name}'s index of {table.rows:,} rows"
    if name not in bench.merged:
        progress(f"building {name}")
        index = bench.new_index_path()
        with driver.opened(index, MAX_OVERLAYS):
            driver.load(table)
            driver.settle()
            for column in COLUMNS:
                driver.timed_stats(column, False, model.stats_before(table, column, sampled=False))
        bench.merged[name] = index
    return bench.merged[name]


@contextmanager
def opened_copy(
    bench: Bench, driver: ColumnDriver, table: Table, max_overlays: int
) -> Iterator[None]:
    """The whole table in one segment, with no overlays and no work under way."""
    original = loaded_index(bench, driver, table)
    with bench.scratch_index(original, linked=True) as index, driver.opened(index, max_overlays):
        driver.settle()
        yield
