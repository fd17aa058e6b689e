"""Scores for systems, with intervals and tests that allow for shared raters and sources."""
