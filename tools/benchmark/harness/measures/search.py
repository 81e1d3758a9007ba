"""Top-10 time on one segment, clean and with rows deleted, after checking every hit count."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from statistics import fmean, geometric_mean, median

from harness.bench import Bench
from harness.corpus import DELETED_SHARE
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.engines.tantivy import Tantivy
from harness.engines.varve import Varve
from harness.failure import expect
from harness.query import TOP_HITS, Counts, true_counts
from harness.query_sets import QUERIES_A_CLASS, QuerySets, game_queries
from harness.report import (
    NS_PER_US,
    Target,
    figure,
    print_section,
    print_table,
    progress,
    ratio,
    verdict,
)
from harness.rounds import in_turn

PASSES_A_ROUND = 5
# An engine that searches slowly makes one pass, in one round of this many.
SLOW_ENGINE_ROUND_STEP = 7

Drivers = dict[Engine, Driver]
# Nanoseconds, by set of queries and then by engine.
Times = dict[str, dict[str, float]]


@contextmanager
def open_indexes(bench: Bench, deleted: frozenset[int]) -> Iterator[Drivers]:
    """New processes each time, so that the JVM compiles for this state of the index alone."""
    drivers = {}
    with ExitStack() as stack:
        for engine in bench.engines:
            index = stack.enter_context(bench.scratch_index(bench.merged_index(engine)))
            driver = stack.enter_context(engine.start())
            stack.enter_context(driver.opened(index))
            if deleted:
                driver.delete(bench.deleted_keys_file)
            drivers[engine] = driver
        yield drivers
        for driver in drivers.values():
            driver.expect_one_segment(len(bench.corpus) - len(deleted), len(deleted))


def warm_up(bench: Bench, drivers: Drivers, queries: list[str]) -> None:
    """The other engines have read their pages in already, to count."""
    for engine, driver in drivers.items():
        deadline = time.monotonic() + bench.rounds(full=12, quick=4)
        while engine.needs_warm_up and time.monotonic() < deadline:
            driver.search(queries, passes=1)


def passes_for(engine: Engine, round_number: int) -> int:
    if engine.searches_slowly:
        return int(round_number % SLOW_ENGINE_ROUND_STEP == 0)
    return PASSES_A_ROUND


def checked_search(
    driver: Driver, queries: list[str], passes: int, counts: Counts
) -> list[list[int]]:
    times, hits = driver.search(queries, passes)
    expected = passes * sum(min(counts[query], TOP_HITS) for query in queries)
    expect(f"{driver.name}'s hits for {queries[0]} and its like", hits, expected)
    return times


def time_sets(
    drivers: Drivers,
    sets: QuerySets,
    counts: Counts,
    rounds: int,
    summary: Callable[[Sequence[float]], float],
) -> Times:
    """Each set's figure is the summary of its queries' medians."""
    samples: dict[tuple[Engine, str], list[int]] = defaultdict(list)
    for round_number in range(rounds):
        for queries in sets.values():
            for engine in in_turn(list(drivers), round_number):
                if passes := passes_for(engine, round_number):
                    times = checked_search(drivers[engine], queries, passes, counts)
                    for query, query_times in zip(queries, times, strict=True):
                        samples[engine, query] += query_times
    return {
        name: {
            engine.name: summary([median(samples[engine, query]) for query in queries])
            for engine in drivers
        }
        for name, queries in sets.items()
    }


def columns(by_engine: dict[str, float]) -> dict[str, str]:
    cells = {f"{name}, µs": figure(ns / NS_PER_US) for name, ns in by_engine.items()}
    for name, ns in by_engine.items():
        if Varve.name in by_engine and name != Varve.name:
            cells[f"Varve / {name}"] = ratio(by_engine[Varve.name], ns)
    return cells


def against_tantivy(times: Times) -> dict[str, float]:
    return {
        name: by_engine[Varve.name] / by_engine[Tantivy.name]
        for name, by_engine in times.items()
        if Varve.name in by_engine and Tantivy.name in by_engine
    }


def print_classes(bench: Bench, times: Times) -> None:
    means = {
        engine.name: geometric_mean(by_engine[engine.name] for by_engine in times.values())
        for engine in bench.engines
    }
    header = ["Class", *columns(means)]
    rows = [[name, *columns(by_engine).values()] for name, by_engine in times.items()]
    rows.append(["geometric mean", *columns(means).values()])
    if shares := against_tantivy(times):
        header.append("Target")
        for row in rows:
            row.append(verdict(shares[row[0]] <= 1) if row[0] in shares else "")
    print_table(header, rows)


def print_game(game: QuerySets, times: Times) -> None:
    print_section(
        "Search Benchmark Game queries",
        "On the clean index; the mean of each query's median. Written for Wikipedia, many of them"
        " match nothing here. They have no target.",
    )
    rows = [[tag, str(len(game[tag])), *columns(times[tag]).values()] for tag in game]
    print_table(["Tag", "Queries", *columns(next(iter(times.values())))], rows)


def judge(title: str, times: Times) -> list[Target]:
    shares = against_tantivy(times)
    if not shares:
        return []
    worst = max(shares, key=shares.__getitem__)
    met = sum(share <= 1 for share in shares.values())
    found = f"{met} of {len(shares)} classes; worst {shares[worst]:.2f} of its time ({worst})"
    return [Target(title, "As fast as Tantivy in every class", found, met == len(shares))]


def measure_state(bench: Bench, title: str, deleted: frozenset[int]) -> list[Target]:
    classes = bench.query_classes
    game = game_queries()
    queries = [query for each in (*classes.values(), *game.values()) for query in each]
    counts = true_counts(bench.corpus, queries, deleted)
    with open_indexes(bench, deleted) as drivers:
        progress(f"measuring: {title}")
        for driver in drivers.values():
            driver.expect_counts(counts)
        warm_up(bench, drivers, queries)
        times = time_sets(drivers, classes, counts, bench.rounds(full=15, quick=3), median)
        print_section(
            title,
            f"One segment and one thread; the median of {QUERIES_A_CLASS} queries' medians. Ratios"
            f" are of times, so below 1 favours Varve. Each engine's hit counts for all"
            f" {len(queries):,} queries equal those worked out from the corpus.",
        )
        print_classes(bench, times)
        if game and not deleted:
            rounds = bench.rounds(full=3, quick=1)
            print_game(game, time_sets(drivers, game, counts, rounds, fmean))
    return judge(title, times)


def measure(bench: Bench) -> list[Target]:
    states = {
        "Top-10, clean": frozenset[int](),
        f"Top-10, {DELETED_SHARE:.0%} deleted": bench.corpus.deleted_rows,
    }
    return [target for state in states.items() for target in measure_state(bench, *state)]
