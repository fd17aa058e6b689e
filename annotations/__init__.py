"""The Django app: studies, tasks, raters and their ratings."""
