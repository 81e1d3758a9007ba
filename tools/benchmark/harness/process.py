"""A long-lived process that holds one engine, and times its own work.

A command is a line of tab-separated words on stdin, and its reply one such line on stdout. Times
are in nanoseconds. A driver that fails says why on stderr, and exits.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from harness.failure import BenchError


class DriverProcess:
    def __init__(self, name: str, command: Sequence[str | Path]) -> None:
        self.name = name
        self.command = ""
        self.log_file = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            encoding="utf-8",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.communicate()
        self.log_file.close()

    def log(self) -> str:
        self.log_file.seek(0)
        return self.log_file.read().strip()

    def send(self, command: str, *arguments: object) -> None:
        """A driver that has ended is reported by the `receive` that follows."""
        assert self.process.stdin
        self.command = command
        with suppress(BrokenPipeError):
            print(command, *arguments, sep="\t", file=self.process.stdin, flush=True)

    def receive(self) -> str:
        assert self.process.stdout
        reply: str = self.process.stdout.readline()
        if not reply:
            ending = f"ended with status {self.process.wait()} in {self.command}"
            raise BenchError(f"{self.name} {ending}: {self.log()}")
        return reply.rstrip("\n")

    def receive_numbers(self) -> list[int]:
        return [int(word) for word in self.receive().split("\t")]

    def ask(self, command: str, *arguments: object) -> str:
        self.send(command, *arguments)
        return self.receive()

    def numbers(self, command: str, *arguments: object) -> list[int]:
        self.send(command, *arguments)
        return self.receive_numbers()
