"""Taking a snapshot when nothing has changed."""

from statistics import median

from harness.bench import Bench
from harness.report import Target, figure, print_section, print_table, spread

TARGET_NS = 50


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    found = bench.varve.probe("bench-snapshot", bench.merged_index(bench.varve))
    took_ns = median(found["ns"])
    calls = "some" if found["system_call"] else "none"
    print_section(
        "An unchanged snapshot",
        f"Take and release, in a process with two threads; the median of {len(found['ns'])}"
        " batches. A child runs the same loop under a seccomp filter that kills it at any system"
        " call.",
    )
    rows = [[figure(took_ns), spread(found["ns"]), calls]]
    print_table(["Nanoseconds", "Range", "System calls"], rows)
    title = "An unchanged snapshot"
    return [
        Target(title, f"Under {TARGET_NS} ns", f"{figure(took_ns)} ns", took_ns < TARGET_NS),
        Target(title, "No system call", calls, not found["system_call"]),
    ]
