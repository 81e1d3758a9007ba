"""Keeps the record of the interface, with a file for each part. As a program, it adds the build's
new facts. It removes none, and adds none to a part that is broken."""

import sys
import unittest
from pathlib import Path

import rules
from facts import accepted, headers, libraries, programs, python, replies, typescript, varlink

from support import Case

PARTS = {
    "accepted": accepted.gather,
    "headers": headers.gather,
    "libraries": libraries.gather,
    "programs": programs.gather,
    "python": python.gather,
    "replies": replies.gather,
    "typescript": typescript.gather,
    "varlink": varlink.gather,
}


def path_of(part):
    return Path(__file__).parent / "interface" / f"{part}.txt"


def read(part):
    return set(path_of(part).read_text().splitlines())


def gather(part):
    """Raises SkipTest if a tool that the part needs is not installed."""
    case = Case()
    case.setUp()
    try:
        return set(PARTS[part](case))
    finally:
        case.doCleanups()


def extend(part):
    """False if the part is broken."""
    recorded = read(part)
    found = gather(part)
    if breaks := rules.breaks(recorded, found):
        print(f"{part}: this would break older programs:", *breaks, sep="\n  ")
        return False
    path_of(part).write_text("".join(f"{fact}\n" for fact in sorted(recorded | found)))
    print(f"{part}: {len(found - recorded)} added")
    return True


def main():
    is_whole = True
    for part in sys.argv[1:] or PARTS:
        try:
            is_whole &= extend(part)
        except unittest.SkipTest as reason:
            print(f"{part}: skipped: {reason}")
    sys.exit(0 if is_whole else 1)


if __name__ == "__main__":
    main()
