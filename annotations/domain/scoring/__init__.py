"""Scoring a study's items with language models."""
