"""What reordering does to the size and the speed of a text field that came in random order."""

import random
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from harness.bench import Bench
from harness.corpus import SEED
from harness.files import copy_index, write_lines
from harness.process import DriverProcess
from harness.report import (
    BYTES_PER_MB,
    NS_PER_SECOND,
    NS_PER_US,
    Target,
    figure,
    print_section,
    print_table,
    progress,
    ratio,
)
from harness.sparse.searchers import Run, expect_same_hits, reading, request, time_in_turns
from harness.sparse.writer import Reordering, writing

TITLE = "Text after reordering"
FIELD = "body"
TARGET_SAVING = 0.1
QUICK_ROWS = 20_000

# Nanoseconds, before and after.
Times = tuple[float, float]


@dataclass(frozen=True)
class Outcome:
    reordering: Reordering
    by_class: dict[str, Times]


def time_class(
    before: DriverProcess, after: DriverProcess, queries: list[str], rounds: int
) -> Times:
    requests = [request(query=query) for query in queries]
    runs = {"before": Run(before, requests), "after": Run(after, requests)}
    expect_same_hits(f"{queries[0]} and its like", runs["after"].answer(), runs["before"].answer())
    times = time_in_turns(runs, rounds)
    return median(times["before"]), median(times["after"])


def try_reordering(bench: Bench, documents: Path, positions: bool) -> Outcome:
    progress(f"reordering text {'with' if positions else 'without'} positions")
    with writing(bench, bench.new_index_path()) as loaded:
        loaded.load({FIELD: {"type": "text", "positions": positions, "reorder": True}}, documents)
    with writing(bench, copy_index(loaded.index, bench.new_index_path())) as reordered:
        reordering = reordered.reorder(FIELD)
    rounds = bench.rounds(full=45, quick=9)
    with reading(bench, loaded.index) as before, reading(bench, reordered.index) as after:
        by_class = {
            name: time_class(before, after, queries, rounds)
            for name, queries in bench.query_classes.items()
            if positions or not name.startswith("phrase")
        }
    return Outcome(reordering, by_class)


def print_sizes(outcomes: dict[str, Outcome]) -> None:
    rows = [
        [
            name,
            figure(each.reordering.bytes_before / BYTES_PER_MB),
            figure(each.reordering.bytes_after / BYTES_PER_MB),
            f"{each.reordering.saving:.1%}",
            figure(each.reordering.order_bytes / BYTES_PER_MB),
            f"{each.reordering.net_saving:.1%}",
            figure(each.reordering.took_ns / NS_PER_SECOND),
        ]
        for name, each in outcomes.items()
    ]
    sizes = ["Before, MB", "After, MB", "Smaller by", "The order, MB", "With it, smaller by"]
    print_table(["Field", *sizes, "Reordering, s"], rows)


def print_times(name: str, outcome: Outcome) -> None:
    befores, afters = zip(*outcome.by_class.values(), strict=True)
    times = outcome.by_class | {"geometric mean": (geometric_mean(befores), geometric_mean(afters))}
    rows = [
        [title, figure(before / NS_PER_US), figure(after / NS_PER_US), ratio(after, before)]
        for title, (before, after) in times.items()
    ]
    print_table([f"Top-10, {name}", "Before, µs", "After, µs", "Ratio"], rows)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rows = QUICK_ROWS if bench.quick else len(bench.corpus)
    shuffled = random.Random(SEED).sample(list(bench.corpus.documents()), rows)
    documents = write_lines(bench.work / "shuffled-documents.jsonl", shuffled)
    postings = try_reordering(bench, documents, positions=False)
    outcomes = {
        "without positions": postings,
        "with positions": try_reordering(bench, documents, positions=True),
    }
    print_section(
        TITLE,
        f"{rows:,} entries, loaded in random order. A size is that of the field's whole index"
        " section, as `status` gives it, and the target is judged without positions. A reordered"
        " section also packs its gaps in smaller groups, which is part of the saving. A time is the"
        " median of a class's medians. The hits are checked to be the same in both orders.",
    )
    print_sizes(outcomes)
    for name, outcome in outcomes.items():
        print_times(name, outcome)
    goal = f"At least {TARGET_SAVING:.0%} smaller"
    sizes = postings.reordering
    found = f"{sizes.saving:.1%} smaller; {sizes.net_saving:.1%} with the order's tables"
    return [Target("Text postings after reordering", goal, found, sizes.saving >= TARGET_SAVING)]
