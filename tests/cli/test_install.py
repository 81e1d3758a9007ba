"""What `meson install` leaves is enough to build against, and the libraries are good guests."""

import os
import re
import unittest
from pathlib import Path

from staged import Staged
from support import BOOKS, SCHEMA, main, to_lines

EXAMPLE = Path(__file__).resolve().parents[2] / "docs/examples/reader.c"
FILTER_BUILDER = Path(__file__).resolve().with_name("filter_builder.c")
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
LIBRARIES = ("reader", "client")


class Installed(Staged):
    @classmethod
    def setUpClass(cls):
        if os.environ["VARVE_SANITIZE"] != "none":
            raise unittest.SkipTest("a sanitized library needs a sanitized program")
        super().setUpClass()

    def flags(self, library):
        environment = os.environ | {
            "PKG_CONFIG_LIBDIR": str(self.installed(f"varve-{library}.pc").parent),
            "PKG_CONFIG_SYSROOT_DIR": str(self.stage),
        }
        words = ["pkg-config", "--cflags", "--libs", f"varve-{library}"]
        return self.run_program(words, env=environment).stdout.split()

    def test_the_example_searches_what_the_installed_command_wrote(self):
        varve, bare = self.installed("bin/varve"), {"PATH": "/nonexistent"}
        create = [varve, "create", self.index, "--schema", "-"]
        self.run_program(create, stdin=to_lines([SCHEMA]), env=bare)
        self.run_program([varve, "upsert", self.index], stdin=to_lines(BOOKS), env=bare)
        self.run_program(["cc", *WARNINGS, EXAMPLE, "-o", "reader", *self.flags("reader")])
        staged = {"LD_LIBRARY_PATH": str(self.installed("libvarve-reader.so").parent)}
        done = self.run_program(["./reader", self.index, "arctic"], env=staged)
        self.assertRegex(done.stdout, r'^matches: 1\n\d\.\d+ \{"id":"b",.*\}\n$')
        done = self.run_program(["./reader", "absent", "fox"], env=staged, status=1)
        self.assertIn("absent: no such index", done.stderr)

    def test_a_program_builds_filters(self):
        self.create(BOOKS)
        self.run_program(["cc", *WARNINGS, FILTER_BUILDER, "-o", "filters", *self.flags("reader")])
        staged = {"LD_LIBRARY_PATH": str(self.installed("libvarve-reader.so").parent)}
        done = self.run_program(["./filters", self.index], env=staged)
        *found, mistyped, empty = done.stdout.splitlines()
        self.assertEqual(found, ["a", "b", "ac", "bc", "abc"])
        self.assertIn('"year"', mistyped)
        self.assertIn("empty", empty)

    def test_each_header_compiles_alone_and_links_as_cpp(self):
        for library in LIBRARIES:
            with self.subTest(library):
                source = self.file(
                    "main.cc",
                    f"#include <varve/{library}.h>\n"
                    f"int main() {{ varve_{library}_close(nullptr); }}\n",
                )
                self.run_program(["c++", "-std=c++11", *WARNINGS, source, *self.flags(library)])

    def test_one_program_asks_both_libraries_for_their_versions(self):
        source = self.file(
            "main.c",
            "#include <stdio.h>\n#include <varve/client.h>\n#include <varve/reader.h>\n"
            'int main(void) { printf("%s %s", varve_reader_version(), varve_client_version()); }\n',
        )
        flags = [*self.flags("reader"), *self.flags("client")]
        self.run_program(["cc", *WARNINGS, source, "-o", "versions", *flags])
        staged = {"LD_LIBRARY_PATH": str(self.installed("libvarve-reader.so").parent)}
        _, version = self.run_program([self.installed("bin/varve"), "--version"]).stdout.split()
        self.assertEqual(self.run_program(["./versions"], env=staged).stdout.split(), [version] * 2)

    def test_the_libraries_export_what_their_headers_declare_and_no_more(self):
        for library in LIBRARIES:
            with self.subTest(library):
                path = self.installed(f"libvarve-{library}.so")
                table = self.run_program(["nm", "--dynamic", "--defined-only", path]).stdout
                # Type A marks the name of a symbol version.
                exported = set(re.findall(r"^\w+ [^A] (\w+)", table, re.M))
                self.assertEqual(
                    {name for name in exported if not name.startswith("varve_")}, set()
                )
                header = self.installed(f"{library}.h").read_text()
                if library == "reader":
                    header += self.installed("filter.h").read_text()
                declared = set(re.findall(r"^\w[\w *]*\b(varve_\w+)\(", header, re.M))
                self.assertIn(f"varve_{library}_open", declared)
                self.assertEqual(declared - exported, set())

    def test_the_libraries_bring_no_allocator_and_the_reader_no_writer_code(self):
        def needs(name):
            return self.run_program(["ldd", self.installed(name)]).stdout

        self.assertIn("libmimalloc", needs("varved"))
        self.assertNotIn("mimalloc", needs("libvarve-client.so"))
        self.assertNotRegex(needs("libvarve-reader.so"), r"mimalloc|simdjson|uring|stdc\+\+")


if __name__ == "__main__":
    main()
