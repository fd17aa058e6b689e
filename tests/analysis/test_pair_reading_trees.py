"""The two tree formats. Expected phrases are worked out by hand from the rules in docs/parallel-text.md."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.codemix.reading import parse_brackets, parse_conllu
from analysis.codemix.reading.brackets import format_brackets
from analysis.errors import InputError

FIGURE_1 = """(S (NP (DT A) (NN superconductor))
    (VP (VBZ levitates) (PP (IN on) (NP (DT a) (JJ magnetic) (NN track)))))"""
FIGURE_1_PHRASES = {(0, 7, "S"), (0, 2, "NP"), (2, 7, "VP"), (3, 7, "PP"), (4, 7, "NP")}
fuzzed = settings(derandomize=True, deadline=None, max_examples=150)


def conllu(words):
    """From "form/UPOS/head/relation", with "/XPOS" after it where that matters."""
    rows = ([*word.split("/"), "_"] for word in words.split())
    return "\n".join(
        f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{relation}\t_\t_"
        for number, (form, upos, head, relation, xpos, *_) in enumerate(rows, 1)
    )


def phrases(parse):
    return {f"{label}: {' '.join(parse.words[start:stop])}" for start, stop, label in parse.spans}


def classes(parse):
    return " ".join(kind.word_class for kind in parse.kinds)


def assert_well_formed(parse):
    assert len(parse.words) == len(parse.kinds) > 0
    assert all(0 <= start < stop <= len(parse.words) for start, stop, _ in parse.spans)
    for a, b in combinations(parse.spans, 2):
        assert not (a.start < b.start < a.stop < b.stop or b.start < a.start < b.stop < a.stop)


@pytest.mark.parametrize("wrapper", ["{}", "(ROOT {})", "(TOP\n{})", "( {} )"])
def test_a_bracketed_tree_gives_classes_and_phrases(wrapper):
    parse = parse_brackets(wrapper.format(FIGURE_1))

    assert classes(parse) == "DT LEX V IN DT LEX LEX"
    assert set(parse.spans) == FIGURE_1_PHRASES


@pytest.mark.parametrize(
    "rest",
    [
        "on/ADP/7/case a/DET/7/det magnetic/ADJ/7/amod track/NOUN/3/obl",
        "on/ADP/3/prep a/DET/7/det magnetic/ADJ/7/amod track/NOUN/4/pobj",
    ],
    ids=["UD", "spaCy"],
)
def test_both_styles_of_dependencies_give_the_bracketed_tree(rest):
    text = conllu(f"A/DET/2/det superconductor/NOUN/3/nsubj levitates/VERB/0/root {rest}")

    assert parse_conllu(text) == parse_brackets(FIGURE_1)


def test_function_tags_traces_and_escapes_are_removed():
    parse = parse_brackets(
        "(S (NP-SBJ-1 (-NONE- *)) (VP=2 (VBN Seen) (PRN (-LRB- -LRB-) (NNP Ada) (-RRB- -RRB-))))"
    )

    assert phrases(parse) == {"S: Seen ( Ada )", "VP: Seen ( Ada )", "PRN: ( Ada )"}
    assert classes(parse) == "LEX FIX LEX FIX"
    assert [kind.is_name for kind in parse.kinds] == [False, False, True, False]
    assert [kind.is_punctuation for kind in parse.kinds] == [False, True, False, True]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            "She/PRON/5/nsubj is/AUX/5/cop in/ADP/5/case her/PRON/5/poss lab/NOUN/0/root ./PUNCT/5/punct",
            {"NP: She", "NP: her lab", "PP: in her lab", "VP: is in her lab", "S: She is in her lab"},
        ),
        (
            "red/ADJ/2/amod cats/NOUN/0/root ,/PUNCT/2/punct and/CCONJ/6/cc old/ADJ/6/amod dogs/NOUN/2/conj",
            {"NP: red cats", "NP: old dogs", "NP: red cats , and old dogs"},
        ),
        ("Go/VERB/0/root stay/VERB/0/root home/ADV/2/advmod", {"VP: stay home", "S: Go stay home"}),
        (
            "A/DET/2/det man/NOUN/3/nsubj came/VERB/0/root from/ADP/5/case Goa/PROPN/2/nmod",
            {"NP: A man", "PP: from Goa", "VP: came from Goa", "S: A man came from Goa"},
        ),
        ("the/_/2/det/DT dog/_/3/nsubj/NN ran/_/0/root/VBD", {"NP: the dog", "S: the dog ran"}),
    ],
    ids=["layers", "conjuncts", "two roots", "crossing arc", "Penn tags only"],
)
def test_dependencies_become_phrases(words, expected):
    assert phrases(parse_conllu(conllu(words))) == expected


def test_participles_particles_and_to_have_their_penn_classes():
    words = "told/VERB/0/root/VBN to/PART/3/mark/TO give/VERB/1/xcomp/VB up/ADP/3/compound:prt/RP"

    assert classes(parse_conllu(conllu(words))) == "LEX IN V LEX"


def test_ranges_and_empty_nodes_are_not_words_and_a_spaced_form_is_split():
    lines = conllu("de/ADP/3/case el/DET/3/det 25_000/NUM/0/root").replace("25_000", "25 000").split("\n")
    text = "\r\n".join(["# sent_id = 1", "1-2\tdel" + "\t_" * 8, *lines, "3.1\tes" + "\t_" * 8])

    assert phrases(parse_conllu(text)) == {"NP: el 25 000", "PP: de el 25 000"}


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_brackets, "", "no words"),
        (parse_brackets, "(S (NN a)", "lacks 1 closing"),
        (parse_brackets, "(S (NN a)))", "outside the tree"),
        (parse_brackets, "(NN a) (NN b)", "outside the tree"),
        (parse_brackets, "(NP the dog)", '"dog" needs a tag'),
        (parse_brackets, "(NP (dog))", "needs a tag and a word"),
        (parse_conllu, "# only a comment", "one CoNLL-U sentence, not 0"),
        (parse_conllu, conllu("a/X/2/dep b/X/1/dep"), "cycle"),
        (parse_conllu, conllu("a/X/0/root b/X/2/dep"), "word 2 form a cycle"),
        (parse_conllu, conllu("a/X/0/root b/X/3/dep"), 'line 2: the head "3"'),
        (parse_conllu, "1\ta\tX", "line 1: expected 10 columns"),
    ],
)
def test_a_bad_tree_is_explained(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


def test_depth_is_no_limit():
    depth = 3000
    chain = conllu(" ".join(f"w/NOUN/{head}/nmod" for head in range(depth)))

    assert parse_brackets("(NP " * depth + "(NN a)" + ")" * depth).spans == ((0, 1, "NP"),)
    assert len(parse_conllu(chain).spans) == depth - 1


@st.composite
def dependency_trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 10)) + 1)))
    heads = {word: draw(st.sampled_from([0, *order[:place] * 3])) for place, word in enumerate(order)}
    tags = st.sampled_from(["NOUN", "PROPN", "VERB", "PRON", "ADP", "PUNCT", "DET", "CCONJ", "?"])
    relations = st.sampled_from(["obj", "case", "cop", "nsubj", "conj", "mark", "punct", "prt"])
    forms = st.sampled_from(["a", "(", ":)", "é"])
    return conllu(" ".join(f"{draw(forms)}/{draw(tags)}/{heads[n]}/{draw(relations)}" for n in sorted(order)))


@fuzzed
@given(dependency_trees())
def test_any_dependency_tree_gives_nested_phrases_that_survive_as_brackets(text):
    parse = parse_conllu(text)

    assert_well_formed(parse)
    assert parse_brackets(format_brackets(parse)) == parse


@fuzzed
@pytest.mark.parametrize(
    ("parse", "valid"),
    [(parse_brackets, FIGURE_1), (parse_conllu, conllu("a/DET/2/det b/NOUN/3/nsubj c/VERB/0/root"))],
    ids=["brackets", "conllu"],
)
@given(data=st.data())
def test_damaged_trees_are_read_or_refused(parse, valid, data):
    pieces = st.sampled_from([*"()\t\n #-._0129²\xa0", "", "-NONE-", "9" * 5000]) | st.text(max_size=3)
    text = valid
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(valid)))
        text = text[:start] + data.draw(pieces) + text[start + data.draw(st.integers(0, 3)) :]
    try:
        assert_well_formed(parse(text))
    except InputError as error:
        assert len(str(error)) < 200
