"""The Jinja environment of all pages. Everything is escaped unless a filter here says otherwise."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.contrib.messages import get_messages
from django.templatetags.static import static
from django.urls import reverse
from jinja2 import Environment, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from analysis.report import wording
from annotations.definition.study import MARKED
from annotations.domain.money import money
from annotations.domain.sheet import Block
from annotations.fields import condition

# Raw HTML stays text, and there are no images, which would be loaded from other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_MOST_BLOCKS = 5000
_BLOCKS: dict[tuple[object, ...], tuple[Markup, object, object]] = {}


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def marked(text: str) -> Markup:
    """Highlight what stands between double stars, and leave the rest exactly as typed."""
    return Markup(MARKED.sub(r"<mark>\1</mark>", str(escape(text))))


def direction(text: str) -> str:
    """By most of its letters. A browser goes by the first, which misleads in code-mixed text."""
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def fill(text: str, **values: object) -> str:
    """Fill a researcher's wording. Unlike `str.format`, a stray brace is just a brace."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text


def clauses(text: str) -> str:
    """A condition as JSON, for the page's script."""
    alternatives = condition(text).clauses
    return json.dumps(
        [[[part.name, part.operator, part.value] for part in clause] for clause in alternatives]
    )


def number(value: float | None, places: int = 0) -> str:
    return wording.number(value, places)


def plain(value: float) -> str:
    """A number as a form field takes it."""
    return f"{value:f}".rstrip("0").rstrip(".")


def duration(minutes: float) -> str:
    if minutes < 1:
        return f"{minutes * 60:.0f} s"
    return f"{minutes:.0f} min" if minutes < 90 else f"{minutes / 60:,.1f} h"


def moment(when: datetime | None) -> str:
    return f"{when:%Y-%m-%d %H:%M} UTC" if when else "–"


def url(name: str, *args: object, **query: Any) -> str:
    return reverse(
        name, args=args, query={key: value for key, value in query.items() if value not in (None, "")}
    )


def remembered(macro: Callable[..., Markup], block: Block, *shared: Any) -> Markup:
    """An unanswered question looks the same in every task, and its options are most of a page."""
    first = block.subjects[0]
    if first.form or block.error or block.question.shows_text:
        return macro(block, *shared)
    key = (id(block.question), first.field, first.letter, len(block.subjects), *map(id, shared))
    if (known := _BLOCKS.get(key)) is None:
        if len(_BLOCKS) > _MOST_BLOCKS:
            _BLOCKS.clear()
        # Holding the objects keeps their ids from being used again.
        known = _BLOCKS[key] = (macro(block, *shared), block.question, shared)
    return known[0]


def environment(**options: Any) -> Environment:
    options.update(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja = Environment(**options)
    jinja.globals.update(static=lru_cache(static), url=url, remembered=remembered, get_messages=get_messages)
    filters = (
        markdown,
        marked,
        direction,
        fill,
        clauses,
        number,
        plain,
        wording.percent,
        wording.counted,
        duration,
        moment,
        money,
    )
    jinja.filters.update({function.__name__: function for function in filters})
    return jinja
