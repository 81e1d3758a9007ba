"""Runs the built programs in a scratch folder. Meson names them in the environment.

One test runs with: meson test -C build --suite cli verbs --test-args PrivateDaemon.test_get
"""

import contextlib
import json
import os
import random
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

VARVE = os.environ["VARVE"]
VARVED = os.environ["VARVED"]
DEADLINE_SECONDS = 90
EXIT_SKIPPED = 77
# Tests that would take long at their full size have it only when asked.
IS_LONG = os.environ.get("VARVE_LONG") == "1"

SCHEMA = {
    "key": "id",
    "content_hash": "rev",
    "fields": {
        "id": {"type": "keyword"},
        "rev": {"type": "keyword"},
        "title": {"type": "text", "stemmer": "english", "boost": 2},
        "body": {"type": "text"},
        "year": {"type": "i64"},
    },
}

BOOKS = [
    {"id": "a", "title": "The red fox", "body": "a quick red fox jumps", "year": 1990},
    {"id": "b", "title": "Arctic foxes", "body": "white fur in winter", "year": 2005},
    {"id": "c", "title": "Grey wolves", "body": "a red moon and a sly fox", "shelf": [1, {}]},
]


def to_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def from_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def by_key(documents):
    return {document["id"]: document for document in documents}


def keys_of(reply):
    return [hit["key"] for hit in reply["hits"]]


def prose(numbers, seed=0):
    """Documents of random words. A thousand make a segment that gets a file of its own."""
    generator = random.Random(f"{seed} {numbers}")
    words = [f"w{n}" for n in range(5000)]
    return [
        {"id": f"k{n}", "body": " ".join(["every", *generator.choices(words, k=60)]), "year": n}
        for n in numbers
    ]


def wait_until(condition, what):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.005)
    return outcome


def refuse_sanitizer_reports(messages):
    """A private daemon's exit status reaches nobody, so its standard error is the only sign."""
    if "Sanitizer" in messages or "runtime error:" in messages:
        raise AssertionError(messages)


class Process:
    """A program that runs beside the test, with pipes for input and output."""

    def __init__(self, words, **options):
        self.log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.child = subprocess.Popen(
            words,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            **options,
        )
        self.pid = self.child.pid
        self.unread = b""

    def messages(self):
        return os.pread(self.log.fileno(), 1 << 20, 0).decode(errors="replace")

    def send(self, *values):
        self.write(to_lines(values))

    def write(self, text):
        data = text.encode()
        while data:
            data = data[self.child.stdin.write(data) :]

    def receive(self):
        while b"\n" not in self.unread:
            if not select.select([self.child.stdout], [], [], DEADLINE_SECONDS)[0]:
                raise AssertionError(f"no answer: {self.messages()}")
            data = self.child.stdout.read(1 << 16)
            if not data:
                raise ConnectionError(f"the output ended: {self.messages()}")
            self.unread += data
        line, _, self.unread = self.unread.partition(b"\n")
        return json.loads(line)

    def ask(self, **request):
        self.send(request)
        return self.receive()

    def is_running(self):
        return self.child.poll() is None

    def wait(self):
        return self.child.wait(DEADLINE_SECONDS)

    def finish(self):
        self.child.stdin.close()
        return self.wait()

    def kill(self):
        self.child.kill()
        self.wait()

    def close(self):
        self.kill()
        messages = self.messages()
        for stream in (self.child.stdin, self.child.stdout, self.log):
            stream.close()
        refuse_sanitizer_reports(messages)


class VarlinkError(Exception):
    def __init__(self, reply):
        super().__init__(reply)
        self.name = reply["error"]
        self.parameters = reply["parameters"]


class Connection:
    """Varlink with no library: JSON messages that end in a NUL."""

    def __init__(self, root, name="varve.sock"):
        # The root's own path may be too long for a socket address.
        directory = os.open(root, os.O_PATH)
        self.socket = socket.socket(socket.AF_UNIX)
        self.unread = b""
        try:
            self.socket.connect(f"/proc/self/fd/{directory}/{name}")
        except OSError:
            self.close()
            raise
        finally:
            os.close(directory)
        self.socket.settimeout(DEADLINE_SECONDS)

    def send(self, method, parameters, **flags):
        name = method if "." in method else f"io.varve.{method}"
        call = {"method": name, "parameters": parameters, **flags}
        self.socket.sendall(json.dumps(call).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.unread:
            data = self.socket.recv(1 << 16)
            if not data:
                raise ConnectionError("the daemon closed the connection")
            self.unread += data
        message, _, self.unread = self.unread.partition(b"\0")
        reply = json.loads(message)
        if "error" in reply:
            raise VarlinkError(reply)
        return reply

    def call(self, method, **parameters):
        self.send(method, parameters)
        return self.receive()["parameters"]

    def apply(self, operations, index="books"):
        result = self.call("Apply", index=index, operations=operations)["result"]
        if not result["committed"]:
            raise AssertionError(result)
        return result

    def has_reply(self):
        return bool(self.unread or select.select([self.socket], [], [], 0)[0])

    def close(self):
        self.socket.close()


def upserts(documents):
    return [{"upsert": document} for document in documents]


class Case(unittest.TestCase):
    """Each test has an empty root; `self.index` is the path of the index that most verbs use."""

    maxDiff = 2000

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="varve-")).resolve()
        self.addCleanup(shutil.rmtree, self.scratch)
        self.root = self.scratch / "root"

    @property
    def index(self):
        return self.root / "books"

    def file(self, name, content):
        path = self.scratch / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_program(self, words, stdin="", status=0, **options):
        done = subprocess.run(
            words,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=DEADLINE_SECONDS,
            cwd=self.scratch,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        refuse_sanitizer_reports(done.stderr)
        self.assertEqual(done.returncode, status, f"{words}: {done.stderr}")
        return done

    def varve(self, verb, *arguments, **options):
        return self.run_program([VARVE, verb, self.index, *arguments], **options)

    def json(self, verb, *arguments, **options):
        """The one line that the verb prints with --json."""
        (value,) = from_lines(self.varve(verb, "--json", *arguments, **options).stdout)
        return value

    def fails(self, verb, *arguments, saying, **options):
        done = self.varve(verb, *arguments, status=1, **options)
        self.assertIn(saying, done.stderr)
        return done

    def create(self, documents=(), schema=SCHEMA):
        self.varve("create", "--schema", "-", stdin=json.dumps(schema))
        if documents:
            self.upsert(documents)

    def upsert(self, documents):
        return self.json("upsert", stdin=to_lines(documents))

    def update(self, changes):
        return self.json("update", stdin=to_lines(changes))

    def rejections(self, verb, records):
        """The codes of a transaction that must fail."""
        return [
            error["code"] for error in self.json(verb, stdin=to_lines(records), status=1)["errors"]
        ]

    def delete(self, keys):
        return self.json("delete", "--keys", "-", stdin="\n".join(keys))

    def rewrite_everything(self, seed):
        """Replaces the first thousand documents of `prose`, and every file that held them."""
        self.upsert(prose(range(1000), seed))
        self.varve("merge", "--compact")

    def status(self):
        return self.json("status")

    def search(self, *arguments):
        return keys_of(self.json("search", *arguments))

    def answers(self, requests):
        return from_lines(self.varve("search", "--requests", "-", stdin=to_lines(requests)).stdout)

    def artifacts(self):
        return {path.name for path in self.index.glob("*.artifact")}

    def assert_holds(self, documents):
        exported = from_lines(self.varve("export").stdout)
        self.assertEqual(len(exported), len(by_key(exported)), "a key is live twice")
        self.assertEqual(by_key(exported), by_key(documents))

    def assert_sound(self):
        self.assertEqual(self.json("verify"), {"ok": True, "problems": []})

    def start(self, words, **options):
        process = Process(words, **options)
        self.addCleanup(process.close)
        return process

    def start_verb(self, verb, *arguments):
        return self.start([VARVE, verb, self.index, "--json", *arguments])

    def start_searcher(self, *flags):
        return self.start_verb("search", "--requests", "-", *flags)

    def start_daemon(self, *flags, root=None, under=()):
        """One that is still running when the test ends must then stop cleanly."""
        root = root or self.root
        daemon = self.start([*under, VARVED, "--root", root, *flags])

        def is_listening():
            if not daemon.is_running() and "refuses io_uring" in daemon.messages():
                self.skipTest("the kernel refuses io_uring")
            self.assertTrue(daemon.is_running(), daemon.messages())
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                Connection(root).close()
                return True
            return False

        wait_until(is_listening, "the daemon listens")
        self.addCleanup(lambda: daemon.child.returncode is None and self.stop(daemon))
        return daemon

    def stop(self, daemon):
        daemon.child.send_signal(signal.SIGTERM)
        self.assertEqual(daemon.wait(), 0, daemon.messages())

    def connect(self, root=None, name="varve.sock"):
        connection = Connection(root or self.root, name)
        self.addCleanup(connection.close)
        return connection

    @contextlib.contextmanager
    def refused(self, name):
        with self.assertRaises(VarlinkError) as caught:
            yield caught
        self.assertEqual(caught.exception.name, name, caught.exception)


def main():
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(EXIT_SKIPPED if len(result.skipped) >= result.testsRun else 0)
