"""The example study: Paper A's design on made-up sentences, one copy open and one rated by simulation."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotations.definition.checks import edited
from annotations.definition.study_file import write_study_file
from annotations.domain.drafts import STARTERS_FOLDER, starter_definition
from annotations.domain.opening import create_from_file
from annotations.models import Study
from evalsite.demo.simulation import rate_by_simulation

OPEN_SLUG = "demo"
SIMULATED_SLUG = "demo-simulated"
_ITEMS = Path(__file__).with_name("example-items.csv")


def demo_studies(owner: User) -> tuple[Study, Study]:
    """The open study and the simulated one, made if they are not there yet."""
    with transaction.atomic():
        if not Study.objects.filter(slug=OPEN_SLUG).exists():
            _create(owner, OPEN_SLUG, "Example: naturalness of Spanglish")
        if not Study.objects.filter(slug=SIMULATED_SLUG).exists():
            study = _create(owner, SIMULATED_SLUG, "Example: Spanglish, rated by simulated raters")
            Study.objects.filter(pk=study.pk).update(simulated=True)
            rate_by_simulation(study)
    return Study.objects.get(slug=OPEN_SLUG), Study.objects.get(slug=SIMULATED_SLUG)


def _create(owner: User, slug: str, title: str) -> Study:
    starter = starter_definition("naturalness")
    label = "*This is a demonstration. Its sentences are made-up examples, not real posts.*"
    changes: dict[str, Any] = {
        "slug": slug,
        "title": title,
        "instructions": f"{starter.instructions}\n\n{label}",
        "items": {"file": _ITEMS.name},
        "questions": [
            question | {"first_tasks": question["first_tasks"] and 2}
            for question in starter.to_data()["questions"]
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        for path in (_ITEMS, *STARTERS_FOLDER.glob("*.csv")):
            shutil.copy(path, folder)
        study_file = Path(folder, "study.yaml")
        study_file.write_text(write_study_file(edited(starter, changes)), encoding="utf-8")
        return create_from_file(study_file, owner)[0]
