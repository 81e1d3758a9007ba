#!/usr/bin/env python3
"""Does each job at its usual size and at ten times that, and compares the daemon's processor time
and peak memory. It fails if either grows faster than the job needs, unless jobs.py knows why.

  growth.py BUILD [JOB...]
"""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
    sys.exit(__doc__)
BUILD = Path(sys.argv[1]).resolve()
os.environ |= {"VARVE": str(BUILD / "varve"), "VARVED": str(BUILD / "varved")}
sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from gauges import MIB, memory_bytes, processor_seconds  # noqa: E402
from jobs import JOBS, SCHEMA, STEEP, Call, Job  # noqa: E402

from support import VARVED, Connection, Process, wait_until  # noqa: E402

SCALE = 10
# Over what the job needs, for sorting's logarithm and for caches that the larger size overflows.
ALLOWANCE = 2.5
# Less than these is noise.
LEAST_SECONDS = 0.0002
LEAST_BYTES = 4 * MIB
# A search is repeated for this long, and its best time counts.
REPEAT_SECONDS = 0.2
# Other work on the machine can double a time.
TRIES = 3


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


@contextlib.contextmanager
def served(root: Path) -> Iterator[tuple[int, Connection]]:
    with contextlib.closing(Process([VARVED, "--root", root])) as daemon:

        def connect() -> Connection | None:
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                return Connection(root)
            return None

        with contextlib.closing(wait_until(connect, "the daemon listens")) as client:
            yield daemon.pid, client
        daemon.child.terminate()
        daemon.wait()


def encode(calls: list[Call]) -> list[bytes]:
    messages = ({"method": f"io.varve.{name}", "parameters": given} for name, given in calls)
    return [json.dumps(message).encode() + b"\0" for message in messages]


def perform(client: Connection, messages: list[bytes]) -> None:
    for message in messages:
        client.socket.sendall(message)
        reply = client.receive()["parameters"]
        if reply.get("errors") or reply.get("result", {}).get("errors"):
            sys.exit(f"rejected: {str(reply)[:300]}")
        if reply.get("reply", {}).get("hits") == []:
            sys.exit(f"no hits: {message[:300]!r}")


def measure(job: Job, size: int) -> Cost:
    """In a daemon of its own, so that nothing is left of the preparations."""
    with tempfile.TemporaryDirectory(prefix="varve-") as scratch:
        with served(Path(scratch)) as (_, client):
            client.call("Create", index="books", schema=SCHEMA)
            client.call("Pause", index="books")
            perform(client, encode(job.prepare(size)))
        calls = job.work(size)
        messages = encode(calls)
        with served(Path(scratch)) as (pid, client):
            client.apply([])
            idle_bytes = memory_bytes(pid, "VmHWM")

            def timed() -> float:
                started = processor_seconds(pid)
                perform(client, messages)
                return processor_seconds(pid) - started

            times = [timed()]
            peak_bytes = memory_bytes(pid, "VmHWM") - idle_bytes
            while calls[0][0] in ("Search", "Get") and sum(times) < REPEAT_SECONDS:
                times.append(timed())
            return Cost(min(times), peak_bytes)


def grows_as_it_should(job: Job) -> bool:
    for _ in range(TRIES):
        usual, large = measure(job, job.size), measure(job, SCALE * job.size)
        slower = large.seconds / max(usual.seconds, LEAST_SECONDS)
        larger = large.peak_bytes / max(usual.peak_bytes, LEAST_BYTES)
        is_in_time = slower <= ALLOWANCE * job.time_needed
        cause = None if is_in_time or slower > ALLOWANCE * SCALE**2 else STEEP.get(job.name)
        if is_fine := (is_in_time or cause is not None) and larger <= ALLOWANCE * SCALE:
            break
    remark = "  FAILED" if not is_fine else f"  steep: {cause}" if cause else ""
    print(
        f"{job.name:24}{job.size:>10,}"
        f"{usual.seconds * 1000:>9.2f}{large.seconds * 1000:>10.2f}{slower:>6.1f}"
        f"{job.time_needed:>6}{usual.peak_bytes / MIB:>8.1f}{large.peak_bytes / MIB:>8.1f}"
        f"{remark}",
        flush=True,
    )
    return is_fine


def main() -> None:
    names = sys.argv[2:]
    if unknown := set(names) - {job.name for job in JOBS}:
        sys.exit(f"no such job: {', '.join(sorted(unknown))}")
    print(f"{'job':24}{'size':>10}{'ms':>9}{'ms, 10x':>10}{'ratio':>6}{'need':>6}", end="")
    print(f"{'MiB':>8}{'10x':>8}")
    outcomes = [grows_as_it_should(job) for job in JOBS if job.name in names or not names]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
