"""Uploads and downloads, the same on the site and in the API."""

import io
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse

from annotations.definition.study_file import MOST_BYTES, write_study_file
from annotations.domain import drafts, work
from annotations.domain.browse import one, rater_named
from annotations.domain.editing import edit_from_file
from annotations.domain.pay_records import write_payment_sheet
from annotations.domain.privacy.personal_data import personal_data_file
from annotations.domain.results import report_archive, report_folder
from annotations.domain.scoring.summary import write_scores
from annotations.models import Study


def draft_from_uploads(
    file: "UploadedFile[Any]", tables: Iterable["UploadedFile[Any]"], user: User, *, keep_slug: bool
) -> Study:
    study = drafts.draft_from_study_file(file.read(MOST_BYTES + 1), str(file.name), user, keep_slug=keep_slug)
    for table in tables:
        work.request_upload(study, str(table.name), table.chunks(), "named", user.pk)
    return study


def apply_study_file(study: Study, file: "UploadedFile[Any]", user: User) -> None:
    edit_from_file(study, file.read(MOST_BYTES + 1), str(file.name), user.pk)


def study_file_download(study: Study) -> FileResponse:
    content = io.BytesIO(write_study_file(study.definition).encode())
    return FileResponse(
        content, as_attachment=True, filename=f"{study.slug}.yaml", content_type="application/yaml"
    )


def bundle_download(study: Study) -> FileResponse:
    archive = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    drafts.write_bundle(study, archive)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{study.slug}.zip")


def report_download(study: Study) -> FileResponse:
    path = report_folder(study) / "report.html"
    return FileResponse(path.open("rb"), as_attachment=True, filename=f"{study.slug}-report.html")


def report_files_download(study: Study) -> FileResponse:
    return FileResponse(
        io.BytesIO(report_archive(study)), as_attachment=True, filename=f"{study.slug}-report.zip"
    )


def export_download(study: Study, job_id: int) -> FileResponse:
    path, name = work.exported_file(one(work.requested_jobs(study), pk=job_id))
    return FileResponse(path.open("rb"), as_attachment=True, filename=name)


def personal_data_download(study: Study, name: str) -> FileResponse:
    rater = rater_named(study, name)
    content = io.BytesIO(personal_data_file(study, rater))
    return FileResponse(content, as_attachment=True, filename=f"{study.slug}-{rater.name}.json")


def payment_sheet_download(study: Study) -> FileResponse:
    return table_download(f"{study.slug}-payments.csv", lambda path: write_payment_sheet(study, path))


def scores_download(study: Study) -> FileResponse:
    return table_download(f"{study.slug}-scores.csv", lambda path: write_scores(study, path))


def table_download(name: str, write: Callable[[Path], object]) -> FileResponse:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, name))
        return FileResponse(Path(folder, name).open("rb"), as_attachment=True)
