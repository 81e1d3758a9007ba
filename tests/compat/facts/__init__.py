"""A module for each part of the interface. Its `gather` gives one-line facts about the build."""

import os
from pathlib import Path

BUILD = Path(os.environ["VARVE_BUILD"])
SOURCE = Path(__file__).resolve().parents[3]
