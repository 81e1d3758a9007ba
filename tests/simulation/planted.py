#!/usr/bin/env python3
"""Shows that the simulation can fail, by planting one fault at a time in a copy of the daemon.

planted.py plant SOURCE COPY   writes the copy, in which VARVE_PLANTED turns each fault on
planted.py catch PROGRAM       runs the simulation with each, and says what caught it
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

MOST_SEEDS = 100
STEPS_PER_CHECK = 4
# The simulation's own complaints, and not a crash or a hang.
CAUGHT = re.compile(r":F:simulation:\w+:0: (?:.* gave \d+: \S*/)?(.*)")

PRELUDE = """#include <stdlib.h>
#include <string.h>
#define PLANTED (getenv("VARVE_PLANTED") ? getenv("VARVE_PLANTED") : "")
#define IS_PLANTED(name) (strcmp(PLANTED, name) == 0)
"""


class Fault(NamedTuple):
    name: str
    file: str
    sound: str
    # ON stands for whether it is planted, and SOUND for the code that it replaces.
    faulty: str


FAULTS = [
    Fault("no sync of a record", "journal.c", "file_sync(journal->queue, fd)", "(ON ? 0 : SOUND)"),
    Fault(
        "no sync of a file", "output.c", "file_sync(output->queue, output->fd)", "(ON ? 0 : SOUND)"
    ),
    Fault(
        "a file synced before its writes end",
        "output.c",
        "file_wait(output->queue, &output->writes[i]), ",
        "ON ? 0 : SOUND",
    ),
    Fault(
        "no directory sync for a journal",
        "journal.c",
        "volume_sync(volume, err)",
        "ON ? VARVE_OK : SOUND",
    ),
    Fault(
        "no directory sync for a file",
        "output.c",
        "volume_sync(output->volume, err)",
        "ON ? VARVE_OK : SOUND",
    ),
    # Each record is synced, but only as the next is about to be written.
    Fault(
        "a reply before the sync",
        "journal.c",
        "write_durably(journal, journal->fd, name.text, record, journal_end(journal), &cause)",
        "(ON ? volume_check(journal->volume, file_sync(journal->queue, journal->fd) ?: "
        "file_perform(journal->queue, file_write_request(journal->fd, buffer_contents(record), "
        'journal_end(journal))), "write", name.text, &cause) : SOUND)',
    ),
    Fault(
        "no carry-over of deletes",
        "job.c",
        "carry_over_deletes(&rewrite->inputs[i], live_now, &dead_rows);",
        "if (!ON) SOUND",
    ),
    Fault("no carry-over of updates", "job.c", "now->column_count > 0", "!ON && SOUND"),
    Fault(
        "retirement ignores a pin", "retire.c", "pin->generation >= head->generation", "ON || SOUND"
    ),
    Fault(
        "an unsealed record is trusted",
        "recovery.c",
        "scan.last.kind != RECORD_SEAL || !scan.clean_tail || !seal_was_synced",
        "ON ? !scan.clean_tail : SOUND",
    ),
]


def plant(source: Path, copy: Path) -> None:
    text = source.read_text()
    for fault in FAULTS:
        if fault.file != source.name:
            continue
        if text.count(fault.sound) != 1:
            sys.exit(f"{source}: to plant {fault.name!r}, it must have just one {fault.sound!r}")
        faulty = fault.faulty.replace("ON", f'IS_PLANTED("{fault.name}")')
        text = text.replace(fault.sound, faulty.replace("SOUND", fault.sound))
    copy.write_text(PRELUDE + text)


def simulate(program: str, planted: str, seeds: int) -> subprocess.CompletedProcess[str]:
    # A run that fails leaves its machines behind.
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [program, "1", str(seeds), str(STEPS_PER_CHECK)],
            env={**os.environ, "VARVE_PLANTED": planted, "TMPDIR": folder},
            capture_output=True,
            text=True,
            check=False,
        )


def catch(program: str) -> None:
    sound = simulate(program, "", 1)
    if sound.returncode != 0:
        sys.exit(f"it fails with nothing planted:\n{sound.stdout}")
    for fault in FAULTS:
        run = simulate(program, fault.name, MOST_SEEDS)
        caught = CAUGHT.search(run.stdout)
        if not caught:
            sys.exit(f"{fault.name}: not caught in {MOST_SEEDS} seeds:\n{run.stdout}")
        print(f"{fault.name}: {run.stderr.splitlines()[-1]}: {caught[1][:100]}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "plant":
        plant(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        catch(sys.argv[2])
