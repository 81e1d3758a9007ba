"""Fills in a template of docs/man from a program's own help, so that the two cannot differ.

Usage: man_page.py TEMPLATE PROGRAM SETTINGS_FILE INSTALLED_SETTINGS_FILE
"""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

# Its name and value, then what it does, which may go on in lines that are indented further.
OPTION = re.compile(r"^  (--[a-z-]+(?:, --[a-z-]+)*)(?: (\S+))? *(.*(?:\n {4,}.*)*)", re.M)
SETTING = re.compile(r"^#([a-z-]+) = ?(.*)$", re.M)


def escape(text: str) -> str:
    """Keeps dashes and quotes as they are, so that they can be pasted into a shell."""
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ('"', r"\(dq"):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def prose(text: str) -> str:
    return re.sub(r"`([^`]*)`", r"\\fB\1\\fR", escape(text))


def heading(text: str) -> str:
    return f'.SS "{escape(text)}"\n'


def entry(term: str, value: str, meaning: str) -> str:
    sentence = " ".join(meaning.split())
    return f".TP\n\\fB{escape(term)}\\fR \\fI{escape(value)}\\fR\n{prose(sentence)}\n"


def paragraphs(text: str) -> str:
    """Indented lines are code."""
    parts = []
    for code, words in re.findall(r"((?:^  .*\n)+)|((?:^\S.*\n)+)", text, re.M):
        parts.append(f".PP\n.EX\n{escape(code)}.EE\n" if code else f".PP\n{prose(words)}")
    return "".join(parts)


def output_of(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def options(help_text: str, but: str = "") -> str:
    """Leaves out the options that the help text `but` has too."""
    known = {name for name, _, _ in OPTION.findall(but)}
    return "".join(entry(*row) for row in OPTION.findall(help_text) if row[0] not in known)


def verb(help_text: str, overview: str) -> str:
    usage, rest = help_text.removeprefix("Usage: ").split("\n", 1)
    details, rows, example = re.split(r"\n(?:Options|Example):\n", rest)
    body = paragraphs(details).removeprefix(".PP\n")
    return heading(usage) + body + options(rows, but=overview) + paragraphs(example)


def verbs(program: str) -> str:
    overview = output_of(program, "--help")
    table = overview.partition("\nVerbs:\n")[2].partition("\n\n")[0]
    return "".join(
        verb(output_of(program, row.split()[0], "--help"), overview) for row in table.splitlines()
    )


def settings(path: str) -> str:
    """In the file, each setting ends a paragraph of comments, and ## begins a heading."""
    entries = []
    for paragraph in Path(path).read_text().split("\n\n"):
        if paragraph.startswith("## "):
            entries.append(heading(paragraph.strip("# .")))
        elif found := SETTING.search(paragraph):
            comments = re.sub(r"^# ?", "", paragraph[: found.start()], flags=re.M)
            entries.append(entry(f"{found[1]} =", found[2], comments))
    return "".join(entries)


def main() -> None:
    template, program, settings_file, installed_settings_file = sys.argv[1:]
    parts: dict[str, Callable[[], str]] = {
        "CONFIG": lambda: escape(installed_settings_file),
        "OPTIONS": lambda: options(output_of(program, "--help")),
        "SETTINGS": lambda: settings(settings_file),
        "VERBS": lambda: verbs(program),
        "VERSION": lambda: output_of(program, "--version").split()[-1],
    }

    def fill(mark: re.Match[str]) -> str:
        text = parts[mark[1]]().rstrip("\n")
        if not text:
            sys.exit(f"{template}: found nothing to put in place of {mark[0]}")
        return text

    sys.stdout.write(re.sub(r"@([A-Z]+)@", fill, Path(template).read_text()))


if __name__ == "__main__":
    main()
