"""Small studies for tests. An item's text names it, so scripted raters know what they are looking at."""

import csv
import json
from collections import defaultdict

from tests.needs import shared_data

QUALITY = {
    "name": "quality",
    "prompt": "How good?",
    "options": {1: "Bad", 2: "Poor", 3: "Fair", 4: "Good", 5: "Great"},
}
NONSENSE = {"name": "nonsense", "file": "nonsense.csv", "expect": "quality < 3"}
TEST = {
    "pass_mark": 0.6,
    "questions": [
        {
            "text": "no hay **once** jugadores",
            "prompt": "Language?",
            "options": ["English", "Spanish"],
            "answer": "Spanish",
        },
        {
            "text": "only **once** más",
            "prompt": "Language?",
            "options": ["English", "Spanish"],
            "answer": "English",
        },
        {"text": "vamos to the beach", "prompt": "Natural?", "options": ["Yes", "No"], "answer": "Yes"},
    ],
}
RIGHT_ANSWERS = {"1-answer": "Spanish", "2-answer": "English", "3-answer": "Yes"}
EVERY_TYPE = [
    QUALITY,
    {
        "name": "score",
        "type": "slider",
        "prompt": "Score it",
        "min": -50,
        "max": 50,
        "low": "Awful",
        "high": "Superb",
    },
    {"name": "tone", "type": "choice", "prompt": "Tone?", "options": ["formal", "casual"]},
    {"name": "faults", "type": "multiple_choice", "prompt": "Faults?", "options": ["long", "vague", "rude"]},
    {"name": "why", "type": "text", "prompt": "Why so low?", "show_if": "quality < 3"},
    {
        "name": "errors",
        "type": "spans",
        "prompt": "Mark errors",
        "categories": {"grammar": "Grammar", "sense": "Meaning"},
    },
    {"name": "preference", "type": "pairwise", "prompt": "Which is better?"},
    {"name": "order", "type": "ranking", "prompt": "Rank them"},
    {"name": "extremes", "type": "best_worst", "prompt": "Best and worst?"},
]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def item_rows(sources, systems=("alpha", "beta"), first=1):
    return [
        {"text": f"sentence {source} of kind {kind}", "system": system, "source": f"src{source}"}
        for source in range(first, first + sources)
        for kind, system in enumerate(systems, start=1)
    ]


def write_study(folder, *, rows=None, sources=4, nonsense=6, **definition):
    """Write a study file (JSON is YAML) with its tables. By default: two tasks of four, one rater each."""
    write_rows(folder / "items.csv", rows or item_rows(sources))
    write_rows(folder / "nonsense.csv", [{"text": f"nonsense {number}"} for number in range(1, nonsense + 1)])
    task = {"items": 4, "ratings": 1} | definition.pop("task", {})
    defaults = {"title": "A study", "slug": "study", "items": {"file": "items.csv"}, "questions": [QUALITY]}
    path = folder / "study.yaml"
    path.write_text(
        json.dumps(defaults | {"task": task} | definition, ensure_ascii=False, indent=1), encoding="utf-8"
    )
    return path


def make_study(folder, owner=None, **definition):
    from annotations.domain.opening import create_from_file  # The rest of this module needs no Django.

    return create_from_file(write_study(folder, **definition), owner)[0]


def rankme_by_item():
    """The real RankME ratings, by source and system."""
    by_item = defaultdict(list)
    with shared_data("ratings/rankme_likert.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            by_item[row["mr_id"], row["team"]].append(row)
    return by_item


def careful(text):
    """Nonsense is bad, and the first system's texts are better than the second's."""
    return {"quality": 1 if text.startswith("nonsense") else 5 if text.endswith("kind 1") else 3}


def careless(text):
    return {"quality": 5}
