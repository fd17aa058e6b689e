"""Question types. Every module in this package that defines one is picked up."""

import importlib
import pkgutil

from annotations.questions.base import Question

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

_found = {question.model_fields["type"].default: question for question in Question.__subclasses__()}
QUESTION_TYPES: dict[str, type[Question]] = dict(
    sorted(_found.items(), key=lambda pair: (pair[1].compares, pair[0] != "scale", pair[0]))
)
