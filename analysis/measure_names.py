"""The names of the acceptability measures, which scoring writes and the reader of exports recognises."""

MEASURES = ("lp", "mean_lp", "pen_lp", "norm_lp", "slor")
