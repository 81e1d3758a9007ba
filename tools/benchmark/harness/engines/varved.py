"""A varved that serves one root for as long as the benchmark needs it."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.failure import BenchError
from harness.machine import written_bytes
from harness.report import NS_PER_MS

START_TIMEOUT_SECONDS = 10
STOP_TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.005
QUIET_POLL_SECONDS = 0.01
# Longer than the daemon waits before it looks again for files to retire.
QUIET_NS = 150 * NS_PER_MS


def is_listening(root: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(root / "varve.sock")) == 0


def wait_until_listening(daemon: subprocess.Popen[bytes], root: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while not is_listening(root):
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise BenchError("varved did not start")
        time.sleep(POLL_SECONDS)


def running_jobs(status_json: str) -> int:
    status = json.loads(status_json)
    if error := status.get("maintenance_error"):
        raise BenchError(f"varved's maintenance failed: {error}")
    return int(status["running_jobs"])


def wait_until_quiet(pid: int, ask_status: Callable[[], str]) -> int:
    """How long the daemon stayed busy. It shows no job between two steps, so it must also have
    written nothing for a while."""
    start_ns = busy_ns = time.monotonic_ns()
    written = written_bytes(pid)
    while True:
        now_ns = time.monotonic_ns()
        if running_jobs(ask_status()) > 0 or written_bytes(pid) != written:
            busy_ns = now_ns
            written = written_bytes(pid)
        elif now_ns - busy_ns >= QUIET_NS:
            return busy_ns - start_ns
        time.sleep(QUIET_POLL_SECONDS)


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
