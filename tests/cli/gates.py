"""Holds a daemon at the gates of stall.c, so that a test can look at it in the middle of work."""

import contextlib
import os

from support import wait_until

# Syncs through io_uring would pass no gate.
GATED_FLAGS = ("--io-backend", "posix")


class Gates:
    def __init__(self, scratch):
        self.folder = scratch / "gates"
        self.folder.mkdir()
        sanitizer = os.environ.get("ASAN_OPTIONS", "")
        self.prefix = [
            "env",
            f"LD_PRELOAD={os.environ['VARVE_STALL_LIBRARY']}",
            f"VARVE_STALL={self.folder}",
            f"ASAN_OPTIONS={sanitizer}:verify_asan_link_order=0",
        ]

    @contextlib.contextmanager
    def closed(self, name):
        """Gives a function that returns once the daemon has come to the gate."""
        gate = self.folder / name
        gate.touch()
        try:
            yield lambda: wait_until(lambda: gate.stat().st_size, f"the daemon is at {name}")
        finally:
            gate.unlink()
