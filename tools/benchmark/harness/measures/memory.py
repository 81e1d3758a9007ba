"""The daemon's peak memory while it loads and merges ten times the corpus."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from harness.bench import Bench
from harness.machine import proc_kib
from harness.report import (
    BYTES_PER_MB,
    KIB_PER_MIB,
    NS_PER_SECOND,
    Target,
    figure,
    print_section,
    print_table,
)

TARGET_MIB = 512
SAMPLE_SECONDS = 0.02


def daemon_mib(pid: int, label: str) -> float:
    return proc_kib(Path(f"/proc/{pid}/status"), label) / KIB_PER_MIB


def watch_step(name: str, pid: int, step: Callable[[], int]) -> list[str]:
    """The kernel keeps no peak of anonymous memory alone, so that one is sampled."""
    anonymous_mib = 0.0
    with ThreadPoolExecutor(max_workers=1) as pool:
        running = pool.submit(step)
        while wait([running], SAMPLE_SECONDS).not_done:
            anonymous_mib = max(anonymous_mib, daemon_mib(pid, "RssAnon"))
    seconds = running.result() / NS_PER_SECOND
    return [name, figure(seconds), figure(daemon_mib(pid, "VmHWM")), figure(anonymous_mib)]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    documents = bench.large.documents_file(has_columns=False)
    input_mb = documents.stat().st_size / BYTES_PER_MB
    row_count = bench.large.rows
    with bench.scratch_index() as index, bench.varve.start() as driver, driver.opened(index):
        rows = [
            watch_step("Load", driver.daemon_pid, lambda: driver.load(documents)),
            watch_step("Merge to one segment", driver.daemon_pid, driver.merge),
        ]
        driver.expect_one_segment(row_count, dead_rows=0)
        peak_mib = daemon_mib(driver.daemon_pid, "VmHWM")
    print_section(
        "The daemon's memory",
        f"{row_count:,} distinct rows ({figure(input_mb)} MB of JSON) in one transaction."
        " The peak is VmHWM since the daemon began, mapped files included.",
    )
    print_table(["Step", "Seconds", "Peak so far, MiB", "Most anonymous memory seen, MiB"], rows)
    found = f"{figure(peak_mib)} MiB"
    goal = f"Under {TARGET_MIB} MiB"
    return [Target("The daemon on ten times the text", goal, found, peak_mib < TARGET_MIB)]
