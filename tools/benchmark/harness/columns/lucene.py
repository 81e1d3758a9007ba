"""Lucene's driver for columns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.columns.driver import ColumnDriver
from harness.columns.table import Column
from harness.engines.lucene import Lucene
from harness.machine import written_bytes


class LuceneColumns(ColumnDriver):
    def __init__(self, lucene: Lucene) -> None:
        super().__init__(lucene.name, [*lucene.java, "ColumnDriver"])

    @contextmanager
    def opened(self, index: Path, max_overlays: int) -> Iterator[None]:
        self.ask("open", index, max_overlays)
        yield
        self.ask("close")

    def settle(self, refresh: bool = True) -> int:
        start_ns = time.monotonic_ns()
        self.ask("settle")
        took_ns = time.monotonic_ns() - start_ns
        if refresh:
            self.ask("refresh")
        return took_ns

    def written_bytes(self) -> int:
        return written_bytes(self.process.pid)

    def overlays(self, column: Column) -> int:
        return int(self.ask("overlays", column.name))
