"""Giving a newcomer their number, however they came."""

from annotations.models import Rater, Study


def new_rater(study: Study, key: str, *, invited_as: str = "", market_id: str = "") -> Rater:
    """The next rater of a locked study, not saved yet."""
    study.rater_count += 1
    return Rater(study=study, number=study.rater_count, key=key, invited_as=invited_as, market_id=market_id)
