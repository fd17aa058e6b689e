"""Where raters come from: one module for each marketplace, behind `base.Marketplace`."""

from annotations.domain.browse import campaign_of
from annotations.markets.base import Marketplace
from annotations.markets.mturk import MTurk
from annotations.markets.panel import Panel
from annotations.markets.prolific import Prolific
from annotations.models import Study

MARKETS: dict[str, type[Marketplace]] = {"prolific": Prolific, "panel": Panel, "mturk": MTurk}


def market_of(study: Study) -> Marketplace:
    campaign = campaign_of(study)
    return MARKETS[study.market](campaign)
