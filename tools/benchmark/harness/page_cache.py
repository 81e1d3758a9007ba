"""Emptying the page cache of an index, and seeing how much of one it holds."""

import ctypes
import mmap
import os
from pathlib import Path

from harness.failure import expect

LIBC = ctypes.CDLL(None, use_errno=True)


def cached_pages(path: Path) -> int:
    size = path.stat().st_size
    if size == 0:
        return 0
    flags = ctypes.create_string_buffer(-(-size // mmap.PAGESIZE))
    # A private mapping, since ctypes gives the address only of one that may be written.
    with path.open("rb") as file, mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY) as pages:
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        if LIBC.mincore(ctypes.c_void_p(address), ctypes.c_size_t(size), flags) != 0:
            raise OSError(ctypes.get_errno(), "mincore failed", str(path))
    return sum(flag & 1 for flag in flags.raw)


def cached_bytes(folder: Path) -> int:
    return sum(map(cached_pages, folder.iterdir())) * mmap.PAGESIZE


def evict(folder: Path) -> None:
    """The kernel keeps pages that are dirty or mapped, so no process may have the index open."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    expect("Bytes in the page cache after eviction", cached_bytes(folder), 0)
