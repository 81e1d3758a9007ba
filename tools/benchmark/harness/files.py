"""Writing input files, and copying and sizing indexes."""

import mmap
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

# Journals, locks and rings, which change in place, are smaller than this.
LEAST_LINKED_BYTES = 32 * 2**20


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    """Appears whole or not at all, and leaves no dirty pages for a timed sync to pay for."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    sync(partial)
    return partial.replace(path)


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def link_or_copy(source: str, destination: str) -> None:
    if os.path.getsize(source) >= LEAST_LINKED_BYTES:
        os.link(source, destination)
        return
    # Larger writes would be cached in larger units, and the kernel counts a whole unit among a
    # process's written bytes when it changes any part.
    with open(source, "rb") as old, open(destination, "wb", buffering=0) as new:
        shutil.copyfileobj(old, new, mmap.PAGESIZE)
    shutil.copymode(source, destination)


def copy_index(source: Path, destination: Path, link_large_files: bool = False) -> Path:
    """Linking suits only an engine that never changes a large file once it is written."""
    copy = link_or_copy if link_large_files else shutil.copy2
    shutil.copytree(source, destination, copy_function=copy)
    for path in destination.rglob("*"):
        sync(path)
    return destination


def allocated_bytes(path: Path) -> int:
    try:
        return path.stat().st_blocks * 512
    except FileNotFoundError:
        # An engine at work has removed it since it was listed.
        return 0


def disk_bytes(folder: Path) -> int:
    """Counts allocated blocks, so that space an engine reserves counts against it."""
    return sum(map(allocated_bytes, folder.rglob("*")))
