"""Analysis of human ratings, on pandas and NumPy. Nothing here needs Django or a database.

    import analysis

    result = analysis.analyze(analysis.read_ratings("ratings.csv"))
    print(*analysis.conclusion(result), sep="\\n")

Each name is imported when first used, so that importing one small module does not load pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis.conditions import parse_condition as parse_condition
    from analysis.errors import InputError as InputError
    from analysis.pipeline import analyze as analyze
    from analysis.ratings import Kind as Kind
    from analysis.ratings import Question as Question
    from analysis.ratings import Ratings as Ratings
    from analysis.reading import ratings_from_table as ratings_from_table
    from analysis.reading import read_ratings as read_ratings
    from analysis.report import conclusion as conclusion
    from analysis.report import methods_paragraph as methods_paragraph
    from analysis.report import write_report as write_report
    from analysis.results import Analysis as Analysis
    from analysis.settings import Settings as Settings
    from analysis.settings import Test as Test
    from analysis.settings import Total as Total
    from analysis.table_writer import write_table as write_table
    from analysis.tables import read_table as read_table

_EXPORTS = {
    "conditions": ("parse_condition",),
    "errors": ("InputError",),
    "pipeline": ("analyze",),
    "ratings": ("Kind", "Question", "Ratings"),
    "reading": ("ratings_from_table", "read_ratings"),
    "report": ("conclusion", "methods_paragraph", "write_report"),
    "results": ("Analysis",),
    "settings": ("Settings", "Test", "Total"),
    "table_writer": ("write_table",),
    "tables": ("read_table",),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
