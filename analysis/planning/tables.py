"""A plan as tables and sentences, for the terminal and the site."""

from analysis.planning.plans import Plan, Size
from analysis.report.table import COUNT, NUMBER, PERCENT, Column, Style, Table, tabulate

_MONEY = Style("{:,.2f}".format)
_COLUMNS: list[Column[Size]] = [
    Column("ratings_per_item", "Ratings an item", COUNT, lambda size: size.ratings_per_item),
    Column("sources", "Sources", COUNT, lambda size: size.sources),
    Column("raters", "Raters", COUNT, lambda size: size.raters),
    Column("assignments", "Paid tasks", COUNT, lambda size: size.assignments),
    Column("paid_ratings", "Paid ratings", COUNT, lambda size: size.paid_ratings),
    Column("cost", "Cost", _MONEY, lambda size: size.cost),
    Column("power", "Power", PERCENT, lambda size: size.power),
    Column("finds", "Finds", NUMBER, lambda size: size.finds),
]


def plan_sentences(plan: Plan) -> list[str]:
    wish, sentences = plan.wish, []
    goal = f"a difference of {wish.difference:g} z among {wish.systems} systems with {wish.power:.0%} power"
    if size := plan.needed:
        sentences.append(
            f"To find {goal}, you need {size.sources:,} sources, with each item rated by "
            f"{size.ratings_per_item:,} of {size.raters:,} raters. That is {size.paid_ratings:,} paid "
            f"ratings, and costs {size.cost:,.2f}."
        )
    if size := plan.affordable:
        sentences.append(
            f"A budget of {wish.budget:,.2f} buys {size.sources:,} sources. They find a difference of "
            f"{size.finds:.2f} z with {wish.power:.0%} power, and one of {wish.difference:g} with "
            f"{size.power:.0%}."
        )
    if early := plan.stop_early:
        sentences.append(
            f"With stop_early: {{negligible: {early.negligible:g}, ratings_per_system: "
            f"{early.ratings_per_system}, give_up: true}}, {early.sources:,} sources and {early.raters:,} "
            f"raters, the same power costs at most {early.most_cost:,.2f}. A pair that is so far apart "
            f"stops on average after {early.expected_cost / (early.most_cost or 1):.0%} of that."
        )
    return [*sentences, *plan.advice]


def plan_tables(plan: Plan) -> list[Table]:
    ways = sorted(filter(None, (plan.needed, *plan.alternatives)), key=lambda size: size.ratings_per_item)
    note = "Paid ratings include controls. Agreement can be measured only where an item has two ratings."
    table = tabulate("ways", "Ways to that power", note, ways, _COLUMNS).without("finds")
    return [*filter(None, [table]), curve_table(plan)]


def curve_table(plan: Plan) -> Table:
    note = f"“Finds” is the least difference that is found with {plan.wish.power:.0%} power."
    return tabulate("curve", "Power by size", note, plan.curve, _COLUMNS).without(
        "ratings_per_item", "assignments"
    )
