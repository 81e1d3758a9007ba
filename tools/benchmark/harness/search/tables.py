"""The report of one workload."""

from collections.abc import Sequence
from statistics import geometric_mean

from harness.engines.engine import Engine
from harness.report import NS_PER_US, figure, print_section, print_table
from harness.request import Action
from harness.search.judge import LEAST_OVERLAP, Agreement
from harness.search.outcome import Outcome

METHOD = (
    "One segment and one thread, in interleaved rounds, with no documents fetched and no result"
    " caches. Each kind has a new JVM, warmed until its compiler falls quiet."
    " Varve returns each hit's key, and the peers only their internal numbers. A peer with"
    " two plans for a request gets the one that was faster for that request in a trial. A class's"
    " time is the median of its requests' medians; for filters and for the game's tags, whose"
    " requests differ widely, it is their mean. Many of the game's queries, written for Wikipedia,"
    " match nothing here. A number in brackets says that the engine had time for only that many"
    " of the first requests, and it is compared with Varve on those alone. A speed is Varve's over"
    " that of the class's fastest peer, so above 1 favours Varve.\n\n"
    "Counts, facets and sorted prices equal those worked out from the corpus, and every hit"
    " matches its request. Rankings are held against exact BM25. The overlap is the share of hits"
    " that belong among the true ones, ties included,"
    f" and must be {LEAST_OVERLAP:.0%} or more. A shortfall is how far a hit's exact score is"
    " below that of the true hit of its rank. A peer is checked once, and again when its driver or"
    " the requests change; the number of results is checked in every timed pass."
)


def time_cell(outcome: Outcome, name: str, engine: str) -> str:
    cell = figure(outcome.time_ns(name, engine) / NS_PER_US)
    answered = len(outcome.times[name][engine])
    return cell if answered == len(outcome.workload.sets[name]) else f"{cell} ({answered})"


def class_row(outcome: Outcome, name: str) -> list[str]:
    row = [name, str(len(outcome.workload.sets[name]))]
    row += [time_cell(outcome, name, engine) for engine in outcome.engines]
    if outcome.peers:
        row += [outcome.fastest_peer(name), f"{outcome.least_speed(name):.2f}"]
    return row


def mean_row(outcome: Outcome, group: str, names: Sequence[str]) -> list[str]:
    row = [f"geometric mean, {group}", ""]
    for engine in outcome.engines:
        mean_ns = geometric_mean(outcome.time_ns(name, engine) for name in names)
        row.append(figure(mean_ns / NS_PER_US))
    if outcome.peers:
        row += ["", f"{outcome.mean_least_speed(names):.2f}"]
    return row


def print_times(outcome: Outcome) -> None:
    header = ["Class", "Requests", *(f"{engine}, µs" for engine in outcome.engines)]
    if outcome.peers:
        header += ["Fastest peer", "Speed"]
    rows = [class_row(outcome, name) for name in outcome.classes]
    rows += [mean_row(outcome, group, names) for group, names in outcome.groups().items()]
    print_table(header, rows)


def ranking_cells(engine: Engine, agreement: Agreement) -> list[str]:
    overlap = agreement.true_hits / agreement.hits
    allowed = f"{engine.ranking_tolerance:.1%}"
    return [f"{overlap:.1%}", f"{agreement.worst_shortfall:.1%}", allowed]


def print_agreements(outcome: Outcome, engines: Sequence[Engine]) -> None:
    is_ranked = outcome.workload.kind.action in (Action.RANK, Action.FACET)
    header = ["Engine", "Varve's speed over it", "Answers checked"]
    rows = []
    for engine in engines:
        agreement = outcome.agreements[engine.name]
        speed = figure(outcome.mean_speed(engine.name)) if engine.name in outcome.peers else ""
        ranking = ranking_cells(engine, agreement) if is_ranked else []
        rows.append([engine.name, speed, f"{agreement.answers:,}", *ranking])
    print_table(header + ["Overlap", "Worst shortfall", "Allowed"] if is_ranked else header, rows)


def print_outcome(outcome: Outcome, engines: Sequence[Engine]) -> None:
    present = [engine for engine in engines if engine.name in outcome.engines]
    absent = [engine.name for engine in engines if engine not in present]
    notes = [f"{name} is absent, since it has no API for this." for name in absent]
    print_section(outcome.workload.title, " ".join([outcome.workload.kind.description, *notes]))
    print_times(outcome)
    print_agreements(outcome, present)
