"""The publishable bundle: ratings that name nobody, the study, its report and a datasheet."""

import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from django.utils.crypto import salted_hmac

from analysis.errors import InputError
from annotations.definition.recruiting import PanelSettings
from annotations.domain.drafts import add_study_files
from annotations.domain.errors import Conflict
from annotations.domain.export import ratings_frame
from annotations.domain.jobs import Progress, no_progress
from annotations.domain.privacy.datasheet import datasheet
from annotations.domain.studies import require_opened
from annotations.models import Study

if TYPE_CHECKING:
    import pandas as pd

RATINGS = "ratings.csv"
# A marketplace can match times to people, and a researcher's reasons may say anything about them.
_IDENTIFYING = ["started_at", "submitted_at", "reason"]


def write_publishable(study: Study, path: Path, *, free_text: bool, progress: Progress = no_progress) -> int:
    """Write the bundle as a zip, and return the number of rows in its ratings table."""
    from analysis.pipeline import analyze
    from analysis.reading import ratings_from_table
    from analysis.report import write_report
    from analysis.table_writer import replacing, write_table

    require_opened(study)
    if path.suffix.lower() != ".zip":
        raise InputError(f"{path}: a bundle is a zip file, so end its name in .zip.")
    progress(0.1, "Reading the ratings")
    table = _anonymous(study, ratings_frame(study), free_text=free_text)
    if table.empty:
        raise Conflict("The study has no ratings to publish yet.")
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory() as temporary,
    ):
        folder = Path(temporary)
        write_table(folder / RATINGS, list(table.columns), table.itertuples(index=False, name=None))
        progress(0.4, "Making the report")
        analysis = None
        if any(question.kind for question in study.definition.questions):
            # Made afresh, as the stored report names raters as the payment sheet does.
            analysis = analyze(ratings_from_table(table, name=RATINGS))
            command = f"evalsite analyze {RATINGS} --seed {analysis.settings.seed}"
            write_report(analysis, folder / "report", title=study.title, notice=study.notice, command=command)
        archive.writestr("DATASHEET.md", datasheet(study, table, analysis, free_text=free_text))
        for file in sorted(folder.rglob("[!.]*")):
            archive.write(file, file.relative_to(folder))
        # A panel's codes and addresses would let a reader claim pay.
        add_study_files(
            study, study.definition.model_copy(update={"panel": PanelSettings()}), archive, "study/"
        )
    return len(table)


def _anonymous(study: Study, table: "pd.DataFrame", *, free_text: bool) -> "pd.DataFrame":
    """Names, numbers and row order all stop saying who came when."""
    typed = [] if free_text else [each.name for each in study.definition.questions if each.kind is None]
    table = table.drop(columns=[*_IDENTIFYING, *typed])
    shuffled = sorted(set(table["rater"]), key=lambda name: salted_hmac(study.slug, name).digest())
    width = len(str(len(shuffled)))
    table["rater"] = table["rater"].map(
        {name: f"p{at:0{width}}" for at, name in enumerate(shuffled, start=1)}
    )
    table = table.sort_values(["rater", "task", "position"], ignore_index=True)
    table["assignment"] = table["assignment"].factorize()[0] + 1
    table["seconds"] = table["seconds"].map(round)
    return table.astype(object)
