"""Markdown on stdout, and progress on stderr."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, quantiles

from harness import figures

NS_PER_US = 1e3
NS_PER_MS = 1e6
NS_PER_SECOND = 1e9
BYTES_PER_MB = 1e6
BYTES_PER_MIB = 2**20
KIB_PER_MIB = 1024


@dataclass(frozen=True)
class Target:
    measure: str
    goal: str
    found: str
    met: bool


def at_least(measure: str, times: float, least: float, baseline: str) -> Target:
    goal = f"At least {least:g} times {baseline}"
    return Target(measure, goal, f"{times:.2f} times", times >= least)


def at_most(measure: str, times: float, most: float, baseline: str) -> Target:
    goal = f"At most {most:g} times {baseline}"
    return Target(measure, goal, f"{times:.2f} times", times <= most)


def faster_than(measure: str, share: float, baseline: str) -> Target:
    return Target(measure, f"Faster than {baseline}", f"{share:.2f} of its time", share < 1)


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def figure(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    decimals = sum(value < limit for limit in (100, 10, 1))
    return f"{value:,.{decimals}f}"


def ratio(value: float, baseline: float) -> str:
    share = value / baseline
    return f"{share:.2f}" if share >= 0.1 else f"{share:.2g}"


def spread(samples: Sequence[float]) -> str:
    return f"{figure(min(samples))} to {figure(max(samples))}"


def median_and_p99(samples_ns: Sequence[float]) -> list[str]:
    p99_ns = quantiles(samples_ns, n=100, method="inclusive")[-1]
    return [figure(median(samples_ns) / NS_PER_US), figure(p99_ns / NS_PER_US)]


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def print_section(title: str, method: str) -> None:
    figures.begin_section(title)
    print(f"## {title}\n\n{method}\n", flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Padded, so that it reads in a terminal too."""
    figures.record_table([list(row) for row in (header, *rows)])
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    for row in (header, rule, *rows):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def print_targets(targets: Sequence[Target]) -> None:
    met = sum(target.met for target in targets)
    print_section("Targets", f"{met} of {len(targets)} met.")
    rows = [[each.measure, each.goal, each.found, verdict(each.met)] for each in targets]
    print_table(["Measure", "Target", "Found", "Result"], rows)
