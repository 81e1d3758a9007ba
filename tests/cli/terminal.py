"""A program on a pseudo-terminal, and as much of a terminal as `varve top` needs."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import unicodedata

from support import DEADLINE_SECONDS, refuse_sanitizer_reports, wait_until

TAKEN, GIVEN_BACK = b"\x1b[?1049h", b"\x1b[?7h\x1b[?25h\x1b[?1049l"
STYLE = re.compile(r"\x1b\[\d+m")
ROW_START = re.compile(r"\x1b\[\d+H\x1b\[K")


def width_of(line):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in line)


class Terminal:
    def __init__(self, words, **environment):
        self.screen, self.device = pty.openpty()
        self.usual_modes = self.modes()
        self.output = b""
        self.resize(80, 24)
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *words],
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
            env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment,
        )

    def modes(self):
        return termios.tcgetattr(self.device)

    def resize(self, columns, rows):
        self.rows = rows
        fcntl.ioctl(self.screen, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.screen, keys)

    def read(self):
        while select.select([self.screen], [], [], 0)[0]:
            self.output += os.read(self.screen, 1 << 16)
        return self.output

    def lines(self):
        """The rows of the last frame that was begun, if it has as many as the terminal."""
        frame = self.read().rpartition(b"\x1b[1H")[2].decode(errors="ignore")
        lines = ROW_START.split(STYLE.sub("", frame.removeprefix("\x1b[K")))
        return lines if frame and len(lines) == self.rows else []

    def wait_for(self, pattern):
        return wait_until(
            lambda: re.search(pattern, "\n".join(self.lines())), f"the screen shows {pattern}"
        )

    def wait_for_exit(self):
        wait_until(lambda: self.read() and self.child.poll() is not None, "it has ended")
        self.read()
        return self.child.returncode

    def close(self):
        if self.child.poll() is None:
            self.child.send_signal(signal.SIGKILL)
        self.child.wait(DEADLINE_SECONDS)
        output = self.read()
        os.close(self.screen)
        os.close(self.device)
        refuse_sanitizer_reports(output.decode(errors="replace"))
