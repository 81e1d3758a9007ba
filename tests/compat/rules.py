"""Judges the facts of a build against the recorded ones. A recorded fact must still be found, and a
new one is harmless, except for the forms of fact that are named here."""

import re

REQUIREMENT = re.compile(r"(?P<owner>.+?) requires (?P<name>[^:]+)(: .*)?")
LEAST_SIZE = re.compile(r"(?P<owner>.+) has at least (?P<bytes>\d+) bytes")
MEMBER = re.compile(r"(?P<owner>.+) has \w+ at (?P<offset>\d+): .*")
SYMBOL = re.compile(r"(?P<owner>.+) exports \w+@(?P<node>.+)")


def matches(pattern, facts, owner):
    return [
        match for fact in facts if (match := pattern.fullmatch(fact)) and match["owner"] == owner
    ]


def least_size(facts, owner):
    return max((int(match["bytes"]) for match in matches(LEAST_SIZE, facts, owner)), default=0)


def still_holds(fact, found):
    if fact in found:
        return True
    if REQUIREMENT.fullmatch(fact):
        return fact.replace(" requires ", " accepts ", 1) in found
    if size := LEAST_SIZE.fullmatch(fact):
        return least_size(found, size["owner"]) >= int(size["bytes"])
    return False


def is_newly_required(requirement, recorded):
    owner = requirement["owner"]
    is_old = any(fact == owner or fact.startswith(owner + " ") for fact in recorded)
    names = [match["name"] for match in matches(REQUIREMENT, recorded, owner)]
    return is_old and requirement["name"] not in names


def harm_of_new(fact, recorded):
    requirement = REQUIREMENT.fullmatch(fact)
    if requirement and is_newly_required(requirement, recorded):
        return "older programs do not give it"
    member = MEMBER.fullmatch(fact)
    if member and int(member["offset"]) < least_size(recorded, member["owner"]):
        return "older programs may leave garbage below the recorded size"
    symbol = SYMBOL.fullmatch(fact)
    if symbol and f"{symbol['owner']} has the version {symbol['node']}" in recorded:
        return "a new symbol needs a new version node"
    return None


def breaks(recorded, found):
    """A line for each way in which a program that relies on the record could fail."""
    lines = [f"gone: {fact}" for fact in sorted(recorded) if not still_holds(fact, found)]
    for fact in sorted(found - recorded):
        if harm := harm_of_new(fact, recorded):
            lines.append(f"new: {fact} ({harm})")
    return lines
