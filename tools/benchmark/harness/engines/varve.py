"""Varve: a driver over the two public libraries, and a daemon while an index is open."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.driver import Driver, Shape
from harness.engines.engine import Engine, Folders
from harness.engines.varved import serving, wait_until_quiet
from harness.failure import BenchError


def daemon_options(io_backend: str) -> list[str]:
    """Dead rows must stay until a measure asks for them to go."""
    return ["--compaction-threshold", "0", "--io-backend", io_backend]


class VarveDriver(Driver):
    daemon_pid: int

    def __init__(self, folders: Folders, options: Sequence[str]) -> None:
        super().__init__(Varve.name, [folders.program("bench-varve")])
        self.daemon_program = folders.build / "varved"
        self.daemon_options = options

    @contextmanager
    def opened(self, index: Path, has_columns: bool = False) -> Iterator[None]:
        with serving(self.daemon_program, index.parent, self.daemon_options) as pid:
            self.daemon_pid = pid
            with super().opened(index, has_columns):
                yield

    def shape(self) -> Shape:
        status = json.loads(self.ask("shape"))
        return Shape(status["live_rows"], status["deleted_rows"], len(status["segments"]))

    def status(self) -> dict[str, Any]:
        return dict(json.loads(self.ask("shape")))

    def settle(self) -> int:
        return wait_until_quiet(self.daemon_pid, lambda: self.ask("shape"))

    def io_backend(self) -> str:
        return str(json.loads(self.ask("shape"))["io_backend"])


def output_of(program: Path, *arguments: str | Path) -> str:
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = done.stderr.strip() or done.stdout.strip()
        raise BenchError(f"{program.name} ended with status {done.returncode}: {said}")
    return done.stdout


class Varve(Engine):
    name = "Varve"

    def __init__(self, folders: Folders, io_backend: str = "auto") -> None:
        self.folders = folders
        self.io_backend = io_backend

    def start(self) -> VarveDriver:
        return VarveDriver(self.folders, daemon_options(self.io_backend))

    def start_with_defaults(self) -> VarveDriver:
        return VarveDriver(self.folders, [])

    def create(self, index: Path, schema: Path) -> None:
        output_of(self.folders.build / "varve", "create", index, "--schema", schema)

    def verify(self, index: Path) -> None:
        output_of(self.folders.build / "varve", "verify", index)

    def probe(self, name: str, *arguments: str | Path) -> dict[str, Any]:
        """Runs one of the programs that measure a fresh process, and returns the JSON it prints."""
        return dict(json.loads(output_of(self.folders.program(name), *arguments)))
