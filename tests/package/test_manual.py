"""The installed man pages and shell completions say what the programs' own help says."""

import os
import re

from staged import Staged
from support import VARVE, VARVED, main

OPTION = r"--[a-z][a-z-]*"

BASH_COMPLETES = """
source "$1"
shift
COMP_WORDS=("$@")
COMP_CWORD=$(($# - 1))
compopt() { echo FILES; }
_varve "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


class Manual(Staged):
    def help(self, *words):
        return self.run_program([*words, "--help"]).stdout

    def rows(self, heading, *words):
        table = self.help(VARVE, *words).partition(f"{heading}:\n")[2].partition("\n\n")[0]
        names = [row.split()[0] for row in table.splitlines()]
        self.assertTrue(names)
        return names

    def page(self, name):
        words = ["man", "--warnings", "--local-file", self.installed(name)]
        done = self.run_program(words, env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_each_verb_has_every_line_of_its_help(self):
        sections = re.split(r"^   varve (?=[a-z])", self.page("varve.1"), flags=re.M)[1:]
        verbs = self.rows("Verbs")
        self.assertEqual([section.split()[0] for section in sections], verbs)
        for verb, section in zip(verbs, sections, strict=True):
            shown = " ".join(f"Usage: varve {section}".split())
            for line in self.help(VARVE, verb).replace("`", "").splitlines():
                if not re.match(r"Options:|Example:|  --json |  --help ", line):
                    self.assertIn(" ".join(line.split()), shown)

    def test_the_other_programs_pages_have_every_option(self):
        for page in self.stage.rglob("*.8"):
            wanted = set(re.findall(OPTION, self.help(self.installed(f"bin/{page.stem}"))))
            self.assertEqual(wanted - set(re.findall(OPTION, self.page(page.name))), set())
        self.assertIn("--root", self.page("varved.8"))

    def test_the_page_of_settings_has_each_option_that_the_file_takes(self):
        def is_setting(name):
            words = [VARVED, "--root", self.root, "--check-config", "--config"]
            done = self.run_program([*words, self.file("conf", f"{name} = ?\n")], status=2)
            return "not a setting" not in done.stderr

        names = {option[2:] for option in re.findall(OPTION, self.help(VARVED))}
        listed = re.findall(r"^ +([a-z-]+) =", self.page("varved.conf.5"), re.M)
        self.assertEqual(set(listed), set(filter(is_setting, names)))

    def bash(self, *words):
        script = self.installed("completions/varve")
        return self.run_program(["bash", "-c", BASH_COMPLETES, "-", script, VARVE, *words]).stdout

    def test_bash_completes_verbs_options_and_values(self):
        cases = [
            ([""], self.rows("Verbs")),
            (["up"], ["upsert", "update"]),
            (["--json", "sea"], ["search"]),
            (["search", "books", "--"], self.rows("Options", "search")),
            (["drop", "search", "--"], ["--json", "--help"]),
            (["search", "books", "--match", ""], ["any", "all"]),
            (["search", "books", "--match", "="], ["any", "all"]),
            (["search", "books", "--match", "=", "an"], ["any"]),
            (["search", "books", "--limit", ""], []),
            (["search", "--count", ""], ["FILES"]),
            (["create", "books", "--schema", ""], ["FILES"]),
        ]
        for words, offered in cases:
            with self.subTest(words):
                self.assertEqual(self.bash(*words).split(), offered)


if __name__ == "__main__":
    main()
