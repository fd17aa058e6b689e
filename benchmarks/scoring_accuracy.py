"""Real models against the plain computation and the published correlations, and memory against file size.

python -m benchmarks.scoring_accuracy [plain] [hinge] [memory]
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from analysis.acceptability import Scorer
from analysis.table_writer import write_table
from analysis.tables import read_table
from tests.support.plain_scores import plain_log_probabilities
from tests.support.tiny_models import tiny_causal

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MODELS = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
)
# The peak that the system reports to a parent would include the parent's own.
RUN = """
import sys, evalsite.cli
evalsite.cli.main()
print(open("/proc/self/status").read(), file=sys.stderr)
"""
PUBLISHED = {"lp": 0.19, "mean_lp": -0.06, "pen_lp": 0.20}  # Orlov and Artemova 2022, Table 5.


def command(*arguments):
    """Return what `evalsite score` printed, and its peak memory in MB."""
    finished = subprocess.run(
        [sys.executable, "-c", RUN, "score", *arguments, "--json"], capture_output=True, check=True
    )
    return json.loads(finished.stdout), int(re.findall(rb"VmHWM:\s*(\d+)", finished.stderr)[0]) / 1024


def plain(_folder):
    table = read_table(DATA / "hinge/rated.csv")
    short = table[table["Hinglish"].str.len() + table["English"].str.len() < 90].head(4)
    texts, contexts = short["Hinglish"].tolist(), ["", "", *short["English"][2:]]
    gaps = []
    for name in MODELS:
        scorer = Scorer(name)
        expected = [lp for lp, _ in plain_log_probabilities(name, texts, contexts, masked=scorer.masked)]
        gaps.append((scorer.score(texts, contexts)["lp"] - expected).abs().max())
        print(f"{name}: within {gaps[-1]:.1e} of the plain computation", flush=True)
    return max(gaps) <= 1e-3


def hinge(folder):
    options = ["--text", "Hinglish", "--human", "Average rating", "--model", MODELS[0]]
    result, _ = command(DATA / "hinge/rated.csv", *options, "--out", folder / "hinge.csv")
    for name, found in result["correlations"].items():
        print(f"HinGE {name}: {found['pearson']:.3f} (published: {PUBLISHED.get(name, 'none')})")
    print(*result["notes"], sep="\n")
    return all(abs(result["correlations"][name]["pearson"] - r) <= 0.03 for name, r in PUBLISHED.items())


def memory(folder):
    """A tiny model, so that it hides nothing."""
    model = tiny_causal(folder / "model")
    peaks = []
    for rows in (20_000, 200_000):
        write_table(
            folder / "in.csv", ["text", "notes"], ([f"The cat sat {n}", f"{n} " * 60] for n in range(rows))
        )
        peaks.append(
            command(folder / "in.csv", "--model", model, "--languages", "en", "--out", folder / "out.csv")[1]
        )
        print(
            f"{rows:,} rows, {(folder / 'in.csv').stat().st_size / 1e6:.0f} MB: peak {peaks[-1]:.0f} MB",
            flush=True,
        )
    return peaks[1] <= 1.05 * peaks[0]


def main():
    checks = {check.__name__: check for check in (plain, hinge, memory)}
    with tempfile.TemporaryDirectory() as folder:
        missed = [name for name in sys.argv[1:] or checks if not checks[name](Path(folder))]
    raise SystemExit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
