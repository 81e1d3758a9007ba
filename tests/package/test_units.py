"""systemd's own tools accept the units, and make the users and the root that they expect."""

import os
import shlex
import stat
import unittest

from staged import Staged
from support import main

UNITS = ["varved.service", "varved.socket", "varved-search.socket"]


class Units(Staged):
    def staged_units(self):
        """Copies of them, which name the programs and the settings where those lie now."""
        prefix = self.installed("bin/varved").parents[1].relative_to(self.stage)
        settings = self.installed("varved.conf").relative_to(self.stage)
        for name in UNITS:
            text = self.installed(name).read_text()
            for path in (prefix / "bin/varved", settings):
                text = text.replace(f"/{path}", str(self.stage / path))
            yield self.file(name, text)

    def test_systemd_finds_nothing_wrong(self):
        done = self.run_program(["systemd-analyze", "verify", "--man=no", *self.staged_units()])
        # An unknown setting is only a warning.
        self.assertNotIn("varve", done.stdout + done.stderr)

    def test_the_exposure_is_at_most_two(self):
        words = ["systemd-analyze", "security", "--offline=true", "--threshold=20"]
        done = self.run_program([*words, self.installed("varved.service")])
        self.assertIn("Overall exposure level for varved.service", done.stdout)

    def test_a_reload_first_checks_the_installed_settings(self):
        service, *_ = self.staged_units()
        check = service.read_text().partition("ExecReload=")[2].partition("\n")[0]
        self.run_program(shlex.split(check))
        settings = self.installed("varved.conf")
        self.addCleanup(settings.write_text, settings.read_text())
        settings.write_text("bulk-nice = loud\n")
        self.assertIn("varved.conf:1", self.run_program(shlex.split(check), status=2).stderr)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give files away")
    def test_the_root_belongs_to_the_service_and_is_managed(self):
        (self.scratch / "etc").mkdir()
        there = f"--root={self.scratch}"
        self.run_program(["systemd-sysusers", there, self.installed("sysusers.d/varve.conf")])
        self.run_program(
            ["systemd-tmpfiles", there, "--create", self.installed("tmpfiles.d/varve.conf")]
        )

        def numbers(table):
            rows = (self.scratch / "etc" / table).read_text().splitlines()
            return {row.split(":")[0]: int(row.split(":")[2]) for row in rows}

        root = self.scratch / "var/lib/varve"
        self.assertEqual(root.stat().st_uid, numbers("passwd")["varve"])
        self.assertEqual(root.stat().st_gid, numbers("group")["varve-search"])
        self.assertIn("varve-write", numbers("group"))
        self.assertEqual(stat.S_IMODE(root.stat().st_mode), 0o751)
        self.assertTrue((root / "managed").exists())


if __name__ == "__main__":
    main()
