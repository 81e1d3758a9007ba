"""Writing an index with the `varve` command, under a daemon that compacts and reorders nothing
until it is asked."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.bench import Bench
from harness.engines.varve import daemon_options, output_of
from harness.engines.varved import serving, wait_until_quiet
from harness.failure import expect
from harness.files import write_lines


@dataclass(frozen=True)
class Reordering:
    took_ns: int
    # Of the field's index section.
    bytes_before: int
    bytes_after: int
    # Of the tables that map the new order to rows.
    order_bytes: int

    @property
    def saving(self) -> float:
        return 1 - self.bytes_after / self.bytes_before

    @property
    def net_saving(self) -> float:
        return self.saving - self.order_bytes / self.bytes_before


@dataclass(frozen=True)
class Writer:
    command: Path
    index: Path

    def run(self, verb: str, *arguments: str | Path) -> str:
        return output_of(self.command, verb, self.index, *arguments, "--json")

    def load(self, fields: Mapping[str, object], documents: Path) -> None:
        """Creates the index, with the key `id` beside these fields, and makes one segment."""
        schema = {"key": "id", "fields": {"id": {"type": "keyword"}, **fields}}
        schema_file = write_lines(self.index.parent.with_suffix(".json"), [json.dumps(schema)])
        self.run("create", "--schema", schema_file)
        self.run("upsert", documents)
        self.run("merge")

    def only_segment(self) -> dict[str, Any]:
        segments = json.loads(self.run("status"))["segments"]
        expect("Varve's segments", len(segments), 1)
        return dict(segments[0])

    def expect_rows(self, rows: int, dead_rows: int) -> None:
        segment = self.only_segment()
        found = (segment["physical_rows"], segment["deleted_rows"])
        expect("Varve's rows, and the dead among them", found, (rows, dead_rows))

    def reorder(self, field: str) -> Reordering:
        before = self.only_segment()["order"][field]
        expect(f"Whether {field} had been reordered unasked", before["reordered"], False)
        start_ns = time.monotonic_ns()
        self.run("reorder", field)
        took_ns = time.monotonic_ns() - start_ns
        after = self.only_segment()["order"][field]
        expect(f"Whether the order of {field} has converged", after["converged"], True)
        return Reordering(took_ns, before["bytes"], after["bytes"], after["order_bytes"])


@contextmanager
def writing(bench: Bench, index: Path) -> Iterator[Writer]:
    """Afterwards the index's files are at rest."""
    assert bench.varve
    options = [*daemon_options(bench.varve.io_backend), "--reorder-budget", "0"]
    with serving(bench.folders.build / "varved", index.parent, options) as pid:
        writer = Writer(bench.folders.build / "varve", index)
        yield writer
        wait_until_quiet(pid, lambda: writer.run("status"))
