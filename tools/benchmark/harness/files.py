"""Writing input files, and copying and sizing indexes."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    """Appears whole or not at all, and leaves no dirty pages for a timed sync to pay for."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    sync(partial)
    return partial.replace(path)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def copy_index(source: Path, destination: Path) -> Path:
    shutil.copytree(source, destination)
    for path in destination.rglob("*"):
        sync(path)
    return destination


def disk_bytes(folder: Path) -> int:
    """Counts allocated blocks, so that space an engine reserves counts against it."""
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))
