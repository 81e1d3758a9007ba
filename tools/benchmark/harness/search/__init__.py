"""The parts of the search measures: what is asked, what is right, and how it is timed."""
