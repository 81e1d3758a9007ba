"""Runs Varve beside its peers on the same work, and prints the figures as Markdown."""
