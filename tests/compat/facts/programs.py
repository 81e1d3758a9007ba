"""The verbs and flags of varve, and the flags and settings of varved."""

import re
import subprocess

from support import VARVE, VARVED

VERB = re.compile(r"^  ([a-z]+) ", re.MULTILINE)
FLAG = re.compile(r"(?:^  |, )(--[a-z-]+)(?: ([A-Z]\S*|\S+\|\S+))?", re.MULTILINE)


def section(text, title):
    return text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def flags(text):
    """Each way to give one, as a list of words. A placeholder's name is no part of it."""
    for flag, value in FLAG.findall(text):
        if "|" in value:
            yield from ([flag, choice] for choice in value.split("|"))
        else:
            yield [flag, "VALUE"] if value else [flag]


def describe_command(case):
    """Its help is made from the tables that it parses by."""
    overview = case.run_program([VARVE, "--help"]).stdout
    yield from (" ".join(["varve", *words]) for words in flags(section(overview, "Options")))
    for verb in VERB.findall(section(overview, "Verbs")):
        text = case.run_program([VARVE, verb, "--help"]).stdout
        yield f"varve {verb}"
        yield from (" ".join(["varve", verb, *words]) for words in flags(section(text, "Options")))


def daemon_takes(words):
    done = subprocess.run([VARVED, "--check-config", *words], capture_output=True, text=True)
    if "VALUE" in words:
        return "is not an option" not in done.stderr
    return done.returncode == 0


def describe_daemon(case):
    """Its help is written apart from its parser, so each flag is tried."""
    for words in flags(case.run_program([VARVED, "--help"]).stdout):
        if daemon_takes(words):
            yield " ".join(["varved", *words])
    config = case.file("varved.conf", "unknown = 1\n")
    refusal = case.run_program([VARVED, "--check-config", "--config", config], status=2).stderr
    for name in re.search(r"those are (.*);", refusal)[1].split(", "):
        yield f"varved has the setting {name}"


def gather(case):
    yield from describe_command(case)
    yield from describe_daemon(case)
