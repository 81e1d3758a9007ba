"""The shared libraries' sonames, version nodes and symbols."""

from facts import BUILD

LIBRARIES = ["libreader/libvarve-reader.so", "ipc/libvarve-client.so"]


def rows(case, *words):
    return [line.split() for line in case.run_program(words).stdout.splitlines()]


def describe(case, path):
    (soname,) = (row[1] for row in rows(case, "objdump", "-p", path) if row[:1] == ["SONAME"])
    yield f"{path.name} has the soname {soname}"
    for _, kind, name in rows(case, "nm", "-D", "--defined-only", "--with-symbol-versions", path):
        if kind == "A":
            yield f"{path.name} has the version {name.partition('@')[0]}"
        else:
            # A program that is already linked does not mind which version is the default.
            yield f"{path.name} exports {name.replace('@@', '@')}"


def gather(case):
    for library in LIBRARIES:
        yield from describe(case, BUILD / library)
