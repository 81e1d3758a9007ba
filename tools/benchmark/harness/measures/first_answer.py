"""A new reader process: its time to a first answer, and its private memory."""

from pathlib import Path
from statistics import median
from typing import Any

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.failure import expect
from harness.query import TOP_HITS
from harness.report import KIB_PER_MIB, NS_PER_US, Target, figure, print_section, print_table

TARGET_US = 1000
TARGET_KIB = KIB_PER_MIB
MEMORY_COLUMNS = {
    "private_dirty_kib": "Private_Dirty, KiB",
    "private_dirty_growth_kib": "Its growth",
    "anonymous_kib": "Anonymous, KiB",
    "anonymous_growth_kib": "Its growth",
}

Answer = dict[str, Any]


def ask_new_reader(bench: Bench, varve: Varve, index: Path, query: str) -> Answer:
    answer = varve.probe("bench-first-answer", index, query)
    expected = min(bench.counts[query], TOP_HITS)
    expect(f"a new reader's documents for {query}", answer["documents"], expected)
    return answer


def median_us(answers: list[Answer]) -> float:
    return median(float(answer["ns"]) for answer in answers) / NS_PER_US


def most(answers: list[Answer], member: str) -> int:
    return max(int(answer[member]) for answer in answers)


def table_row(name: str, answers: list[Answer]) -> list[str]:
    memory = [f"{most(answers, member):,}" for member in MEMORY_COLUMNS]
    return [name, figure(median_us(answers)), *memory]


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    index = bench.merged_index(varve)
    processes = bench.rounds(full=40, quick=5)
    by_class = {
        name: [ask_new_reader(bench, varve, index, query) for query in queries[:processes]]
        for name, queries in bench.query_classes.items()
    }
    answers = [answer for each in by_class.values() for answer in each]
    print_section(
        "A new reader",
        "From just before `varve_reader_open` to a top 10 with its documents, with a warm page"
        f" cache; a fresh process for each of {len(answers)} queries. Times are medians. Memory is"
        " the most that any whole process had, and the most that one grew by.",
    )
    rows = [table_row(name, each) for name, each in (by_class | {"all": answers}).items()]
    print_table(["Class", "µs", *MEMORY_COLUMNS.values()], rows)
    took_us = median_us(answers)
    kib = max(most(answers, "private_dirty_kib"), most(answers, "anonymous_kib"))
    return [
        Target("A new reader's answer", "Under 1 ms", f"{figure(took_us)} µs", took_us < TARGET_US),
        Target("A new reader's private memory", "Under 1 MiB", f"{kib:,} KiB", kib < TARGET_KIB),
    ]
