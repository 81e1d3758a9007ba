#!/usr/bin/env python3
"""Checks the model with Spin: every state of the sound protocol, and then each planted fault.

  check.py          the small configurations, in a few seconds
  check.py --long   the large ones too, in about a minute

It needs `spin` and a C compiler. After a failure it prints the steps that led there.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

EXIT_SKIPPED = 77


class Story(NamedTuple):
    """The most of each that may happen, in any order."""

    commits: int
    snapshots: int = 1
    daemon_deaths: int = 0
    reader_deaths: int = 0
    has_rebooted: int = 0


class Fault(NamedTuple):
    name: str
    story: Story
    broken_promise: str


WRAPPING = Story(commits=2, snapshots=2)
READER_DIES = Story(commits=2, reader_deaths=1)
DAEMON_DIES = Story(commits=1, daemon_deaths=1, has_rebooted=1)

# In the order of their numbers in protocol.pml.
FAULTS = [
    Fault("no recheck after pinning", WRAPPING, "pinned_files_stay"),
    Fault("no check of an entry's sequence", WRAPPING, "entries_are_whole"),
    Fault("a scan of the pins before publishing", WRAPPING, "pinned_files_stay"),
    Fault("a recovery that publishes nothing", DAEMON_DIES, "pinned_files_stay"),
    Fault("publishing before the sync", WRAPPING, "snapshots_are_durable"),
    Fault("a dead reader's pins count", READER_DIES, "unpinned_files_go"),
    Fault("a recovery that does not tick", DAEMON_DIES, "snapshots_are_durable"),
]
SMALL = [WRAPPING, READER_DIES, DAEMON_DIES]
# By the number of readers, and of entries in the ring.
LARGE = {
    (1, 2): [
        Story(commits=3, snapshots=2),
        Story(commits=2, snapshots=2, daemon_deaths=1, has_rebooted=1),
        Story(commits=1, daemon_deaths=1, reader_deaths=1, has_rebooted=1),
        Story(commits=1, daemon_deaths=2, has_rebooted=1),
    ],
    (1, 3): [Story(commits=2, daemon_deaths=1)],
    (2, 2): [Story(commits=1)],
}


def build(folder: Path, readers: int, ring_entries: int, *flags: str) -> None:
    sizes = [f"-DREADERS={readers}", f"-DRING_ENTRIES={ring_entries}"]
    # Without -o2, Spin would drop the variables that only hold a promise's name.
    subprocess.run(["spin", *sizes, "-o2", "-a", "protocol.pml"], cwd=folder, check=True)
    compiler = ["cc", "-w", "-DSAFETY", "-DNOFAIR", *flags, "-o", "pan", "pan.c"]
    subprocess.run(compiler, cwd=folder, check=True)


def explore(folder: Path, story: Story, fault: int, *flags: str) -> str:
    settings = {name.upper(): str(count) for name, count in story._asdict().items()}
    environment = os.environ | settings | {"FAULT": str(fault)}
    words = ["./pan", "-n", *flags]
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True).stdout


def check_sound(folder: Path, story: Story, *flags: str) -> None:
    report = explore(folder, story, 0, *flags)
    states = re.search(r"(\S+) states, stored", report)
    is_partial = re.search("not completed|too small|out of memory", report)
    if not states or is_partial or "errors: 0" not in report:
        sys.exit(f"{explore(folder, story, 0, '-r')}\n{report}\n{story} failed")
    print(f"{story}: {float(states[1]):,.0f} states, all sound", flush=True)


def check_caught(folder: Path, number: int, fault: Fault) -> None:
    report = explore(folder, fault.story, number, "-w18")
    if f"assertion violated {fault.broken_promise}" not in report:
        sys.exit(f"{report}\n{fault.name}: not caught by {fault.broken_promise}")
    print(f"{fault.name}: caught by {fault.broken_promise}", flush=True)


def main() -> None:
    if sys.argv[1:] not in ([], ["--long"]):
        sys.exit(__doc__)
    if not shutil.which("spin"):
        print("there is no spin", file=sys.stderr)
        sys.exit(EXIT_SKIPPED)
    with tempfile.TemporaryDirectory(prefix="varve-") as scratch:
        folder = Path(scratch)
        for source in Path(__file__).parent.glob("*.pml"):
            shutil.copy(source, folder)
        build(folder, 1, 2)
        for story in SMALL:
            check_sound(folder, story, "-w20")
        for number, fault in enumerate(FAULTS, 1):
            check_caught(folder, number, fault)
        for (readers, ring_entries), stories in LARGE.items() if sys.argv[1:] else ():
            print(f"readers: {readers}; entries in the ring: {ring_entries}")
            build(folder, readers, ring_entries, "-O1", "-DMEMLIM=3072")
            for story in stories:
                check_sound(folder, story, "-w25")


if __name__ == "__main__":
    main()
