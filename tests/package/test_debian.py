"""A clone builds packages that lintian accepts, and both do the main job away from the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import BOOKS, SCHEMA, Case, from_lines, keys_of, main, to_lines

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = ["libvarve-client1", "libvarve-dev", "libvarve-reader1", "varve", "varve-trace"]
# Optimising would take most of the time, and the other suites test optimised code.
QUICKLY = {
    "DEB_BUILD_OPTIONS": "noopt noautodbgsym",
    "DEB_CFLAGS_APPEND": "-g0",
    "DEB_CXXFLAGS_APPEND": "-g0",
}


def run(*words, **options):
    done = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if done.returncode != 0:
        raise AssertionError(f"{words}: {done.stdout}")
    return done.stdout


def clone(folder):
    """Goes through a repository of its own, so that uncommitted changes are tested too."""
    origin = folder / "origin.git"
    environment = {"PATH": os.environ["PATH"]}
    run("git", "init", "--bare", origin, env=environment)
    identity = ["-c", "user.name=Varve Tests", "-c", "user.email=tests@example.org"]
    git = ["git", f"--git-dir={origin}", f"--work-tree={CHECKOUT}", *identity]
    run(*git, "add", "--all", env=environment)
    run(*git, "commit", "--message=The working tree", env=environment)
    run("git", "clone", origin.as_uri(), folder / "clone", env=environment)
    return folder / "clone"


class Packages(Case):
    @classmethod
    def setUpClass(cls):
        if not (shutil.which("dh") and shutil.which("lintian")):
            raise unittest.SkipTest("this needs debhelper and lintian, which tools/check installs")
        folder = Path(tempfile.mkdtemp(prefix="varve-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.clone = clone(folder)
        run(cls.clone / "tools/package", env=os.environ | QUICKLY)
        cls.output = cls.clone / "build-package"
        cls.packages = {path.name.partition("_")[0]: path for path in cls.output.glob("*.deb")}

    def unpack(self, *names):
        for name in names:
            run("dpkg-deb", "--extract", self.packages[name], self.scratch / "system")
        return self.scratch / "system/usr"

    def do_the_main_job(self, varve):
        def call(verb, *arguments, records=()):
            words = [varve, verb, self.index, *arguments]
            return self.run_program(words, stdin=to_lines(records), env={"PATH": "/nonexistent"})

        call("create", "--schema", "-", records=[SCHEMA])
        call("upsert", records=BOOKS)
        (reply,) = from_lines(call("search", "arctic", "--json").stdout)
        self.assertEqual(keys_of(reply), ["b"])

    def test_lintian_finds_no_error_or_warning(self):
        self.assertEqual(sorted(self.packages), PACKAGES)
        run("lintian", "--no-cfg", "--fail-on=error,warning", *self.packages.values())

    def test_the_clone_does_the_main_job_and_stays_clean(self):
        self.do_the_main_job(self.output / "source/build/varve")
        self.assertEqual(run("git", "-C", self.clone, "status", "--porcelain"), "")

    def test_the_example_searches_what_the_packaged_command_wrote(self):
        self.do_the_main_job(self.unpack("varve") / "bin/varve")
        usr = self.unpack("libvarve-reader1", "libvarve-dev")
        (libraries,) = (path.parent for path in usr.glob("lib/*/pkgconfig"))
        there = {"PKG_CONFIG_LIBDIR": libraries / "pkgconfig", "PKG_CONFIG_SYSROOT_DIR": usr.parent}
        flags = run("pkg-config", "--cflags", "--libs", "varve-reader", env=os.environ | there)
        example = usr / "share/doc/libvarve-dev/examples/reader.c"
        self.run_program(["cc", example, "-o", "reader", *flags.split()])
        words = ["./reader", self.index, "arctic"]
        done = self.run_program(words, env={"LD_LIBRARY_PATH": libraries})
        self.assertRegex(done.stdout, r'^matches: 1\n\d\.\d+ \{"id":"b",')

    def test_installing_makes_the_user_then_the_root_and_then_starts_the_service(self):
        script = run("dpkg-deb", "--info", self.packages["varve"], "postinst")
        steps = [
            r"systemd-sysusers .*varve\.conf",
            r"systemd-tmpfiles .*--create varve\.conf",
            r"enable 'varved\.service'",
            r"deb-systemd-invoke \S+ 'varved\.service'",
        ]
        self.assertRegex(script, re.compile(".*".join(steps), re.S))
        settings = run("dpkg-deb", "--info", self.packages["varve"], "conffiles")
        self.assertEqual(settings, "/etc/varve/varved.conf\n")


if __name__ == "__main__":
    main()
