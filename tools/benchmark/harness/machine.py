"""What the figures were measured on."""

import os
import platform
import subprocess
from pathlib import Path

SECTOR_BYTES = 512


def proc_value(path: Path, label: str) -> str:
    """The value of a `label: value` line; empty if there is none."""
    for line in path.read_text(encoding="utf-8").splitlines():
        name, _, value = line.partition(":")
        if name.strip() == label:
            return value.strip()
    return ""


def proc_kib(path: Path, label: str) -> int:
    return int(proc_value(path, label).removesuffix("kB"))


def written_bytes(pid: int) -> int:
    """The file pages that any thread has dirtied, io_uring's workers too, which wchar misses."""
    return int(proc_value(Path(f"/proc/{pid}/io"), "write_bytes"))


def device_written_bytes(folder: Path) -> int:
    """All that has reached the folder's device; 0 if it has none. Unlike dirtied pages, this is not
    rounded up to the kernel's large folios."""
    device = folder.stat().st_dev
    counts = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(counts.read_text().split()[6]) * SECTOR_BYTES if counts.exists() else 0


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def read_bytes(pid: int) -> int:
    """What it has caused to be fetched from the disk."""
    return int(proc_value(Path(f"/proc/{pid}/io"), "read_bytes"))


def filesystem(folder: Path) -> str:
    command = ["findmnt", "--noheadings", "--output", "FSTYPE", "--target", str(folder)]
    return subprocess.check_output(command, text=True).split()[-1]


def describe_machine(work: Path) -> list[list[str]]:
    processors = Path("/proc/cpuinfo")
    model = proc_value(processors, "model name") or platform.machine()
    flags = proc_value(processors, "flags").split()
    vectors = [flag for flag in ("avx2", "avx512f") if flag in flags]
    memory_gib = proc_kib(Path("/proc/meminfo"), "MemTotal") / 2**20
    return [
        ["CPU", ", ".join([model, *vectors])],
        ["Cores", str(len(os.sched_getaffinity(0)))],
        ["Memory", f"{memory_gib:.0f} GiB"],
        ["Kernel", platform.release()],
        ["Filesystem", filesystem(work)],
        ["Load average at the start", f"{os.getloadavg()[0]:.2f}"],
    ]
