"""What a daemon costs while nobody asks anything of it."""

import time
from dataclasses import dataclass
from pathlib import Path

from harness.bench import Bench
from harness.engines.varve import Varve, VarveDriver
from harness.engines.varved import serving
from harness.failure import expect
from harness.process import DriverProcess
from harness.report import NS_PER_SECOND, NS_PER_US, Target, figure, print_section, print_table
from harness.revisions import write_revision

TITLE = "An idle daemon"
TARGET_PERCENT = 0.01
REST_SECONDS = 1


@dataclass(frozen=True)
class Use:
    cpu_ns: int
    wake_ups: int


def use_by_thread(pid: int) -> dict[str, Use]:
    """A schedstat has the time on a processor, the time waiting for one, and the turns on one."""
    found = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        try:
            cpu_ns, _, turns = map(int, (thread / "schedstat").read_text().split())
        except (FileNotFoundError, ProcessLookupError):
            continue
        found[thread.name] = Use(cpu_ns, turns)
    return found


def watch(pid: int, seconds: int) -> Use:
    time.sleep(REST_SECONDS)
    before = use_by_thread(pid)
    expect("Whether the kernel counts CPU time", any(use.cpu_ns for use in before.values()), True)
    time.sleep(seconds)
    pairs = [(use, before.get(name, Use(0, 0))) for name, use in use_by_thread(pid).items()]
    return Use(
        sum(now.cpu_ns - then.cpu_ns for now, then in pairs),
        sum(now.wake_ups - then.wake_ups for now, then in pairs),
    )


def watch_fresh(bench: Bench, varve: Varve, seconds: int) -> Use:
    with (
        bench.scratch_index(bench.merged_index(varve)) as index,
        serving(varve.folders.build / "varved", index.parent, []) as pid,
    ):
        return watch(pid, seconds)


def commit_some(bench: Bench, driver: VarveDriver) -> None:
    driver.replace(write_revision(bench, 0, batches=1).file, 1)
    driver.settle()


def watch_after_commits(bench: Bench, varve: Varve, seconds: int) -> Use:
    with (
        bench.scratch_index(bench.merged_index(varve)) as index,
        varve.start_with_defaults() as driver,
        driver.opened(index),
    ):
        commit_some(bench, driver)
        return watch(driver.daemon_pid, seconds)


def watch_pinned(bench: Bench, varve: Varve, seconds: int) -> Use:
    search: list[str | Path] = [varve.folders.build / "varve", "search", "--same-snapshot"]
    with (
        bench.scratch_index(bench.merged_index(varve)) as index,
        varve.start_with_defaults() as driver,
        driver.opened(index),
        DriverProcess("varve search", [*search, index, "--requests", "-"]) as reader,
    ):
        reader.ask("{}")
        commit_some(bench, driver)
        driver.compact()
        driver.settle()
        use = watch(driver.daemon_pid, seconds)
        expect("Whether old files are pinned", driver.status()["disk"]["pinned_bytes"] > 0, True)
        return use


STATES = {
    "Just started": watch_fresh,
    "After commits, with the client connected": watch_after_commits,
    "The same, while a reader pins old files": watch_pinned,
}


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    seconds = bench.rounds(full=30, quick=3)
    found = {name: state(bench, varve, seconds) for name, state in STATES.items()}
    percents = {name: 100 * use.cpu_ns / NS_PER_SECOND / seconds for name, use in found.items()}
    print_section(
        TITLE,
        f"All of its threads over {seconds} seconds, by the scheduler's own count, from a second"
        " after its last work. It looks at pins ever more seldom, so a longer watch finds less.",
    )
    rows = [
        [name, figure(use.cpu_ns / NS_PER_US), f"{percents[name]:.4f}%", str(use.wake_ups)]
        for name, use in found.items()
    ]
    print_table(["State", "CPU, µs", "Of one core", "Wake-ups"], rows)
    most = max(percents.values())
    goal = f"Under {TARGET_PERCENT}% of one core"
    return [Target(TITLE, goal, f"{most:.4f}%", most < TARGET_PERCENT)]
