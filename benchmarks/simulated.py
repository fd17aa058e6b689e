"""Simulated raters, with the variances of the real ones in WebNLG+ 2020."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.coding import codes, count, joint_codes
from analysis.inference.mixed_model import mixed_model

WEBNLG = Path(__file__).resolve().parents[2] / "shared" / "data" / "ratings" / "webnlg2020.csv"
TASK_ITEMS = 8
TYPICAL = {"source": 0.1, "item": 0.3, "rater_by_system": 0.07, "rater": 0.4, "residual": 1.0}
"""Round figures for the benchmarks of speed, which need no data."""
EFFECTS = {
    "rater": ["rater"],
    "source": ["source"],
    "item": ["item"],
    "rater_by_system": ["rater", "system"],
    "rater_by_source": ["rater", "source"],
    "weak_item": ["item"],
    "residual": ["rater", "item"],
}


def webnlg_variances(criterion: str = "Fluency") -> dict[str, float]:
    """Return each effect's variance, in units of the residual's, fitted to the raw 0–100 scores."""
    if not WEBNLG.exists():
        raise SystemExit(f"This benchmark needs {WEBNLG}.")
    table = pd.read_csv(WEBNLG)
    table = table.assign(item=joint_codes(table, ["system", "source"]), score=table[criterion])
    variances = dict(mixed_model(table, raw_unit="points").method.variances)
    raters = table.groupby("rater")["score"].agg(["mean", "size"]).query("size >= 20")
    variances["rater"] = raters["mean"].var() - (sum(variances.values()) / raters["size"]).mean()
    return {name: float(value / variances["residual"]) for name, value in variances.items()}


def layout(
    random: np.random.Generator,
    *,
    systems: int,
    raters: int,
    tasks: int,
    per_item: int = 3,
    shape: str = "tasks",
) -> pd.DataFrame:
    """Return who rates what.

    Shapes: `tasks` keeps a source's items together and shares tasks evenly among raters; `uneven` does so
    with log-normal workloads; `scattered` gives each item its own random raters; `nested` gives each system
    its own sources.
    """
    item = np.arange(tasks * TASK_ITEMS)
    unit = item if shape == "scattered" else item // TASK_ITEMS
    if shape == "uneven":
        luck = random.normal(size=raters) + random.gumbel(size=(count(unit), raters))
        chosen = np.argsort(-luck, axis=1)[:, :per_item]
    else:
        chosen = np.arange(count(unit) * per_item).reshape(-1, per_item) % raters
        for column in chosen.T:
            _swap_apart(random, chosen, column)
    item = np.repeat(item, per_item)
    source = item if shape == "nested" else item // systems
    return pd.DataFrame(
        {"rater": chosen[unit].ravel(), "item": item, "system": item % systems, "source": source}
    )


def _swap_apart(random: np.random.Generator, chosen: np.ndarray, column: np.ndarray) -> None:
    """Shuffle one column of raters among the tasks, never giving a task the same rater twice."""
    for _ in range(8):
        one, other = random.permutation(len(chosen))[: len(chosen) // 2 * 2].reshape(2, -1)
        clash = ((chosen[other] == column[one, None]) | (chosen[one] == column[other, None])).any(axis=1)
        one, other = one[~clash], other[~clash]
        column[one], column[other] = column[other], column[one]


def on_scale(latent: np.ndarray, scale: str) -> np.ndarray:
    if scale == "1–5":
        return (latent + 3).round().clip(1, 5)
    return (latent * 15 + 50).round().clip(0, 100) if scale == "0–100" else latent + 10


@dataclass
class World:
    """A layout, and the true variances of the ratings in it."""

    table: pd.DataFrame
    variances: dict[str, float]

    def __post_init__(self) -> None:
        self.levels = {name: joint_codes(self.table, EFFECTS[name]) for name in self.variances}
        self.system = codes(self.table["system"])
        # The first quarter of the systems are the weak ones, whose items vary more.
        self.reach = {"weak_item": self.system < count(self.system) / 4}

    def rate(self, random: np.random.Generator, effects: np.ndarray) -> np.ndarray:
        """Draw new raters, sources and noise around the systems' true effects."""
        draws = (
            random.normal(0, np.sqrt(self.variances[name]), count(level))[level] * self.reach.get(name, 1)
            for name, level in self.levels.items()
        )
        return effects[self.system] + sum(draws)

    def oracle(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and covariance of generalised least squares with the true variances."""
        covariance = sum(
            self.variances[name] * np.equal.outer(level, level) for name, level in self.levels.items()
        )
        design = np.eye(count(self.system))[self.system]
        whitened = np.linalg.solve(covariance, design)
        spread = np.linalg.inv(design.T @ whitened)
        return spread @ whitened.T, spread
