"""A plan as tables and sentences, for the terminal and the site."""

from analysis.planning.plans import Plan, Size
from analysis.report.table import COUNT, NUMBER, PERCENT, Column, Style, Table, tabulate

_MONEY = Style("{:,.2f}".format)
_COLUMNS: list[Column[Size]] = [
    Column("ratings_per_item", "Ratings an item", COUNT, lambda size: size.ratings_per_item),
    Column("sources", "Sources", COUNT, lambda size: size.sources),
    Column("raters", "Raters", COUNT, lambda size: size.raters),
    Column("assignments", "Assignments", COUNT, lambda size: size.assignments),
    Column("paid_ratings", "Paid ratings", COUNT, lambda size: size.paid_ratings),
    Column("cost", "Cost", _MONEY, lambda size: size.cost),
    Column("power", "Power", PERCENT, lambda size: size.power),
    Column("finds", "Finds", NUMBER, lambda size: size.finds),
]


def plan_sentences(plan: Plan) -> list[str]:
    wish, sentences = plan.wish, []
    power = f"{100 * wish.power:g}% power"

    def costing(cost: float) -> str:
        return f", and costs {cost:,.2f}" if wish.reward else ""

    def finding(size: Size) -> str:
        wished = f"{wish.difference:g} with {size.power:.0%}"
        return f"find a difference of {size.finds:.2f} z with {power}, and one of {wished}."

    if size := plan.at_hand:
        sentences.append(f"With {size.sources:,} sources and {size.raters:,} raters, you can {finding(size)}")
    if size := plan.needed:
        sentences.append(
            f"To find a difference of {wish.difference:g} z among {wish.systems} systems with {power}, you "
            f"need {size.sources:,} sources, with each item rated by {size.ratings_per_item:,} of "
            f"{size.raters:,} raters. That is {size.assignments:,} assignments, or {size.paid_ratings:,} "
            f"ratings with the controls{costing(size.cost)}."
        )
    if size := plan.affordable:
        sentences.append(
            f"A budget of {wish.budget:,.2f} buys {size.sources:,} sources. They {finding(size)}"
        )
    if early := plan.stop_early:
        sentences.append(
            f"Stopping early has the same power with {early.sources:,} sources and {early.raters:,} raters. "
            f"At most it takes {early.most_assignments:,} assignments{costing(early.most_cost)}; a pair that "
            f"is so far apart stops on average after {early.expected_share:.0%} of that. Set the negligible "
            f"difference to {early.negligible:g} and the ratings per system to {early.ratings_per_system}, "
            "and let it give up."
        )
    return [*sentences, *plan.advice]


def plan_tables(plan: Plan) -> list[Table]:
    ways = sorted(filter(None, (plan.needed, *plan.alternatives)), key=lambda size: size.ratings_per_item)
    note = "Paid ratings include controls. Agreement can be measured only where an item has two ratings."
    table = tabulate("ways", "Ways to that power", note, ways, _columns(plan)).without("finds")
    return [*filter(None, [table]), curve_table(plan)]


def curve_table(plan: Plan) -> Table:
    note = f"“Finds” is the least difference that is found with {100 * plan.wish.power:g}% power."
    return tabulate("curve", "Power by size", note, plan.curve, _columns(plan)).without(
        "ratings_per_item", "assignments"
    )


def _columns(plan: Plan) -> list[Column[Size]]:
    return [column for column in _COLUMNS if plan.wish.reward or column.key != "cost"]
