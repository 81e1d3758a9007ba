"""What a search costs from Python, over the same one from C."""

import os
import platform
import sys
from statistics import median

from harness.bench import Bench
from harness.engines.engine import DRIVER_SOURCES
from harness.failure import expect
from harness.process import DriverProcess
from harness.report import NS_PER_US, Target, figure, print_section, print_table
from harness.rounds import sample_in_turns

TARGET_US = 15
WAYS = {
    "bare": "Keys and scores, with `fields=[]`",
    "keys": "Keys and scores",
    "documents": "Keys, scores and documents",
}


Arm = tuple[DriverProcess, str]


def times_us(arms: list[Arm], queries: list[str], rounds: int) -> dict[Arm, list[float]]:
    """Each arm's median time for each query."""
    samples = sample_in_turns(arms, rounds, lambda arm: arm[0].numbers("search", arm[1], *queries))
    for (driver, way), replies in samples.items():
        expect(f"{driver.name}'s keys, {way}", replies[0][1::2], samples[arms[0]][0][1::2])
    return {
        arm: [median(times) / NS_PER_US for times in zip(*(r[::2] for r in replies), strict=True)]
        for arm, replies in samples.items()
    }


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    index = bench.merged_index(bench.varve)
    rounds = bench.rounds(full=31, quick=7)
    script = DRIVER_SOURCES / "varve/from_python.py"
    python = [sys.executable, "-B", str(script), str(bench.folders.build / "tools/python")]
    rows = []
    extra_us = {}
    with (
        DriverProcess("C", [bench.folders.program("bench-from-c")]) as from_c,
        DriverProcess("Python", python) as from_python,
    ):
        for driver in (from_c, from_python):
            # They take turns, and on one processor they meet the same neighbours.
            os.sched_setaffinity(driver.process.pid, {min(os.sched_getaffinity(0))})
            driver.ask("open", index)
        times: dict[Arm, list[float]] = {
            (driver, way): [] for way in WAYS for driver in (from_c, from_python)
        }
        # A class at a time, so that the times that are compared lie close together.
        for queries in bench.query_classes.values():
            for arm, found in times_us(list(times), queries, rounds).items():
                times[arm] += found
    for way, name in WAYS.items():
        c_us, python_us = times[from_c, way], times[from_python, way]
        extra_us[way] = median(p - c for c, p in zip(c_us, python_us, strict=True))
        rows.append([name, *map(figure, (median(c_us), median(python_us), extra_us[way]))])
    print_section(
        "A search from Python",
        f"A top 10 from the newest snapshot, in Python {platform.python_version()}. Each of"
        f" {len(c_us)} queries has its median of {rounds} rounds; the table has the medians of"
        " those, and of their differences. C gets documents as JSON, and Python as dicts.",
    )
    print_table(["What is read", "C, µs", "Python, µs", "More, µs"], rows)
    more_us = max(extra_us["bare"], extra_us["keys"])
    goal = f"Under {TARGET_US} µs more than from C"
    return [Target("A search from Python", goal, f"{figure(more_us)} µs", more_us < TARGET_US)]
