"""One writer at a time per study, the same on SQLite and PostgreSQL."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from annotations.models import Study

_FIELDS = [field.attname for field in Study._meta.concrete_fields]


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """Run a transaction in which `study` is current and nobody else changes it or anything in it.

    What the block changes on `study` is saved at its end. Blocks must not nest.
    """
    with transaction.atomic():
        before = Study.objects.select_for_update().values(*_FIELDS).get(pk=study.pk)
        vars(study).update({name: copy.copy(value) for name, value in before.items()})
        yield
        if changed := {name: vars(study)[name] for name in _FIELDS if vars(study)[name] != before[name]}:
            Study.objects.filter(pk=study.pk).update(**changed)
