"""Stopping a study as soon as its comparisons are decided, without raising the error rate."""
