"""A test case that has the build installed in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import Case


class Staged(Case):
    @classmethod
    def setUpClass(cls):
        cls.stage = Path(tempfile.mkdtemp(prefix="varve-"))
        cls.addClassCleanup(shutil.rmtree, cls.stage)
        install = ["meson", "install", "-C", os.environ["VARVE_BUILD"], "--no-rebuild", "--quiet"]
        subprocess.run([*install, "--destdir", cls.stage], check=True)

    def installed(self, pattern):
        (path,) = (path for path in self.stage.rglob(pattern) if path.is_file())
        return path
