"""The generators by name."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from analysis.codemix.generation.grammars import Aligned, Equivalence, Grammar, Matrix
from analysis.codemix.pair import WordClass
from analysis.errors import InputError

Family = Literal["tree", "dict", "parallel", "wac", "pac"]
"""Methods of one family choose among the same arrangements."""

GRAMMATICAL = ("ec", "ec+ls", "ml", "ml+v", "ml+cc", "ml+dt", "ml+in", "ml+nst")
HEURISTIC = ("aligned", "dict", "parallel")
NAMES = (*GRAMMATICAL, *HEURISTIC, "wac", "pac")
_FREED = {"v": WordClass.V, "cc": WordClass.CC, "dt": WordClass.DT, "in": WordClass.IN}
_UNJUDGED: dict[str, Family] = {"dict": "dict", "parallel": "parallel", "wac": "wac", "pac": "pac"}


class Method(NamedTuple):
    family: Family
    grammar: Grammar

    @property
    def needs_links(self) -> bool:
        return self.family not in ("dict", "parallel")

    @property
    def needs_parse(self) -> bool:
        return self.needs_links and self.grammar != Aligned()


def method_named(name: str, matrices: tuple[int, ...] = (1, 2)) -> Method:
    base, *relaxations = name.strip().lower().split("+")
    if base == "ml" and set(relaxations) <= {*_FREED, "nst"}:
        freed = frozenset(_FREED[each] for each in relaxations if each in _FREED)
        return Method("tree", Matrix(freed, "nst" in relaxations, matrices))
    if base == "ec" and relaxations in ([], ["ls"]):
        return Method("tree", Equivalence(bool(relaxations)))
    if base == "aligned" and not relaxations:
        return Method("tree", Aligned())
    if base in _UNJUDGED and not relaxations:
        return Method(_UNJUDGED[base], Grammar())
    raise InputError(
        f'There is no method "{name}". The methods are {", ".join(NAMES)}. Or combine some: ml+v+dt.'
    )


@lru_cache(maxsize=256)
def selection(expression: str, matrices: tuple[int, ...] = (1, 2)) -> tuple[tuple[Method, ...], ...]:
    """Read a name, `ml|ec` (either) or `ml&ec` (both) as groups, each of which must allow a sentence."""
    groups = tuple(
        tuple(method_named(name, matrices) for name in group.split("|")) for group in expression.split("&")
    )
    if len({method.family for group in groups for method in group}) > 1:
        raise InputError(f'"{expression}": only ec, ml, their relaxations and aligned can be combined.')
    return groups


def methods_in(*expressions: str) -> list[Method]:
    return [method for expression in expressions for group in selection(expression) for method in group]


def stricter_methods(name: str) -> tuple[str, ...]:
    """Whose sentences to leave out, to keep those that only this relaxation or heuristic allows."""
    name = name.strip().lower()
    if name in HEURISTIC:
        return tuple(each for each in GRAMMATICAL if "+" in each)  # These include their base models.
    relaxed = re.fullmatch(r"(ec|ml)\+[a-z+]+", name)
    return (relaxed[1],) if relaxed else ()
