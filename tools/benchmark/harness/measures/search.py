"""Each kind of search on one segment of each corpus, after checking the answers."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import figures
from harness.bench import Bench
from harness.dataset import Dataset
from harness.engines.engine import Engine
from harness.engines.tantivy import Tantivy
from harness.files import write_lines
from harness.report import Target, at_least, print_section, progress
from harness.search.chart import chart
from harness.search.checking import check_answers
from harness.search.kinds import TOP_10
from harness.search.outcome import Outcome
from harness.search.tables import METHOD, print_outcome
from harness.search.timing import Drivers, time_workload
from harness.search.warm_up import warm_up
from harness.search.workload import Workload

Indexes = Mapping[Engine, Path]


@contextmanager
def open_indexes(bench: Bench, workload: Workload, indexes: Indexes) -> Iterator[Drivers]:
    """New processes each time, so that the JVM compiles for this workload alone."""
    dead_rows = len(workload.deleted)
    drivers = {}
    with ExitStack() as stack:
        for engine, index in indexes.items():
            driver = stack.enter_context(engine.start())
            stack.enter_context(driver.opened(index))
            if dead_rows:
                driver.delete(bench.deleted_keys_file)
            drivers[engine] = driver
        yield drivers
        for driver in drivers.values():
            driver.expect_one_segment(workload.dataset.rows - dead_rows, dead_rows)


def run_workload(bench: Bench, workload: Workload, indexes: Indexes) -> Outcome:
    progress(f"measuring: {workload.title}")
    with open_indexes(bench, workload, indexes) as drivers:
        agreements = {
            engine.name: check_answers(workload, engine, driver)
            for engine, driver in drivers.items()
        }
        for engine, driver in drivers.items():
            if engine.needs_warm_up:
                warm_up(workload, engine, driver)
        outcome = Outcome(workload, time_workload(workload, drivers), agreements)
    print_outcome(outcome, bench.engines)
    figures.record("requests", workload.sets)
    figures.record("median_ns", outcome.times)
    return outcome


def workloads_on(bench: Bench, dataset: Dataset) -> Iterator[Workload]:
    """The one that deletes comes last, since they share their indexes."""
    for kind in bench.kinds:
        yield Workload(dataset, kind, bench.quick)
    if dataset is bench.gcide and TOP_10 in bench.kinds:
        yield Workload(dataset, TOP_10, bench.quick, bench.corpus.deleted_rows)


def run_dataset(bench: Bench, dataset: Dataset) -> Iterator[Outcome]:
    with ExitStack() as stack:
        indexes = {}
        for engine in bench.engines:
            merged = bench.merged_index(engine, dataset, has_columns=True)
            indexes[engine] = stack.enter_context(bench.scratch_index(merged))
        for workload in workloads_on(bench, dataset):
            action = workload.kind.action
            if able := {each: index for each, index in indexes.items() if action in each.actions}:
                yield run_workload(bench, workload, able)


def never_slower(title: str, peer: str, speeds: Mapping[str, float]) -> Target:
    worst = min(speeds, key=speeds.__getitem__)
    met = sum(speed >= 1 for speed in speeds.values())
    found = f"{met} of {len(speeds)} classes; worst {speeds[worst]:.2f} of its speed ({worst})"
    return Target(title, f"As fast as {peer} in every class", found, met == len(speeds))


def targets_of(outcome: Outcome) -> Iterator[Target]:
    workload = outcome.workload
    is_top_10 = workload.kind is TOP_10
    if outcome.peers and not workload.deleted:
        speed = outcome.mean_least_speed(outcome.classes)
        yield at_least(
            workload.title, speed, workload.kind.target_times, "the fastest peer's speed"
        )
    if outcome.peers and is_top_10 and not workload.deleted:
        speeds = {name: outcome.least_speed(name) for name in outcome.classes}
        yield never_slower(workload.title, "the fastest peer", speeds)
    if Tantivy.name in outcome.peers and workload.deleted:
        speeds = {
            name: outcome.speed(name, Tantivy.name) for name in workload.dataset.query_classes
        }
        yield never_slower(workload.title, Tantivy.name, speeds)


def measure(bench: Bench) -> list[Target]:
    print_section("Search", METHOD)
    outcomes = [outcome for dataset in bench.datasets for outcome in run_dataset(bench, dataset)]
    if compared := [outcome for outcome in outcomes if outcome.peers]:
        picture = write_lines(bench.folders.cache / "search.svg", chart(compared))
        progress(f"the chart is {picture}")
    return [target for outcome in outcomes for target in targets_of(outcome)]
