"""How large a study must be, what it costs, and what a budget can find."""

from analysis.planning.pilot import pilot_variances
from analysis.planning.plans import Plan, Wish, plan
from analysis.planning.power import TYPICAL, Design, Variances

__all__ = ["TYPICAL", "Design", "Plan", "Variances", "Wish", "pilot_variances", "plan"]
