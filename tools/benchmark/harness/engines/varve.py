"""Varve: a driver over the two public libraries, and a daemon while an index is open."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.driver import Driver, Shape
from harness.engines.engine import Engine, Folders
from harness.engines.varved import serving
from harness.failure import BenchError


def daemon_options(io_backend: str) -> list[str]:
    """Dead rows must stay until a measure asks for them to go."""
    return ["--compaction-threshold", "0", "--io-backend", io_backend]


class VarveDriver(Driver):
    daemon_pid: int

    def __init__(self, folders: Folders, io_backend: str) -> None:
        super().__init__(Varve.name, [folders.program("bench-varve")])
        self.daemon_program = folders.build / "varved"
        self.daemon_options = daemon_options(io_backend)

    @contextmanager
    def opened(self, index: Path) -> Iterator[None]:
        with serving(self.daemon_program, index.parent, self.daemon_options) as pid:
            self.daemon_pid = pid
            with super().opened(index):
                yield

    def shape(self) -> Shape:
        status = json.loads(self.ask("shape"))
        return Shape(status["live_rows"], status["deleted_rows"], len(status["segments"]))

    def io_backend(self) -> str:
        return str(json.loads(self.ask("shape"))["io_backend"])


class Varve(Engine):
    name = "Varve"

    def __init__(self, folders: Folders, io_backend: str = "auto") -> None:
        self.folders = folders
        self.io_backend = io_backend

    def start(self) -> VarveDriver:
        return VarveDriver(self.folders, self.io_backend)

    def probe(self, name: str, *arguments: str | Path) -> dict[str, Any]:
        """Runs one of the programs that measure a fresh process, and returns the JSON it prints."""
        command = [self.folders.program(name), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"{name} ended with status {done.returncode}: {done.stderr.strip()}")
        return dict(json.loads(done.stdout))
