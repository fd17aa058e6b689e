"""A study's exported table, rated by simulated raters."""

import json
import random

import pandas as pd

MARKS = ["left_out", "reason", "control", "control_kind", "control_passed"]


def full_export(systems=("good", "fair", "poor"), raters=6, sources=8, every_kind=False):
    """What `study export --all` gives. Earlier systems are better, and one more rater fails the control."""
    chance = random.Random(1)
    rows = []
    for rater in range(raters + 1):
        careless = rater == raters
        for source in range(sources):
            turn = {"rater": f"r{rater}", "assignment": f"a{rater}-{source}", "task": source}
            merits = [4.5 - 3 * place / len(systems) + chance.gauss(0, 0.7) for place in range(len(systems))]
            for place, system in enumerate([*systems, None]):
                real = system is not None
                item = {"item": f"i{source}-{place}", "position": place + 1, "set": f"{source}-{real}"}
                item |= {"text": f"text {source}", "system": system, "source": source if real else None}
                answers = _answers(chance, merits, place if real else 0, every_kind)
                marks = dict.fromkeys(MARKS) | {"left_out": "invalid" if careless else None}
                if not real:
                    marks |= {"left_out": "control", "control": "other", "control_kind": "file"}
                    marks["control_passed"] = int(not careless)
                timing = {
                    "wording": 1,
                    "started_at": None,
                    "submitted_at": None,
                    "seconds": 20 * len(systems),
                }
                rows.append(turn | item | {"length": 5 + source % 3} | answers | timing | marks)
    return pd.DataFrame(rows, dtype=object)


def default_export(full):
    return full[full["left_out"].isna()].drop(columns=MARKS)


def _answers(chance, merits, place, every_kind):
    merit = merits[place]
    lost = chance.choices([None, "abstained", "filtered"], [18, 1, 1])[0]
    natural = 0 if lost == "abstained" else min(5, max(1, round(merit)))
    answers = {"natural": None if lost else natural, "natural_raw": natural, "natural_left_out": lost}
    answers["comment"] = "3"
    given = {"effort": (round(100 - 18 * merit, 1), "lower_is_better")}
    if every_kind:
        rank = sorted(merits, reverse=True).index(merit) + 1
        spans = [{"start": 0, "end": 4, "category": "grammar", "text": "text"}] * (merit < 3.5)
        given |= {
            "tone": ("1" if merit > 3.5 else "2", "label"),
            "faults": (json.dumps(["order"] * (merit < 4) + ["word"] * (merit < 3)), "labels"),
            "preferred": (int(rank == 1), "preference"),
            "ranked": (rank, "rank"),
            "extremes": ((rank == 1) - (rank == len(merits)), "best_worst"),
            "errors": (json.dumps(spans), "spans"),
        }
    for name, (value, kind) in given.items():
        answers |= {name: value, f"{name}_raw": value, f"{name}_kind": kind}
    return answers
