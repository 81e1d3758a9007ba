"""Searches under a steady stream of upserts, deletes and column updates, against a clean index."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean, median

from harness import figures
from harness.bench import Bench
from harness.changes import changing
from harness.dataset import Dataset
from harness.driver import Driver
from harness.engines.varve import Varve, VarveDriver
from harness.machine import device_written_bytes, processor_seconds
from harness.report import (
    BYTES_PER_MB,
    NS_PER_MS,
    NS_PER_US,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    progress,
)
from harness.request import Request, count_request
from harness.search.kinds import FILTERED, SORTED, TOP_10
from harness.search.timing import checked_search
from harness.search.workload import Workload
from harness.steady_writer import COMMITS_A_SECOND, Progress, writing_steadily

TITLE = "Searches under continuous change"
TARGET_TIMES = 1.3
LEAST_SHARE_OF_THE_RATE = 0.95
KINDS = (TOP_10, FILTERED, SORTED)
# Several commits fall in each turn, so that every class pays its share of the new snapshots.
TURN_NS = 30 * NS_PER_MS


@dataclass
class Case:
    """One class of one kind. Each sample is the mean time of a request in one turn."""

    kind: str
    name: str
    requests: list[Request]
    passes: int
    clean_ns: list[float] = field(default_factory=list)
    changing_ns: list[float] = field(default_factory=list)
    # On the clean index while the other changes: what the writer's use of the machine costs.
    control_ns: list[float] = field(default_factory=list)

    def take_turn(self, reader: Driver) -> float:
        times, _ = reader.search(self.requests, self.passes)
        return fmean(map(fmean, times))


@dataclass
class Run:
    cases: list[Case]
    written: Progress
    shapes: dict[str, list[int]]
    daemon_seconds: float
    disk_bytes: int


def plan_cases(workloads: list[Workload], clean: Driver) -> Iterator[Case]:
    for workload in workloads:
        for name, requests in workload.sets.items():
            times = checked_search(clean, requests, 2, workload.tally(requests))
            passes = max(1, round(TURN_NS / sum(map(min, times))))
            yield Case(workload.kind.name, name, requests, passes)


def rounds_for(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        yield


def time_clean(cases: list[Case], clean: Driver, seconds: float) -> None:
    for _ in rounds_for(seconds):
        for case in cases:
            case.clean_ns.append(case.take_turn(clean))


def shape_of(reader: VarveDriver) -> dict[str, int]:
    status = reader.status()
    segments = status["segments"]
    overlays = sum(sum(segment["overlays"].values()) for segment in segments)
    return {"Segments": len(segments), "Overlays": overlays, "Dead rows": status["deleted_rows"]}


def time_changing(
    cases: list[Case], reader: VarveDriver, clean: Driver, seconds: float
) -> dict[str, list[int]]:
    """Returns the shapes that the index had."""
    shapes = defaultdict(list)
    for _ in rounds_for(seconds):
        for case in cases:
            case.control_ns.append(case.take_turn(clean))
            # It catches up with the commits that it missed while the other reader ran.
            reader.search(case.requests[:1], passes=1)
            case.changing_ns.append(case.take_turn(reader))
            for name, count in shape_of(reader).items():
                shapes[name].append(count)
    return dict(shapes)


def run_dataset(bench: Bench, varve: Varve, dataset: Dataset, options: Sequence[str]) -> Run:
    workloads = [Workload(dataset, kind, bench.quick) for kind in KINDS]
    seconds = bench.rounds(full=60, quick=2)
    with (
        bench.scratch_index(bench.merged_index(varve, dataset, has_columns=True)) as clean_index,
        varve.reading(clean_index) as clean,
        changing(bench, varve, dataset, options) as (changes, reader),
    ):
        progress(f"measuring: {TITLE.lower()}, on {dataset.name}")
        cases = list(plan_cases(workloads, clean))
        requests = [request for case in cases for request in case.requests]
        reader.search(requests, passes=1)
        time_clean(cases, clean, seconds / 4)
        os.sync()
        daemon_seconds = -processor_seconds(reader.daemon_pid)
        disk_bytes = -device_written_bytes(bench.work)
        with writing_steadily(changes, bench.change_rate) as written:
            # So that the searches meet segments and overlays of every age.
            time.sleep(seconds / 2)
            shapes = time_changing(cases, reader, clean, seconds)
        daemon_seconds += processor_seconds(reader.daemon_pid)
        disk_bytes += device_written_bytes(bench.work)
        counts = [count_request(request.text) for request in workloads[0].requests]
        changes.expect_answers(reader, requests + counts)
        reader.settle()
        time_clean(cases, clean, seconds / 4)
    return Run(cases, written, shapes, daemon_seconds, disk_bytes)


def ratios(cases: list[Case], samples_ns: list[list[float]]) -> tuple[float, float]:
    """Over the clean index: that of the time to ask every request once, and the classes' mean."""
    sizes = [len(case.requests) for case in cases]
    clean_ns = [fmean(case.clean_ns) for case in cases]
    other_ns = [fmean(each) for each in samples_ns]
    total = fmean(other_ns, sizes) / fmean(clean_ns, sizes)
    return total, geometric_mean(other_ns) / geometric_mean(clean_ns)


def changing_ratios(cases: list[Case]) -> tuple[float, float]:
    return ratios(cases, [case.changing_ns for case in cases])


def case_row(case: Case) -> list[str]:
    clean_ns, changing_ns, control_ns = map(
        fmean, (case.clean_ns, case.changing_ns, case.control_ns)
    )
    times = [figure(ns / NS_PER_US) for ns in (clean_ns, changing_ns)]
    shares = [f"{ns / clean_ns:.2f}" for ns in (changing_ns, control_ns)]
    return [case.kind, case.name, *times, *shares]


def summary_row(kind: str, cases: list[Case]) -> list[str]:
    control = ratios(cases, [case.control_ns for case in cases])
    return [kind, *(f"{share:.2f}" for share in (*changing_ratios(cases), *control))]


def print_run(title: str, rate: int, run: Run) -> None:
    print_section(
        title,
        f"Another process makes {rate:,} changes a second to random keys, in {COMMITS_A_SECOND}"
        " commits: equal thirds of upserts, deletes and price updates."
        " On top of those, each deleted document is added again a second later. It made"
        f" {run.written.operations:,} in {run.written.seconds:.0f} s. A reader takes the newest"
        " snapshot for every request. Times are means, so they include new snapshots and stalls."
        " The clean index is timed with nothing else running, before and after; the control is that"
        " index in turns with the changing one. Answers are checked once the writer has stopped.",
    )
    header = ["Kind", "Class", "Clean, µs", "Changing, µs", "Ratio", "Control's ratio"]
    print_table(header, [case_row(case) for case in run.cases])
    kinds = {kind.name: [case for case in run.cases if case.kind == kind.name] for kind in KINDS}
    rows = [summary_row(kind, cases) for kind, cases in (kinds | {"all": run.cases}).items()]
    header = ["Kind", "Total time", "Geometric mean", "Control's total", "Control's mean"]
    print_table(header, rows)
    rows = [[name, f"{median(each):,.0f}", f"{max(each):,}"] for name, each in run.shapes.items()]
    print_table(["Seen between turns", "Median", "Most"], rows)
    costs = (run.daemon_seconds, run.disk_bytes / BYTES_PER_MB)
    rows = [[figure(cost / run.written.seconds) for cost in costs]]
    print_table(["The daemon's share of a core", "Written to the disk, MB/s"], rows)
    figures.record("run", run)


def target_of(title: str, rate: int, run: Run) -> Target:
    target = at_most(title, max(changing_ratios(run.cases)), TARGET_TIMES, "a clean index's time")
    kept_rate = run.written.operations / run.written.seconds
    if kept_rate >= LEAST_SHARE_OF_THE_RATE * rate:
        return target
    found = f"{target.found}, but at only {kept_rate:,.0f} changes a second"
    return Target(title, target.goal, found, met=False)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    targets = []
    for dataset in bench.datasets:
        title = f"{TITLE}, on {dataset.name}"
        run = run_dataset(bench, bench.varve, dataset, [])
        print_run(title, bench.change_rate, run)
        targets.append(target_of(title, bench.change_rate, run))
        untidied = run_dataset(bench, bench.varve, dataset, ["--tidying-share", "0"])
        print_run(f"{title}, with no tidying", bench.change_rate, untidied)
    return targets
