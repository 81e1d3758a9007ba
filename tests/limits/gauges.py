"""The limits as the code has them, and what a process has used."""

import math
import os
import re
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
MIB = 1 << 20
IS_SANITIZED = os.environ.get("VARVE_SANITIZE", "none") != "none"


def read_limits() -> dict[str, int]:
    """A definition is a sum of products, or a shift."""
    known = {"KIB": 1 << 10, "MIB": MIB, "GIB": 1 << 30}
    known |= {"INT32_MAX": 2**31 - 1, "UINT32_MAX": 2**32 - 1}

    def number(word: str) -> int:
        return known.get(word.strip()) or int(float(word))

    header = (SOURCE / "io/base/limits.h").read_text()
    limits = {}
    for name, text in re.findall(r"^#define (\w+_\w+) (.*)", header, re.M):
        terms, _, shift = re.sub(r"UINT32_C|[()]", "", text).partition("<<")
        total = sum(math.prod(map(number, term.split("*"))) for term in terms.split("+"))
        known[name] = limits[name] = total << int(shift or 0)
    return limits


LIMITS = read_limits()


def memory_bytes(pid: int, kind: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{kind}:\s*(\d+)", status)[0]) * 1024


def processor_seconds(pid: int) -> float:
    """Of all its threads, past and present. The clock is the one that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)
