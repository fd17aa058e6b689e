"""Sign α and interval α against other packages, on simulated ratings.

    python -m benchmarks.agreement_speed

Needs `evalica`, which is not a dependency, and about 7 GB for the dense sign matrix. The other packages
get their rater-by-item matrix ready-made and off the clock. Exits with 1 if a target is missed.
"""

import time
from collections.abc import Callable

import krippendorff
import numpy as np
import pandas as pd

from analysis.agreement.alpha import alpha
from analysis.agreement.sign_alpha import sign_alpha
from benchmarks.simulated import TYPICAL, World, layout, on_scale

SIGN_TARGET, INTERVAL_TARGET = 200, 2


def fastest(function: Callable[[], float | None], repeats: int) -> tuple[float, float | None]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), value


def ratings(scale: str, **design: object) -> pd.DataFrame:
    random = np.random.default_rng(1)
    world = World(layout(random, systems=8, **design), TYPICAL)
    return world.table.assign(score=on_scale(world.rate(random, np.linspace(-0.5, 0.5, 8)), scale))


def dense_sign_alpha(matrix: np.ndarray) -> float:
    """Each pair in one direction only, which halves the work; the value is then slightly different."""
    first, second = np.triu_indices(matrix.shape[1], 1)
    return krippendorff.alpha(
        np.sign(matrix[:, first] - matrix[:, second]),
        value_domain=[-1, 0, 1],
        level_of_measurement=lambda v1, v2, **_: np.maximum(0, -np.sign(v1 * v2)),
    )


def compare_sign(shape: str) -> bool:
    table = ratings("1–5", raters=59, tasks=429, shape=shape)
    matrix = table.pivot_table("score", "rater", "item").to_numpy()
    ours, found = fastest(lambda: sign_alpha(table), 20)
    dense, value = fastest(lambda: dense_sign_alpha(matrix), 2)
    assert found.exact
    values = f"{found.value:.3f}, {value:.3f}"
    print(f"| {shape} | {ours * 1e3:.1f} ms | {dense:.1f} s | {dense / ours:,.0f}× | {values} |")
    return dense / ours >= SIGN_TARGET


def compare_interval(evalica: object, raters: int, per_item: int, scale: str) -> bool:
    table = ratings(
        scale, raters=raters, per_item=per_item, tasks=-(-100_000 // (8 * per_item)), shape="scattered"
    )
    table = table.sample(frac=1, random_state=1)
    frame = table.pivot_table("score", "rater", "item")
    matrix = frame.to_numpy()
    ours, value = fastest(lambda: alpha(table, "interval"), 20)
    theirs = [
        fastest(lambda: evalica.alpha(frame, distance="interval").alpha, 20),
        fastest(lambda: krippendorff.alpha(matrix, level_of_measurement="interval"), 3),
    ]
    assert all(abs(value - other) < 1e-9 for _, other in theirs)
    cells = " | ".join(f"{seconds * 1e3:,.1f} ms ({seconds / ours:,.1f}×)" for seconds, _ in theirs)
    print(f"| {raters} raters, {per_item} per item, {scale} | {ours * 1e3:.1f} ms | {cells} |", flush=True)
    return all(seconds / ours >= INTERVAL_TARGET for seconds, _ in theirs)


def main() -> int:
    try:
        import evalica
    except ImportError:
        raise SystemExit("This benchmark compares with evalica: pip install evalica") from None
    print(
        "Interval α on 100,000 ratings\n\n| Design | Evalsite | evalica | krippendorff |\n|---|---|---|---|"
    )
    designs = [(5, 5, "1–5"), (200, 3, "1–5"), (5, 5, "0–100"), (200, 3, "0–100")]
    passed = [compare_interval(evalica, *design) for design in designs]
    print("\nSign α on 3,432 items and 59 raters\n")
    print("| Design | Evalsite | Dense | Speed-up | Values |\n|---|---|---|---|---|")
    passed += [compare_sign(shape) for shape in ("tasks", "uneven", "scattered")]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
