"""The commands of FAISS's driver, which serves one set with one thread, and their replies.

version                 FAISS's version
build INDEX             the time to train and fill the index that this factory string names
save INDEX FILE         nothing, once the index is built, with every core, and written
read INDEX FILE         nothing; the driver keeps every index that it has built or read
search INDEX SETTINGS N WAY
                        the answers to the first N queries, asked `singly` or as one `batch`
truth FILE FOLDER       nothing, once the folder has the true neighbours among the file's rows
"""

from pathlib import Path

from harness.engines.engine import Folders
from harness.process import DriverProcess
from harness.report import progress
from harness.vectors.answers import Answers, Truth
from harness.vectors.cache import script_command, set_folder
from harness.vectors.sets import QUERIES, VectorSet


class Faiss(DriverProcess):
    def __init__(self, folders: Folders, vectors: VectorSet) -> None:
        self.folder = set_folder(folders, vectors)
        super().__init__("FAISS", script_command(folders, "faiss_driver.py", vectors.name))

    def version(self) -> str:
        return self.ask("version")

    def build(self, factory: str) -> int:
        return int(self.ask("build", factory))

    def open_cached(self, factory: str) -> None:
        path = self.folder / f"faiss-{self.version()}-{factory}"
        if not path.exists():
            progress(f"building FAISS's {factory} of {self.folder.name}, once")
            self.ask("save", factory, path)
        self.ask("read", factory, path)

    def search(
        self, factory: str, settings: str = "", count: int = QUERIES, batch: bool = False
    ) -> Answers:
        way = "batch" if batch else "singly"
        return Answers.from_reply(self.ask("search", factory, settings, count, way))

    def truth_among(self, rows: Path) -> Truth:
        self.ask("truth", rows, rows.parent)
        return Truth(rows.parent)
