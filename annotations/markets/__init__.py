"""Where raters come from: one module for each marketplace, behind `domain.marketplace.Marketplace`."""
