"""Which column is the rater, the item, the system and the source."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from analysis.cells import header_key, loose_key
from analysis.reading.options import NO_COLUMN, Options
from analysis.reading.sheet import Cells, Mask, Sheet, group_codes, is_constant_within, joined


def _with_ids(names: str) -> list[str]:
    return [spelling for name in names.split() for spelling in (f"{name}_id", name)]


_SEGMENTS = [*_with_ids("segment seg"), "sid", "sent_id", "sentence_id"]

USUAL_NAMES: Mapping[str, Sequence[str]] = {
    "rater": [
        *_with_ids("rater worker annotator judge coder evaluator participant reviewer labeler labeller"),
        *_with_ids("assessor observer respondent user subject"),
        *("username", "prolific_pid"),
    ],
    "item": [*_with_ids("item unit stimulus"), "output_id"],
    "system": ["system", "system_name", "model_name", *_with_ids("system sys model team method condition")],
    "source": [
        "source",
        *_SEGMENTS,
        *("source_id", "src_id", "mr_id", "input_id", "prompt_id", "example_id", "sample_id", "instance_id"),
        *("src", "mr", "input", "prompt"),
    ],
    "text": ["text", "sentence", "output", "hypothesis", "translation", "summary", "utterance", "ref"],
    "assignment": _with_ids("assignment hit"),
    "seconds": ["seconds", "work_time_in_seconds", "duration", "time_taken", "time_spent", "time"],
}
_DOCUMENTS = _with_ids("document doc")
_LAST_RESORT_ITEMS = [*_with_ids("task"), *_DOCUMENTS, "question_id", "target_id", "id"]


def find_roles(sheet: Sheet, options: Options, usual: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Return the column for each role: the one the user named, or else one with a usual name."""
    given = {role: getattr(options, role) for role in ("rater", "item", "system", "source")}
    roles = {
        role: sheet.require(name, f"--{role}")
        for role, name in given.items()
        if name is not None and name.lower() != NO_COLUMN
    }
    answers = sheet.find_each([*options.score, *options.labels, *options.metrics])
    answers += [column for column in sheet.columns if header_key(column).startswith("answer.")]
    for role, names in usual.items():
        if given.get(role) is None and (column := sheet.find(names, skip=[*roles.values(), *answers])):
            roles[role] = column
    if "rater" in usual and "rater" not in roles:
        raise sheet.error(
            "found no column of raters. Name it with --rater, or use --wide if each rater has a column. "
            + sheet.listing()
        )
    if usual is not USUAL_NAMES:
        return roles
    if "text" in roles and roles.keys() & {"item", "source"} and _starts_with_numbers(sheet, roles["text"]):
        del roles["text"]  # A "translation" or "summary" that holds numbers is a question.
    taken = [*roles.values(), *answers]
    if not roles.keys() & {"item", "source", "text"} and options.item is None:
        roles |= {"item": column} if (column := sheet.find(_LAST_RESORT_ITEMS, skip=taken)) else {}
    elif options.source is None and loose_key(roles.get("source", "")) in map(loose_key, _SEGMENTS):
        # Segments are often numbered afresh in each document.
        roles |= {"document": column} if (column := sheet.find(_DOCUMENTS, skip=taken)) else {}
    return roles


def _starts_with_numbers(sheet: Sheet, column: str) -> bool:
    return sheet.reshaped(sheet.frame[[column]].head(100)).is_mostly_numbers(column)


def identify(sheet: Sheet, roles: Mapping[str, str], counted: Mask, answered: Mask) -> dict[str, Cells]:
    """Name each row's rater and item, and where known its system and source.

    Args:
        counted: The rows that are not controls or otherwise left out.
        answered: The rows with an answer that counts. Each must have a rater and an item.
    """
    names = {
        role: sheet.cells(roles[role]).normalized()
        for role in ("rater", "item", "system", "source")
        if role in roles
    }
    if "document" in roles:
        names["source"] = joined(sheet.cells(roles["document"]), names["source"])
    basis = next((role for role in ("item", "source", "text") if role in roles), None)
    for role in filter(None, ("rater", basis)):
        advice = "Fill it in, or remove the row if it is a total or a note."
        blank = answered & ~sheet.cells(roles[role]).filled
        sheet.refuse(roles[role], blank, f"is blank, but each rating needs its {role}. {advice}")

    system = names.get("system")
    if basis == "item":
        if system and not is_constant_within(
            system.codes[counted], group_codes(names["item"].codes[counted])
        ):
            sheet.notes.append(
                f'Systems share the values of "{roles["item"]}", so an item is a system and a value.'
            )
            names.setdefault("source", names["item"])
            names["item"] = joined(system, names["item"])
    elif basis:
        shared = names["source"] if basis == "source" else sheet.cells(roles["text"]).normalized()
        names["item"] = joined(system, shared) if system else shared
        parts = [roles[role] for role in ("system", "document", basis) if role in roles]
        sheet.notes.append(f"There is no item column, so an item is one {' and '.join(parts)}.")
        if basis == "source" and "text" in roles:
            texts = sheet.cells(roles["text"]).normalized().codes
            if not is_constant_within(texts[counted], group_codes(names["item"].codes[counted])):
                sheet.notes.append(
                    f'Some items have more than one "{roles["text"]}". To keep those apart, name a column '
                    "that identifies the item with --item."
                )
    elif system:
        sheet.notes.append("There is no item or source column, so each row is taken as an item of its own.")
        names["item"] = Cells(np.arange(len(sheet)), [f"row {number}" for number in range(1, len(sheet) + 1)])
    else:
        raise sheet.error(f"found no column that says what was rated. Name it with --item. {sheet.listing()}")
    if system:
        _note_odd_systems(sheet, roles["system"], system, answered)
    return names


def _note_odd_systems(sheet: Sheet, column: str, system: Cells, answered: Mask) -> None:
    spellings = Counter(name.casefold() for name in system.values)
    if alike := sorted(name for name in system.values if spellings[name.casefold()] > 1):
        sheet.notes.append(f"These systems differ only in case, and are kept apart: {', '.join(alike)}.")
    if unknown := np.count_nonzero(answered & ~system.filled):
        sheet.notes.append(f'"{column}" is blank in {unknown:,} of the rated rows.')


def split_items(sheet: Sheet, names: dict[str, Cells], by: str, counted: Mask) -> None:
    """Where the compared column tells versions of an item apart, as a system does, make each an item."""
    column = sheet.find([by])
    if column is None or "system" in names:
        return
    compared = sheet.cells(column)
    within = (group_codes(names[role].codes[counted]) for role in ("item", "rater"))
    if not any(is_constant_within(compared.codes[counted], groups) for groups in within):
        sheet.notes.append(
            f'Each "{column}" of an item is taken as an item of its own, with the same source.'
        )
        names.setdefault("source", names["item"])
        names["item"] = joined(compared, names["item"])
