"""The ratings that a command is pointed to: a file, or a stored study."""

import argparse
from typing import Any

from analysis.ratings import Ratings


def read_input(args: argparse.Namespace, options: dict[str, Any]) -> tuple[Ratings, str, str | None]:
    """Return the ratings, their title, and what every report of them must say."""
    from analysis.reading import ratings_from_table, read_ratings

    if args.file:
        return read_ratings(args.file, **options), args.file.name, None

    from evalsite.bootstrap import start_django

    start_django()
    from annotations.domain.export import ratings_frame
    from annotations.domain.studies import get_study

    study = get_study(args.study)
    ratings = ratings_from_table(ratings_frame(study), name=f"study {args.study}", **options)
    return ratings, study.title, study.notice
