"""Lucene, on a JVM with its vector module."""

import os
import shutil
from pathlib import Path

from harness.cache import digest
from harness.driver import Driver
from harness.engines.engine import DRIVER_SOURCES, ROUNDED_LENGTHS_TOLERANCE, Engine, Folders
from harness.engines.toolchain import find_tool, install_with_micromamba, run_tool
from harness.failure import BenchError
from harness.report import progress
from harness.request import Action, Request

LEAST_JAVA = 21
SOURCES = DRIVER_SOURCES / "lucene"
JVM_OPTIONS = [
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    # The collector with the best throughput, and a heap that never has to grow.
    "-XX:+UseParallelGC",
    "-Xms2g",
    "-Xmx2g",
    # The JVM's own counters are a mapped file, which would count among the bytes written.
    "-XX:-UsePerfData",
]


def find_javac(cache: Path) -> Path:
    prefix = cache / "jdk"
    homes = [*sorted(Path("/usr/lib/jvm").glob("*"), reverse=True), prefix]
    if java_home := os.environ.get("JAVA_HOME"):
        homes.insert(0, Path(java_home))
    javac = find_tool("javac", (LEAST_JAVA,), [home / "bin" for home in homes])
    if javac:
        return javac.resolve()
    remedy = f"Lucene needs JDK {LEAST_JAVA} or later: point JAVA_HOME at one"
    install_with_micromamba(f"openjdk={LEAST_JAVA}", prefix, remedy)
    return (prefix / "bin" / "javac").resolve()


def build(javac: Path, folder: Path) -> None:
    if not shutil.which("mvn"):
        raise BenchError("Lucene is fetched by Maven: install the package maven")
    progress("fetching Lucene and compiling its driver")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SOURCES, folder)
    goal = ["dependency:copy-dependencies", "-DoutputDirectory=jars"]
    run_tool(["mvn", "--batch-mode", "--file", folder / "pom.xml", *goal])
    sources = sorted(folder.glob("*.java"))
    run_tool([javac, "-cp", folder / "jars" / "*", "-d", folder / "classes", *sources])


class LuceneDriver(Driver):
    def version(self) -> str:
        version = super().version()
        vectors = "on" if "vector incubator API enabled" in self.log() else "**off**"
        return f"{version}, vector module {vectors}"


class Lucene(Engine):
    name = "Lucene"
    needs_warm_up = True
    thread_choices = (1, 2)
    ranking_tolerance = ROUNDED_LENGTHS_TOLERANCE

    def __init__(self, folders: Folders) -> None:
        javac = find_javac(folders.cache)
        folder = folders.cache / "lucene"
        self.recipe = digest(SOURCES)
        stamp = folder / f"built-{digest(str(javac), self.recipe)}"
        if not stamp.exists():
            build(javac, folder)
            stamp.touch()
        class_path = f"{folder / 'classes'}{os.pathsep}{folder / 'jars' / '*'}"
        self.java = [str(javac.with_name("java")), *JVM_OPTIONS, "-cp", class_path]

    def start(self) -> Driver:
        return LuceneDriver(self.name, [*self.java, "Driver"])

    def plans(self, request: Request) -> int:
        return 2 if request.action is Action.FACET else 1
