"""A study that stops early: its tasks are built a round at a time, for the systems that are still open."""
