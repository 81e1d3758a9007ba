"""An index of a few products, with a writer and a reader, and ways to disturb them."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import varve
from support import DEADLINE_SECONDS, Case, wait_until

# These are for this process alone: the programs that it starts have sanitizers of their own.
os.environ.pop("LD_PRELOAD", None)
os.environ.pop("LSAN_OPTIONS", None)

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "title": {"type": "text"},
        "parts": {"type": "text", "chunked": True},
        "tags": {"type": "keyword", "multi": True},
        "stock": {"type": "i64"},
        "serial": {"type": "u64"},
        "price": {"type": "f64"},
        "added": {"type": "date"},
        "digest": {"type": "bytes"},
    },
}

PRODUCTS = [
    {"id": "a", "title": "red kettle", "tags": ["kitchen", "red"], "stock": 3},
    {"id": "b", "title": "red red scarf", "tags": ["red"], "stock": 10},
    {"id": "c", "title": "steel kettle", "tags": ["kitchen"], "parts": ["lid", "spout"]},
]


def keys(results):
    return [hit.key for hit in results]


def is_asleep(thread):
    return ") S " in Path(f"/proc/self/task/{thread.native_id}/stat").read_text()


def is_in(thread, function):
    frame = sys._current_frames().get(thread.ident)
    return frame is not None and frame.f_code.co_name == function and is_asleep(thread)


class Shop(Case):
    def setUp(self):
        super().setUp()
        self.before_opening()
        self.writer = self.open_writer()
        self.writer.create(SCHEMA)
        self.writer.apply({"upsert": product} for product in PRODUCTS)
        self.reader = self.enterContext(varve.Reader(self.index))

    def before_opening(self):
        pass

    def open_writer(self, **options):
        return self.enterContext(varve.Writer(self.index, **options))

    def live(self):
        return sorted(document["id"] for document in self.reader.documents())

    def beside(self, call, until_in=None):
        """Runs a call in another thread; returns once that sleeps in the function `until_in`."""
        pool = ThreadPoolExecutor(1)
        self.addCleanup(pool.shutdown, wait=False)
        thread = pool.submit(threading.current_thread).result()
        future = pool.submit(call)
        if until_in:
            wait_until(lambda: is_in(thread, until_in), f"the thread is in {until_in}")
        return lambda: future.result(DEADLINE_SECONDS)

    @contextlib.contextmanager
    def interrupted_in(self, function):
        """Presses Ctrl-C once this thread sleeps in the function."""
        thread = threading.current_thread()

        def press():
            wait_until(lambda: is_in(thread, function), f"the test is in {function}")
            signal.pthread_kill(thread.ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.beside(press)
        with self.assertRaises(KeyboardInterrupt) as caught:
            yield caught

    def in_child(self, check):
        if (child := os.fork()) == 0:
            try:
                signal.alarm(DEADLINE_SECONDS)
                check()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0, "the child failed")
