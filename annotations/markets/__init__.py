"""Where raters come from: one module for each marketplace, behind `domain.marketplace.Marketplace`."""


def __getattr__(name):  # TEMPORARY
    from annotations.domain import marketplace

    if name == "MARKETS":
        return marketplace.markets()
    if name == "market_of":
        return marketplace.market_of
    raise AttributeError(name)
