"""The build offers all that the record holds, and the record holds all that the build offers."""

import os
import unittest

import record
import rules

from support import main

RECORDING = f"meson compile -C {os.environ['VARVE_BUILD']} record-interface"


class Interface(unittest.TestCase):
    def check(self, part):
        recorded = record.read(part)
        found = record.gather(part)
        if breaks := rules.breaks(recorded, found):
            self.fail("\n  ".join(["this would break older programs:", *breaks]))
        if added := sorted(found - recorded):
            advice = f"these are new; if they are to last for ever, run `{RECORDING}`:"
            self.fail("\n  ".join([advice, *added]))

    def test_libraries(self):
        self.check("libraries")

    def test_headers(self):
        self.check("headers")

    def test_programs(self):
        self.check("programs")

    def test_varlink(self):
        self.check("varlink")

    def test_accepted(self):
        self.check("accepted")

    def test_replies(self):
        self.check("replies")

    def test_python(self):
        self.check("python")

    def test_typescript(self):
        self.check("typescript")


if __name__ == "__main__":
    main()
