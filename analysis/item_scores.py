"""Each item's own result, which is what a study without systems is for."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.coding import codes, first_rows, means, modes, named_codes
from analysis.judgments import is_numeric, judgments, numbers
from analysis.kinds import ANALYSERS
from analysis.ratings import Ratings
from analysis.results import QuestionResult


def item_scores(
    ratings: Ratings,
    item: "pd.Series[Any]",
    questions: Iterable[tuple[QuestionResult, pd.DataFrame]],
    doubtful: Collection[str],
) -> pd.DataFrame:
    """Return `Analysis.items`, from each question's kept answers. `item` is that of `coded_rows`."""
    columns: dict[str, pd.Series[Any]] = {}
    for result, kept in questions:
        if len(kept):
            table = ANALYSERS[result.kind].shown(result, kept)
            found, trusted = _summary(table), table[~table["rater"].isin(doubtful)]
            if 0 < len(trusted) < len(table):
                main = found.columns[1]
                found[f"{main}_without_doubtful"] = _summary(trusted)[main]
            columns |= {f"{result.name}_{name}": found[name] for name in found.columns}
    scores = pd.DataFrame(columns).sort_index()
    rated = scores.index.to_numpy(dtype=np.int64)
    facts = ratings.rows.iloc[first_rows(codes(item))[rated]].set_axis(scores.index)
    wanted = {"system": "system", "source": "source", "text": _text_column(ratings)}
    known = {role: facts[name] for role, name in wanted.items() if name in facts.columns}
    return pd.DataFrame(known | dict(scores)).set_axis(item.cat.categories[rated].rename("item"))


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    """Indexed by the item's place among all items. The main figure is the second column."""
    item = codes(table["item"])
    columns: dict[str, Any] = {"ratings": np.bincount(item)}
    if is_numeric(table):
        columns["mean"] = means(item, numbers(table))
        if "z" in table.columns:
            columns["z"] = means(item, numbers(table, "z"))
    else:
        judged = judgments(table)
        commonest = modes(judged.item, judged.score)
        columns["answer"] = np.array(named_codes(table["score"])[1], dtype=object)[commonest.astype(int)]
        columns["share"] = means(judged.item, (judged.score == commonest[judged.item]).astype(float))
    return pd.DataFrame(columns, index=table["item"].cat.codes.to_numpy(dtype=np.int64)[first_rows(item)])


def _text_column(ratings: Ratings) -> str:
    """A HIT has no text of its own, but its first input usually says what it was about."""
    inputs = (name for name in ratings.rows.columns if name.startswith("Input."))
    return ratings.columns.get("text") or next(inputs, "text")
