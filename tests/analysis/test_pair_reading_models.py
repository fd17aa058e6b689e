"""Aligning and parsing, with real models that are small enough to build here."""

import numpy as np
import pytest

from analysis.codemix.reading import parse_brackets, read_pairs, spacy_parser
from analysis.codemix.reading.link_choice import mutual_best, safe_links
from analysis.errors import InputError
from tests.support.tiny_models import POSITIONS, tiny_causal, tiny_masked

EN_ES = ("en", "es")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_masked(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def plain(tmp_path):
    path = tmp_path / "plain.tsv"
    path.write_text("The boy ate apples.\tEl niño comió manzanas.\n")
    return path


def aligned(path, lines, encoder):
    path.write_text("\n".join(lines))
    return read_pairs(path, EN_ES, aligner=encoder, need_parse=False).pairs


def test_words_are_linked_where_two_subwords_prefer_each_other():
    similarity = np.array([[0.25, 0.5], [0.75, 0.125], [0.5, 0.25]])

    assert mutual_best(similarity, [0, 1, 2], [0, 0]) == {(0, 0): 0.5, (1, 0): 0.75}


@pytest.mark.parametrize(
    ("first", "second", "strengths", "kept"),
    [
        ("a b", "x y z", {(0, 0): 0.5, (1, 1): 0.9, (0, 2): 0.8}, [(0, 2), (1, 1)]),
        ("a b", "x y z", {(0, 0): 0.5, (0, 1): 0.9, (1, 2): 0.8}, [(0, 0), (0, 1), (1, 2)]),
        ("a , %", "x y z", {(0, 0): 1, (1, 1): 1, (2, 2): 1}, [(0, 0), (2, 2)]),
        ("a , b .", "x y , ।", {(0, 0): 1, (1, 2): 1, (2, 1): 1, (3, 3): 1}, [(0, 0), (2, 1), (3, 3)]),
        ("a ( b", "( y x", {(0, 2): 1, (1, 0): 1, (2, 1): 1}, [(0, 2), (1, 0), (2, 1)]),
    ],
    ids=["distant second link", "neighbours", "comma to word", "crossing comma", "moved bracket"],
)
def test_links_that_would_tie_distant_words_are_dropped(first, second, strengths, kept):
    assert safe_links(strengths, first.split(), second.split(), EN_ES) == kept


def test_the_is_left_unlinked_where_the_other_language_has_no_such_word():
    english, strengths = ["The", "boy"], {(0, 1): 1, (1, 0): 1}

    assert safe_links(strengths, english, ["ladke", "ne"], ("en", "hi")) == [(1, 0)]
    assert safe_links(strengths, ["ladke", "ne"], english, ("hin", "en")) == [(0, 1)]
    assert safe_links(strengths, english, ["mutil", "hura"], ("en", "eu")) == [(0, 1), (1, 0)]


def test_a_sentence_aligns_to_itself_whatever_its_batch_and_a_long_one_is_not_cut(tmp_path, encoder):
    texts = ["The superconductor levitates, zigzagging!", "dogs", "qz-xjq " * (POSITIONS // 2), "a [SEP] cat"]

    pairs = aligned(tmp_path / "p.tsv", [f"{text}\t{text}" for text in texts * 20], encoder)

    assert [pair.links for pair in pairs] == [tuple((n, n) for n in range(k)) for k in (6, 1, 0, 5)] * 20
    assert pairs[2].link_problem.startswith("too long to align: ")


def test_links_agree_with_a_plain_run_of_the_whole_model(tmp_path, encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    sides = ["The boy ate a red apple", "ladke ne ek laal seb khaaya yes"]
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    inputs = [tokenizer(side, return_tensors="pt") for side in sides]
    first, second = (model(**each, output_hidden_states=True).hidden_states[2][0, 1:-1] for each in inputs)
    similarity = torch.cosine_similarity(first[:, None], second[None], dim=-1).detach().numpy()
    matches = mutual_best(similarity, *(each.word_ids()[1:-1] for each in inputs))

    pairs = aligned(tmp_path / "p.tsv", ["\t".join(sides), f"{'dogs ' * 20}\tcat"], encoder)

    assert list(pairs[0].links) == safe_links(matches, *map(str.split, sides), EN_ES) != []


def test_only_an_encoder_can_align(tmp_path, plain):
    with pytest.raises(InputError, match="Name a multilingual encoder"):
        read_pairs(plain, EN_ES, aligner=tiny_causal(tmp_path / "causal"), need_parse=False)


def test_a_spacy_pipeline_parses_the_pairs_own_tokens(tmp_path, plain):
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("en")
    pipeline.add_pipe("morphologizer")
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    words = ["The", "boy", "ate", "apples", "."]
    truth = {
        "pos": ["DET", "NOUN", "VERB", "NOUN", "PUNCT"],
        "heads": [1, 2, 2, 2, 2],
        "deps": ["det", "nsubj", "ROOT", "dobj", "punct"],
    }
    examples = [Example.from_dict(Doc(pipeline.vocab, words=words), truth)]
    optimizer = pipeline.initialize(lambda: examples)
    for _ in range(25):
        pipeline.update(examples, sgd=optimizer)
    pipeline.to_disk(tmp_path / "parser")

    found = read_pairs(plain, ("de", "es"), parser=str(tmp_path / "parser"), need_links=False)

    expected = "(ROOT (S (NP (DT The) (NN boy)) (VP (VBD ate) (NNS apples))) (. .))"
    assert found.pairs[0].parse == parse_brackets(expected)
    assert 'is for "en", but the first language is "de"' in found.notes[0]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("no_such_pipeline", "spacy download"), ("numpy", "spacy download"), ("blank:en", "both tag and parse")],
)
def test_a_parser_that_cannot_be_used_is_explained(plain, name, advice):
    with pytest.raises(InputError, match=advice):
        read_pairs(plain, EN_ES, parser=name, need_links=False)


def test_without_spacy_the_message_names_the_extra(plain, monkeypatch):
    monkeypatch.setattr(spacy_parser, "find_spec", lambda name: None)

    with pytest.raises(InputError, match=r"\.\[parse\]"):
        read_pairs(plain, EN_ES, parser="en_core_web_sm", need_links=False)
