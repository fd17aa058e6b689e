import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.codemix import buckets
from analysis.codemix.features import match_score, mixing_features, pair_features, recompute_acs_buckets
from analysis.codemix.links import LinkError, parse_links

EN_ES = ("en", "es")


def test_a_sentence_of_the_papers_first_figure():
    # "Un superconductor levita sobre a magnetic track": by hand, N = 6, M = 3 and SP = 1.
    assert mixing_features(["es", "other", "es", "es", "en", "en", "en"], EN_ES) == {
        "length": 7,
        "switch_points": 1,
        "switch_points_bucket": "1",
        "switch_fraction": 0.2,
        "cmi": pytest.approx(100 * 4 / 12),
        "cmi_2014": 50,
        "share_en": 0.5,
        "share_es": 0.5,
    }


def test_a_switch_is_seen_across_tokens_of_neither_language():
    features = mixing_features(["en", "other", "es", "other", "es", "es", "en"], EN_ES)
    assert (features["switch_points"], features["cmi"], features["cmi_2014"]) == (2, 40, 40)
    assert (features["share_en"], features["share_es"]) == (0.4, 0.6)


@pytest.mark.parametrize(("tags", "share"), [([], None), (["other"], None), (["en"], 1), (["es", "es"], 0)])
def test_unmixed_text_scores_zero_and_is_in_no_bucket(tags, share):
    features = mixing_features(tags, EN_ES)
    assert (features["cmi"], features["cmi_2014"], features["switch_fraction"]) == (0, 0, 0)
    assert (features["switch_points_bucket"], features["share_en"]) == (None, share)


@pytest.mark.parametrize(
    ("lengths", "links", "expected"),
    [
        # By hand. Two words move by one in each direction: 2/14 + 2/14.
        ((7, 7), "0-0 1-1 2-2 3-3 4-4 5-6 6-5", (7, 2 / 7, 1)),
        # "The boy ate a red apple" and its Hindi: moves of 1, 3, 1, 1, 1, and a word unlinked on each side.
        ((6, 6), "1-0 2-5 3-2 4-3 5-4", (6, 14 / 12, 10 / 12)),
        # Forward |1 − 0.75| + |2 − 2| over 4; backward |1 − 2| + |2 − 2| + |4 − 4| over 8.
        ((2, 4), "0-0 0-1 1-3", (3, 0.25 / 4 + 1 / 8, 3 / 4 + 3 / 8)),
    ],
)
def test_length_and_alignment_complexity_of_a_pair(lengths, links, expected):
    features = pair_features(["x"] * lengths[0], ["y"] * lengths[1], parse_links(links, *lengths))
    assert (features["sl"], features["acs1"], features["acs2"]) == pytest.approx(expected)
    assert features["pfms"] is None


def test_a_pair_without_links_has_no_alignment_complexity():
    features = pair_features(["a"], ["b"], [])
    assert (features["sl"], features["acs1"], features["acs2_bucket"]) == (1, None, None)


def test_pfms_is_high_for_a_good_translation_and_ignores_case_and_composition():
    features = pair_features(["The", "café", "is", "open"], ["x"], [], ["the", "cafe\u0301", "opens"])
    assert (features["pfms"], features["pfms_bucket"]) == (0.5, "(0.3, 0.5]")


@given(*[st.lists(st.sampled_from("abc"), min_size=1, max_size=80)] * 2)
def test_pfms_agrees_with_the_textbook_edit_distance(first, second):
    row = list(range(len(second) + 1))
    for i, left in enumerate(first, 1):
        above, row = row, [i]
        for j, right in enumerate(second):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (left != right)))
    assert match_score(first, second) == pytest.approx(1 - row[-1] / max(len(first), len(second)))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("SWITCH_POINTS", {0: None, 1: "1", 2: "2", 3: "3–4", 4: "3–4", 5: "5–6", 7: "7+", 25: "7+"}),
        ("SL", {5: None, 5.5: "(5, 8]", 8: "(5, 8]", 11.5: "(11, 15]", 20: "(15, 20]", 20.5: None}),
        ("PFMS", {0: "[0, 0.3]", 1 - 0.7: "[0, 0.3]", 0.31: "(0.3, 0.5]", 1: "(0.7, 1]", None: None}),
        ("ACS1", {0: "[0, 0.39]", 0.39: "[0, 0.39]", 0.98: "(0.39, 0.98]", 1.17: None}),
        ("ACS2", {0.9: None, 1: "(0.9, 1.06]", 1.21: "(1.06, 1.21]"}),
    ],
)
def test_the_papers_buckets(name, labels):
    assert {value: getattr(buckets, name).label(value) for value in labels} == labels


def test_recomputed_buckets_lie_a_deviation_either_side_of_the_mean():
    # ACS1 has mean 1 and deviation √3, cut off at 0. ACS2 has mean 2 and deviation 1.
    pairs = [{"acs1": a, "acs2": b} for a, b in [(0, 1), (0, 2), (3, 3), (None, None)]]
    recomputed = recompute_acs_buckets(pairs)
    assert recomputed["acs1"].labels == ("[0, 1]", "(1, 2.73]")
    assert [pair["acs2_bucket"] for pair in pairs] == [None, "(1, 2]", "(2, 3]", None]


def test_links_are_sorted_and_distinct():
    assert parse_links(" 1-0  0-10\t1-0 0-2 ", 2, 11) == [(0, 2), (0, 10), (1, 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0-0 1:1", '"1:1" is malformed'),
        ("-1-0", "malformed"),
        ("0-1-2", "malformed"),
        ("2-0", "the first sentence has 2 tokens"),
        ("0-3", "the second sentence has 3 tokens"),
    ],
)
def test_a_bad_link_is_explained(text, cause):
    with pytest.raises(LinkError, match=cause):
        parse_links(text, 2, 3)
