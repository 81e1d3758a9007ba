"""Varve's driver for columns, with a daemon while an index is open."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.columns.driver import ColumnDriver
from harness.columns.table import COLUMNS, Column
from harness.engines.varve import Varve, daemon_options
from harness.engines.varved import serving, wait_until_quiet
from harness.machine import written_bytes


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

    def settle(self, refresh: bool = True) -> int:
        def ask_status() -> str:
            if refresh:
                self.ask("refresh")
            return self.ask("daemon-status")

        return wait_until_quiet(self.daemon_pid, ask_status)

    def written_bytes(self) -> int:
        return written_bytes(self.daemon_pid)

    def overlays(self, column: Column) -> int:
        segment = json.loads(self.ask("snapshot-status"))["segments"][0]
        return int(segment["overlays"].get(column.name, 0))
