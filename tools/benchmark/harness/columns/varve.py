"""Varve's driver for columns, with a daemon while an index is open."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.columns.driver import ColumnDriver
from harness.columns.table import COLUMNS, Column
from harness.engines.varve import Varve, daemon_options
from harness.engines.varved import serving
from harness.failure import BenchError
from harness.machine import written_bytes
from harness.report import NS_PER_MS

POLL_SECONDS = 0.01
# Longer than the daemon waits before it looks again for files to retire.
QUIET_NS = 150 * NS_PER_MS


def schema(index: Path, max_overlays: int) -> str:
    """Whole for a new index; for one that exists, only what may be restated."""
    columns = {each.name: {"type": each.type, "max_overlays": max_overlays} for each in COLUMNS}
    if index.exists():
        return json.dumps({"fields": columns})
    fields = {"id": {"type": "keyword"}, "body": {"type": "text"}, **columns}
    return json.dumps({"key": "id", "fields": fields})


class VarveColumns(ColumnDriver):
    daemon_pid: int

    def __init__(self, varve: Varve) -> None:
        super().__init__(varve.name, [varve.folders.program("bench-columns")])
        self.daemon_program = varve.folders.build / "varved"
        self.daemon_options = daemon_options(varve.io_backend)

    @contextmanager
    def opened(self, index: Path, max_overlays: int) -> Iterator[None]:
        with serving(self.daemon_program, index.parent, self.daemon_options) as self.daemon_pid:
            self.ask("open", index, schema(index, max_overlays))
            yield
            self.ask("close")

    def daemon_status(self) -> dict[str, Any]:
        status = dict(json.loads(self.ask("daemon-status")))
        if error := status.get("maintenance_error"):
            raise BenchError(f"varved's maintenance failed: {error}")
        return status

    def settle(self, refresh: bool = True) -> int:
        """The daemon shows no job between two steps, so it must also have been quiet a while."""
        start_ns = busy_ns = time.monotonic_ns()
        written = self.written_bytes()
        while True:
            if refresh:
                self.ask("refresh")
            now_ns = time.monotonic_ns()
            if self.daemon_status()["running_jobs"] > 0 or self.written_bytes() != written:
                busy_ns = now_ns
                written = self.written_bytes()
            elif now_ns - busy_ns >= QUIET_NS:
                return busy_ns - start_ns
            time.sleep(POLL_SECONDS)

    def written_bytes(self) -> int:
        return written_bytes(self.daemon_pid)

    def overlays(self, column: Column) -> int:
        segment = json.loads(self.ask("snapshot-status"))["segments"][0]
        return int(segment["overlays"].get(column.name, 0))
