"""Sentences scored per second, beside minicons at its best batch size, on the same sentences and threads.

    python -m benchmarks.scoring_speed --minicons PYTHON

PYTHON is the interpreter of an environment with minicons and transformers 4.57. Loading a model is not timed.
"Ceiling" is the ratio that the model's matrix products alone would give, at this processor's best rate.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import torch

from analysis.acceptability import Scorer
from analysis.acceptability.engines.layers import Dense
from analysis.tables import read_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TEXTS = {
    "lau2020": ("lau2020/context-none-ratings.csv", "sentence"),
    "HinGE": ("hinge/rated.csv", "Hinglish"),
}
CASES = [
    ("openai-community/gpt2", "lau2020", 160, (2, 4, 8)),
    ("openai-community/gpt2", "HinGE", 64, (1, 2, 4)),
    ("google-bert/bert-base-uncased", "lau2020", 10, (1, 2)),
    ("google-bert/bert-base-multilingual-cased", "lau2020", 6, (1, 2)),
]
EXACT_TARGET, FAST_TARGET = 3, 6
PEER = """
import json, sys, time, torch
from minicons import scorer
name, masked, threads, texts, sizes = json.load(sys.stdin)
torch.set_num_threads(threads)
model = (scorer.MaskedLMScorer if masked else scorer.IncrementalLMScorer)(name, "cpu")
options = {"reduction": lambda scores: scores.sum(0).item(), **({} if masked else {"bos_token": True})}
model.sequence_score(["A first call is slower."], **options)
runs = []
for size in sizes:
    began = time.perf_counter()
    batches = [model.sequence_score(texts[at : at + size], **options) for at in range(0, len(texts), size)]
    runs.append((time.perf_counter() - began, size, sum(batches, [])))
print(json.dumps(min(runs)))
"""


def timed(scorer, texts):
    scorer.score(["A first call is slower."])
    began = time.perf_counter()
    scores = scorer.score(texts)
    return time.perf_counter() - began, scores


def best_rate():
    """Floating-point operations a second, in 32 bits."""
    layer, inputs = Dense(torch.randn(3072, 768), None, torch.float32), torch.randn(2048, 768)
    times = []
    for _ in range(20):
        began = time.perf_counter()
        layer(inputs)
        times.append(time.perf_counter() - began)
    return 2 * 2048 * 768 * 3072 / min(times)


def operations(scorer, tokens):
    """What the layers and the output layer multiply, once every saving is made."""
    config = scorer._engine.model.config
    layer, output = 24 * config.hidden_size**2, 2 * config.hidden_size * config.vocab_size
    if scorer.masked:
        return (tokens * ((tokens + 2) * (config.num_hidden_layers - 1.25) * layer + output)).sum()
    return (tokens - 1).sum() * (config.num_hidden_layers * layer + output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minicons", required=True, metavar="PYTHON")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--only", default="", metavar="TEXT", help="the models whose name contains this")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    rate = best_rate()
    print(f"{args.threads} threads, {rate / 1e9:.0f} GFLOP/s at best")
    print("| Model | Text | minicons (batch) | Exact | Ratio | Ceiling | Fast | Ratio | r | Largest gap |")
    met = True
    for name, data, count, sizes in (case for case in CASES if args.only in case[0]):
        file, column = TEXTS[data]
        texts = read_table(DATA / file)[column].sample(count, random_state=0).tolist()
        scorer = Scorer(name)
        exact_time, exact = timed(scorer, texts)
        floor = operations(scorer, exact["tokens"]) / rate
        job = json.dumps([name, scorer.masked, args.threads, texts, sizes])
        scorer = Scorer(name, precision="fast")
        fast_time, fast = timed(scorer, texts)
        peer = subprocess.run(
            [args.minicons, "-c", PEER], input=job, capture_output=True, text=True, check=True
        )
        peer_time, size, peer_lp = json.loads(peer.stdout.splitlines()[-1])
        r = min(np.corrcoef(exact[measure], fast[measure])[0, 1] for measure in ("lp", "mean_lp", "slor"))
        print(
            f"| {name} | {count} of {data} | {count / peer_time:.2f} ({size}) | {count / exact_time:.2f} "
            f"| {peer_time / exact_time:.2f} | {peer_time / floor:.2f} | {count / fast_time:.2f} "
            f"| {peer_time / fast_time:.2f} | {r:.6f} | {np.abs(exact['lp'] - peer_lp).max():.1e} |",
            flush=True,
        )
        met &= peer_time / exact_time >= EXACT_TARGET and r >= 0.9999
        met &= scorer.precision == "exact" or peer_time / fast_time >= FAST_TARGET
    raise SystemExit(
        0 if met else f"Below the targets: {EXACT_TARGET}× exact, {FAST_TARGET}× fast, r ≥ 0.9999."
    )


if __name__ == "__main__":
    main()
