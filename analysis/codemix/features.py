"""Measures of a code-mixed sentence, and of the sentence pair that it was made from."""

from collections import defaultdict
from collections.abc import Iterable, MutableMapping, Sequence
from operator import ne
from typing import Any

from analysis.codemix import buckets
from analysis.codemix.links import Link
from analysis.codemix.pair import key_of

Features = dict[str, Any]
"""Numbers and bucket labels by column name; None where there is no value."""


def mixing_features(tags: Sequence[str], languages: Sequence[str]) -> Features:
    """Measure how a sentence mixes two languages, from the tag of each token.

    `length` counts every token. The rest pass over tokens of neither language: with N tokens left,
    M of them in the commoner language, and SP changes of language between them,

        switch_fraction = SP / (N − 1)
        cmi             = 100 · (N − M + SP) / 2N     Gambäck and Das (2016)
        cmi_2014        = 100 · (1 − M / N)           Das and Gambäck (2014)
    """
    first, second = languages
    spoken = [tag for tag in tags if tag in (first, second)]
    total, in_first = len(spoken), spoken.count(first)
    minority = min(in_first, total - in_first)
    switches = sum(map(ne, spoken, spoken[1:]))
    return {
        "length": len(tags),
        "switch_points": switches,
        "switch_points_bucket": buckets.SWITCH_POINTS.label(switches),
        "switch_fraction": switches / (total - 1) if total > 1 else 0.0,
        "cmi": 50 * (minority + switches) / total if total else 0.0,
        "cmi_2014": 100 * minority / total if total else 0.0,
        f"share_{first}": in_first / total if total else None,
        f"share_{second}": (total - in_first) / total if total else None,
    }


def pair_features(
    first_tokens: Sequence[str],
    second_tokens: Sequence[str],
    links: Sequence[Link],
    back_translation: Sequence[str] | None = None,
) -> Features:
    """Measure a sentence and its translation, as in Pratapa and Choudhury (2021), equations 1 to 3.

    `sl` is their mean length, `acs1` how far linked words move and `acs2` the links per token; the
    last two are None without links. `pfms` needs the tokens of the second sentence translated back.
    """
    first_length, second_length = len(first_tokens), len(second_tokens)
    sl = (first_length + second_length) / 2
    acs1 = acs2 = None
    if links:
        forward = _displacement(links, first_length, second_length)
        backward = _displacement([(j, i) for i, j in links], second_length, first_length)
        acs1 = forward / (2 * first_length) + backward / (2 * second_length)
        acs2 = len(links) / (2 * first_length) + len(links) / (2 * second_length)
    pfms = match_score(first_tokens, back_translation) if back_translation else None
    return {
        "sl": sl,
        "sl_bucket": buckets.SL.label(sl),
        "acs1": acs1,
        "acs1_bucket": buckets.ACS1.label(acs1),
        "acs2": acs2,
        "acs2_bucket": buckets.ACS2.label(acs2),
        "pfms": pfms,
        "pfms_bucket": buckets.PFMS.label(pfms),
    }


def recompute_acs_buckets(pairs: Sequence[MutableMapping[str, Any]]) -> dict[str, buckets.Buckets]:
    """Replace the paper's ACS buckets in these `pair_features` by ones around their own means.

    Returns the new buckets by feature. Pass each pair once, however many sentences it gave.
    """
    recomputed = {}
    for name in ("acs1", "acs2"):
        if values := [pair[name] for pair in pairs if pair[name] is not None]:
            recomputed[name] = around = buckets.around_mean(values)
            for pair in pairs:
                pair[f"{name}_bucket"] = around.label(pair[name])
    return recomputed


def match_score(source: Sequence[str], back_translation: Sequence[str]) -> float:
    """PFMS: 1 − the edit distance in tokens over the longer length, ignoring case. 1 is a perfect match."""
    longer = max(len(source), len(back_translation))
    return (longer - _edit_distance(list(map(key_of, source)), list(map(key_of, back_translation)))) / longer


def _displacement(links: Iterable[Link], length: int, other_length: int) -> float:
    """Sum how far each linked token is from the middle of its partners. Positions count from 1."""
    partners = defaultdict(list)
    for own, other in links:
        partners[own + 1].append(other + 1)
    scale = length / other_length
    return sum(abs(own - scale * sum(others) / len(others)) for own, others in partners.items())


def _edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Levenshtein distance by Myers' (1999) method: a column of the table is two sets of bits."""
    places: dict[str, int] = defaultdict(int)
    for position, token in enumerate(first):
        places[token] |= 1 << position
    column = (1 << len(first)) - 1
    rises, falls = column, 0
    for token in second:
        matches = places.get(token, 0) | falls
        level = (((matches & rises) + rises) ^ rises) | matches
        grew = (falls | ~(level | rises)) << 1 | 1
        shrank = (rises & level) << 1
        rises, falls = (shrank | ~(level | grew)) & column, grew & level & column
    return len(second) + rises.bit_count() - falls.bit_count()
