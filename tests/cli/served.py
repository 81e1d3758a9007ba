"""A daemon with one empty index, and a bare connection to it."""

import fcntl
import termios
from pathlib import Path

from support import SCHEMA, Case, upserts, wait_until


def wait_until_settled(daemon, client):
    """Returns once the daemon has read what the client sent, and every thread sleeps again."""

    def has_settled():
        if any(fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4))):
            return False
        try:
            threads = Path(f"/proc/{daemon.pid}/task").glob("*/stat")
            return all(") S " in thread.read_text() for thread in threads)
        except OSError:
            return False

    wait_until(has_settled, "the call waits or has been answered")


class Served(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start_daemon()
        self.client = self.connect()
        self.client.call("Create", index="books", schema=SCHEMA)

    def begin(self, documents, **options):
        self.client.call("Begin", index="books", **options)
        return self.client.call("Stage", operations=upserts(documents))

    def queue(self, operations, **options):
        """Sends an Apply, and returns once it waits in line."""
        waiter = self.connect()
        waiter.send("Apply", {"index": "books", "operations": operations, **options})

        wait_until_settled(self.daemon, waiter)
        return waiter
