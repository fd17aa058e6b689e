"""Pages of a long list, found by key and not by offset, so that the last is as quick as the first."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

M = TypeVar("M", bound=Model)

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    previous: str | None
    next: str | None


def page_of(request: HttpRequest, rows: QuerySet[M], key: str, size: int = PAGE_SIZE) -> Page[M]:
    """In the order of `key`, which is a positive whole number. With a minus before it, highest first."""
    after, before = (whole_number(request.GET.get(name, "")) for name in ("after", "before"))
    field = key.removeprefix("-")
    later, earlier = ("gt", "lt") if field == key else ("lt", "gt")
    rows = rows.order_by(key)
    if before:
        found = list(rows.filter(**{f"{field}__{earlier}": before}).reverse()[: size + 1])
        shown, has_previous, has_next = found[:size][::-1], len(found) > size, True
    else:
        found = list((rows.filter(**{f"{field}__{later}": after}) if after else rows)[: size + 1])
        shown, has_previous, has_next = found[:size], after > 0, len(found) > size

    def link(direction: str, row: M) -> str:
        query = request.GET.copy()
        query.pop("before" if direction == "after" else "after", None)
        query[direction] = getattr(row, field)
        return f"?{query.urlencode()}"

    return Page(
        shown,
        link("before", shown[0]) if shown and has_previous else None,
        link("after", shown[-1]) if shown and has_next else None,
    )


def whole_number(text: str) -> int:
    """A number from an address or a form, or 0 for anything else."""
    return int(text) if text.isdecimal() and len(text) < 16 else 0
