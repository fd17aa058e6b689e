import json
import math
import random
import shutil

import numpy as np
import pandas as pd
import pytest

from analysis.acceptability import MEASURES, Scorer
from analysis.errors import InputError
from analysis.transliteration import to_itrans
from tests.needs import shared_data
from tests.support.tiny_models import POSITIONS, tiny_causal, tiny_masked

WORDS = "The cat sat on the mat , and dog ran Un levita sobre una pista magnética ladke ne".split()  # noqa: SIM905
DECODER = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}


def sentences(count, seed=0):
    """Many begin alike, some are equal, and some are the beginning of another."""
    chance = random.Random(seed)
    made = ["The"]
    while len(made) < count:
        opening = chance.choice(made).split()[: chance.randrange(6)]
        made.append(" ".join(opening + chance.choices(WORDS, k=chance.randrange(not opening, 6))))
    return made


def plain(*args, **options):
    from tests.support.plain_scores import plain_log_probabilities

    return plain_log_probabilities(*args, **options)


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return tiny_causal(tmp_path_factory.mktemp("causal"))


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    return tiny_masked(tmp_path_factory.mktemp("masked"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text("\n".join(sentences(200, seed=9)), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("architecture", "settings", "engine"),
    [
        ("gpt2", {}, "PrefixTree"),
        ("llama", DECODER, "PrefixTree"),
        ("mistral", {**DECODER, "sliding_window": 9}, "PrefixTree"),
        ("gpt_neox", {"intermediate_size": 48}, "PrefixTree"),
        ("gemma2", {**DECODER, "final_logit_softcapping": 3.0}, "Causal"),
        ("bloom", {}, "Causal"),
        ("bert", {}, "Bert"),
        ("xlm-roberta", {}, "Bert"),
        ("bert", {"hidden_act": "relu"}, "MaskedPositions"),
        ("distilbert", {"hidden_dim": 48}, "MaskedPositions"),
        ("albert", {"embedding_size": 16}, "MaskedPositions"),
    ],
)
def test_scores_equal_one_sentence_at_a_time_whatever_the_batching(
    tmp_path, corpus, architecture, settings, engine
):
    is_masked = engine in ("Bert", "MaskedPositions")
    model = (tiny_masked if is_masked else tiny_causal)(tmp_path, architecture, **settings)
    texts = sentences(12 if is_masked else 40)
    contexts = random.Random(1).choices(["", "The dog ran.", "The cat sat on the old mat."], k=len(texts))
    expected = plain(model, texts, contexts, masked=is_masked)

    scorer = Scorer(model, unigrams=corpus, threads=2)

    assert type(scorer._engine).__name__ == engine
    for batch_tokens in (768, 70, 1):
        scorer._engine.batch_tokens = batch_tokens
        scores = scorer.score(texts, contexts)
        assert scores["tokens"].tolist() == [len(tokens) for _, tokens in expected]
        assert scores["lp"].tolist() == pytest.approx([lp for lp, _ in expected], abs=1e-3)


def test_the_measures_follow_their_definitions(causal, tmp_path):
    [(lp, tokens)] = plain(causal, ["The cat sat on the mat"], masked=False)
    counts = {token: 3 + place for place, token in enumerate(dict.fromkeys([*tokens, "Ġdog"]))}
    (tmp_path / "counts.json").write_text(json.dumps(counts))
    unigram, n = sum(math.log(counts[token] / sum(counts.values())) for token in tokens), len(tokens)

    [row] = (
        Scorer(causal, unigrams=tmp_path / "counts.json").score(["The cat sat on the mat"]).to_dict("records")
    )

    expected = [lp, lp / n, lp / ((5 + n) / 6) ** 0.8, -lp / unigram, (lp - unigram) / n]
    assert [row[name] for name in MEASURES] == pytest.approx(expected, abs=1e-3)


def test_a_corpus_and_its_word_counts_give_the_same_unigrams(masked, corpus, tmp_path):
    counts = pd.Series(corpus.read_text(encoding="utf-8").split()).value_counts()
    counts.rename_axis("Word").to_csv(tmp_path / "words.csv", sep=";", encoding="utf-8-sig")
    counts.to_csv(tmp_path / "words.txt", sep=" ", header=False, quoting=3)
    counts.to_csv(tmp_path / "headless.tsv", sep="\t", header=False)
    counts.rename_axis("text").to_csv(tmp_path / "texts.csv")
    counts.rename_axis("word").to_csv(tmp_path / "quoted.tsv", sep="\t", quoting=2)
    counts.to_frame().rename_axis("word").assign(sentence="An example.").to_csv(tmp_path / "examples.csv")
    counts.to_json(tmp_path / "words.json")
    pd.DataFrame({"text": sentences(200, seed=9)}).to_excel(tmp_path / "corpus.xlsx", index=False)

    expected = Scorer(masked, unigrams=corpus).score(sentences(5))["slor"].tolist()

    for path in tmp_path.iterdir():
        assert Scorer(masked, unigrams=path).score(sentences(5))["slor"].tolist() == pytest.approx(
            expected
        ), path


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("counts.json", '{"Ġthe": 5, "Ġcat": 2, "Ġdog": 1}', "another tokenizer"),
        ("counts.json", '{"the": "many"}', '"many" is not a count'),
        ("counts.json", '{"the": 5', "line 1"),
        ("counts.csv", "token,count\nthe,5\ncat,-1\n", "row 3"),
        ("counts.csv", "a,b\nthe,cat\n", "row 1: expected a word and its count.*header"),
        ("corpus.txt", "\n", "too little"),
        ("counts.txt", "  50 the\n  7 cat\n", "row 1: expected a word and its count"),
        ("counts.txt", "1\tthe\t50\n2\tcat\t7\n", "row 1: expected a word"),
        ("counts.txt", "the 50\ncat 7\ndog 1,200\n", "row 3: .*decimals or thousands"),
    ],
)
def test_unusable_unigrams_are_refused(masked, tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Scorer(masked, unigrams=tmp_path / name)


def test_empty_and_overlong_sentences_are_reported_and_the_limit_itself_is_scored(masked, corpus):
    texts = [" ", None, "a " * (POSITIONS - 2), "a " * (POSITIONS - 1), "a", "", "猫 cat"]
    contexts = ["", "", "", "", "a " * POSITIONS, "The cat", ""]

    scores = Scorer(masked, unigrams=corpus).score(texts, contexts)

    kinds = [problem.partition(":")[0] for problem in scores["problem"]]
    assert kinds == ["empty", "empty", "", "too long", "too long", "empty", ""]
    assert scores[list(MEASURES)].isna().all(axis=1).tolist() == [bool(kind) for kind in kinds]
    assert scores["unknown"].tolist() == [0, 0, 0, 0, 0, 0, 1]


def test_text_stays_text_however_it_was_saved(causal, corpus):
    scores = Scorer(causal, unigrams=corpus).score(["magnética", " magne\u0301tica\n", "<|endoftext|>"])

    assert scores["lp"][0] == scores["lp"][1]
    assert scores["tokens"][2] > 5


def test_devanagari_is_transliterated_on_request(causal, corpus):
    assert to_itrans("लड़के ने red सेब खाया।") == "la.Dake ne red seba khAyA|"
    scores = Scorer(causal, unigrams=corpus, transliterate=True).score(["एक apple", "eka apple"])
    assert scores["lp"][0] == scores["lp"][1]


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_reduced_precision_stays_close(request, corpus, kind):
    model, texts = request.getfixturevalue(kind), sentences(30)
    exact, fast = (
        Scorer(model, unigrams=corpus, precision=each).score(texts)["lp"] for each in ("exact", "fast")
    )
    assert np.corrcoef(exact, fast)[0, 1] > 0.999


@pytest.mark.parametrize("damaged", ["tokenizer.json", "pytorch_model.bin", "config.json"])
def test_a_damaged_model_is_refused(causal, corpus, tmp_path, damaged):
    folder = shutil.copytree(causal, tmp_path / "model")
    wider = json.loads((folder / "config.json").read_text()) | {"n_embd": 64}
    (folder / damaged).write_text(json.dumps(wider) if damaged == "config.json" else "{}")
    if damaged == "pytorch_model.bin":
        (folder / "model.safetensors").unlink()

    with pytest.raises(InputError, match="holds no model that can be loaded"):
        Scorer(str(folder), unigrams=corpus)


def test_what_is_no_language_model_is_refused(masked, tmp_path):
    from transformers import AutoModel, AutoTokenizer, T5Config

    AutoModel.from_pretrained(masked).save_pretrained(tmp_path / "encoder")
    with pytest.raises(InputError, match="no tokenizer"):
        Scorer(str(tmp_path / "encoder"))
    AutoTokenizer.from_pretrained(masked).save_pretrained(tmp_path / "encoder")
    with pytest.raises(InputError, match="is not a language model"):
        Scorer(str(tmp_path / "encoder"), languages=["en"])
    T5Config().save_pretrained(tmp_path / "t5")
    with pytest.raises(InputError, match="neither causal nor masked"):
        Scorer(str(tmp_path / "t5"))
    with pytest.raises(InputError, match="holds no model"):
        Scorer(str(tmp_path))


def test_gpt2_gives_the_known_correlations_on_lau_2020():
    rated = pd.read_csv(shared_data("lau2020/context-none-ratings.csv"))
    scorer = Scorer("openai-community/gpt2", unigrams=shared_data("lau2020/unigrams-gpt2.json"))

    scores = scorer.score(rated["sentence"])

    found = scores[list(MEASURES)].corrwith(rated["mean-ratings"]).tolist()
    assert found == pytest.approx([0.303, 0.394, 0.478, 0.507, 0.516], abs=0.01)
    expected = plain("openai-community/gpt2", rated["sentence"][:4].tolist(), masked=False)
    assert scores["lp"][:4].tolist() == pytest.approx([lp for lp, _ in expected], abs=1e-3)
