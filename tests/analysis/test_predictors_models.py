"""The parts of the predictors that run a language model."""

import shutil

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.predictors import (
    FineTuning,
    KernelMethod,
    Split,
    fine_tuning,
    load_predictor,
    predict,
    save_predictor,
    train,
)
from analysis.predictors.kernel.embeddings import Encoder
from analysis.predictors.measures import Measures
from tests.support.tiny_models import POSITIONS, tiny_causal, tiny_masked

LONG = "the cat " * POSITIONS


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_masked(tmp_path_factory.mktemp("encoder"), num_hidden_layers=2, initializer_range=0.05)


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return tiny_causal(tmp_path_factory.mktemp("causal"), num_hidden_layers=1, initializer_range=0.05)


def cats_and_dogs():
    rows = [
        (f"{animal} {animal} {number}", "a house", rating)
        for number in range(20)
        for animal, rating in (("cat", 90), ("dog", 10))
    ]
    return pd.DataFrame(rows, columns=["text", "scene", "rating"])


def test_embeddings_equal_those_of_one_text_at_a_time(encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    texts = ["the cat", "a quick brown fox jumps over the dog", "the cat"]
    model, tokenizer = AutoModel.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)

    vectors, long = Encoder(encoder).embed([*texts, "", f"{LONG} dog", f"{LONG} fox"])

    for text, vector in zip(texts, vectors, strict=False):
        with torch.no_grad():
            mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(dim=0).numpy()
        assert vector[1] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert not vectors[3].any()
    assert list(long) == [False] * 4 + [True] * 2
    assert not np.array_equal(vectors[4], vectors[5])


def test_an_encoder_whose_tokenizer_cannot_make_pieces_is_refused(encoder, tmp_path):
    from transformers import PerceiverTokenizer

    folder = shutil.copytree(encoder, tmp_path / "bytes", ignore=shutil.ignore_patterns("tokenizer*"))
    PerceiverTokenizer().save_pretrained(folder)

    with pytest.raises(InputError, match="cannot divide a long text"):
        Encoder(str(folder))


def test_the_default_method_reports_a_long_row_and_still_predicts_it(tmp_path, encoder, causal):
    method = KernelMethod(model=encoder, scorer=causal)
    training = train(
        cats_and_dogs(),
        text="text",
        target="rating",
        task="binary",
        context=["scene"],
        method=method,
        split=None,
    )
    save_predictor(training.predictor, tmp_path)

    found = predict(
        load_predictor(tmp_path), pd.DataFrame({"text": ["dog dog 55", LONG], "scene": "a house"})
    )

    assert list(found.table["prediction"]) == [0, 1]
    assert "read 1 row (1) in pieces" in found.notes[0]
    assert "no score for 1 row (1)" in found.notes[1]


@pytest.mark.parametrize(
    ("role", "build", "layers"), [("encoder", tiny_masked, 2), ("scorer", tiny_causal, 1)]
)
def test_a_model_that_was_replaced_since_training_is_refused(tmp_path, role, build, layers):
    name = build(tmp_path / "model", num_hidden_layers=layers, initializer_range=0.05)
    method = (
        KernelMethod(model=name, scorer=None) if role == "encoder" else KernelMethod(model=None, scorer=name)
    )
    training = train(cats_and_dogs(), text="text", target="rating", task="binary", method=method, split=None)
    save_predictor(training.predictor, tmp_path / "saved")
    assert predict(load_predictor(tmp_path / "saved"), cats_and_dogs().head(1)).predicted == 1

    build(tmp_path / "model", num_hidden_layers=layers, initializer_range=0.06)

    with pytest.raises(InputError, match=f"model: this {role} no longer answers as it did"):
        predict(load_predictor(tmp_path / "saved"), cats_and_dogs())


@pytest.mark.parametrize(("model", "task"), [("encoder", "regression"), ("causal", "binary")])
def test_a_fine_tuned_predictor_learns_and_needs_no_base_model(tmp_path, request, model, task):
    base = shutil.copytree(request.getfixturevalue(model), tmp_path / "base")
    method = FineTuning(model=str(base), learning_rate=5e-3, batch_size=8)
    training = train(
        cats_and_dogs(),
        text="text",
        target="rating",
        task=task,
        context=["scene"],
        method=method,
        split=Split(seeds=1),
    )
    save_predictor(training.predictor, tmp_path / "saved")
    shutil.rmtree(base)
    new = pd.DataFrame({"text": ["cat cat 31", "dog dog 31", LONG], "scene": "a house"})

    found = predict(load_predictor(tmp_path / "saved"), new)

    assert training.evaluation.mean.mse < 0.2 * training.evaluation.baselines["commonest"].mse
    assert found.table["prediction"][0] > found.table["prediction"][1]
    assert found.notes == [f"The model reads {POSITIONS} tokens, so the end was cut from 1 row (2)."]
    assert {path.suffix for path in (tmp_path / "saved").rglob("*.*")} == {".json", ".safetensors"}


def test_the_epoch_with_the_best_validation_f1_is_kept(encoder, monkeypatch):
    verdicts, said = iter([0.2, 0.9, 0.5]), []

    def scripted(target, answers, predictions):
        said.append(predictions)
        return Measures(next(verdicts), None, None)

    monkeypatch.setattr(fine_tuning, "measure", scripted)
    method = FineTuning(model=encoder, epochs=3, learning_rate=1e-3)
    predictor = train(
        cats_and_dogs(), text="text", target="rating", task="regression", method=method, split=None
    ).predictor

    kept = predict(predictor, cats_and_dogs()).table["prediction"].to_numpy(dtype=float)
    assert [all(np.abs(kept - each).min() < 2e-4 for each in epoch) for epoch in said] == [False, True, False]


def test_the_recipes_defaults_are_the_papers():
    # Orlov and Artemova (2022), section 4.3.
    assert (FineTuning().epochs, FineTuning().learning_rate, FineTuning().batch_size) == (5, 2e-5, 32)
