"""A varved that serves one root for as long as the benchmark needs it."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.failure import BenchError

START_TIMEOUT_SECONDS = 10
STOP_TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.005


def is_listening(root: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(root / "varve.sock")) == 0


def wait_until_listening(daemon: subprocess.Popen[bytes], root: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while not is_listening(root):
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise BenchError("varved did not start")
        time.sleep(POLL_SECONDS)


def stop(daemon: subprocess.Popen[bytes]) -> None:
    daemon.terminate()
    try:
        status = daemon.wait(STOP_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise BenchError("varved did not stop on SIGTERM") from None
    if status != 0:
        raise BenchError(f"varved ended with status {status}")


@contextmanager
def serving(program: Path, root: Path, options: Sequence[str]) -> Iterator[int]:
    """Gives the daemon's process ID. Its log is shown only if something fails."""
    log = root.with_suffix(".log")
    with log.open("wb") as output:
        daemon = subprocess.Popen([program, "--root", root, *options], stdout=output, stderr=output)
    try:
        wait_until_listening(daemon, root)
        yield daemon.pid
        stop(daemon)
    except BenchError as error:
        if said := log.read_text(encoding="utf-8", errors="replace").strip():
            raise BenchError(f"{error}\nvarved's log:\n{said}") from None
        raise
    finally:
        daemon.kill()
        daemon.wait()
