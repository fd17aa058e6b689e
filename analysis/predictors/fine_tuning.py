"""Fine-tuning a whole Transformer, by the recipe of Orlov and Artemova (2022), section 4.3."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from analysis.errors import InputError
from analysis.language_models import best_device, load_pretrained, load_tokenizer, require_model, token_limit
from analysis.predictors import defaults
from analysis.predictors.measures import measure
from analysis.predictors.method import Method
from analysis.predictors.sentences import Sentences
from analysis.predictors.splits import VALIDATION_SHARE, held_out
from analysis.predictors.targets import Target, Task
from analysis.progress import progress
from analysis.reading.sheet import Codes, Floats
from analysis.row_notes import RowNotes

_FOLDER = "model"
_LONGEST = 512
_TOKENS_AT_ONCE = 1024


@dataclass(frozen=True)
class Encoded:
    rows: list[dict[str, list[int]]]
    tokenizer: Any

    def take(self, places: Codes) -> "Encoded":
        return Encoded([self.rows[place] for place in places], self.tokenizer)

    def logits(self, model: Any, places: Codes) -> Any:
        batch = self.tokenizer.pad([self.rows[place] for place in places], return_tensors="pt")
        return model(**batch.to(model.device)).logits

    def by_length(self, places: Codes) -> list[Codes]:
        """Divide rows into runs of like length, which spares the padding and bounds the memory."""
        lengths = np.array([len(self.rows[place]["input_ids"]) for place in places])
        order = np.argsort(-lengths, kind="stable")
        runs = []
        while len(order):
            size = max(1, _TOKENS_AT_ONCE // lengths[order[0]])
            runs.append(places[order[:size]])
            order = order[size:]
        return runs


@dataclass(frozen=True)
class FineTuned:
    """The model's configuration holds `evalsite_classes`, or for regression `evalsite_scale`."""

    target: Target
    model: Any
    tokenizer: Any

    def predict(self, inputs: Encoded) -> Floats:
        import torch

        config = self.model.eval().config
        logits = np.empty((len(inputs.rows), config.num_labels))
        with torch.inference_mode():
            for run in inputs.by_length(np.arange(len(logits))):
                logits[run] = inputs.logits(self.model, run).cpu().numpy()
        if self.target.task is not Task.REGRESSION:
            return np.asarray(np.array(config.evalsite_classes)[logits.argmax(axis=1)])
        mean, spread = config.evalsite_scale
        return np.asarray(np.clip(mean + spread * logits[:, 0], self.target.low, self.target.high))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder / _FOLDER)
        self.tokenizer.save_pretrained(folder / _FOLDER)


class FineTuning(Method[Encoded]):
    """AdamW with a rate that falls linearly to 0. The epoch with the best validation F1 is kept."""

    name: Literal["fine-tune"] = "fine-tune"
    model: str = defaults.FINE_TUNED
    epochs: int = Field(default=defaults.EPOCHS, ge=1)
    learning_rate: float = Field(default=defaults.LEARNING_RATE, gt=0, lt=1)
    batch_size: int = Field(default=defaults.BATCH_SIZE, ge=1)

    def reader(self, saved: Path | None = None) -> Callable[[Sentences, RowNotes], Encoded]:
        name = str(saved / _FOLDER) if saved else self.model
        model, tokenizer = _classifier(name, ignore_mismatched_sizes=True), _tokenizer(name)
        return partial(_encode, tokenizer, min(_LONGEST, token_limit(model, tokenizer)))

    def fit(self, inputs: Encoded, values: Floats, groups: Codes, target: Target, seed: int) -> FineTuned:
        import torch

        torch.manual_seed(seed)
        answers = target.answers(values)
        is_validation = held_out(groups, VALIDATION_SHARE, seed)
        learned, validation = np.flatnonzero(~is_validation), np.flatnonzero(is_validation)
        model, wanted = self._with_new_head(target, answers, inputs.tokenizer)
        tuned = FineTuned(target, model, inputs.tokenizer)

        steps = self.epochs * math.ceil(len(learned) / self.batch_size)
        optimizer = torch.optim.AdamW(model.parameters(), lr=self.learning_rate, weight_decay=0.0)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
        loss = (
            torch.nn.functional.mse_loss
            if target.task is Task.REGRESSION
            else torch.nn.functional.cross_entropy
        )
        random = np.random.default_rng(seed)
        best_merit, best_weights = (-math.inf, 0.0), {}
        with progress("Fine-tuning steps", steps) as advance:
            for _ in range(self.epochs):
                model.train()
                for batch in np.split(
                    random.permutation(learned), range(self.batch_size, len(learned), self.batch_size)
                ):
                    for run in inputs.by_length(batch):
                        error = loss(inputs.logits(model, run), wanted[run].to(model.device), reduction="sum")
                        (error / len(batch)).backward()  # type: ignore[no-untyped-call]
                    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                    optimizer.step()
                    schedule.step()
                    optimizer.zero_grad()
                    advance(1)
                if not all(parameter.isfinite().all() for parameter in model.parameters()):
                    raise InputError(f"Fine-tuning {self.model} diverged. Try a lower --learning-rate.")
                found = measure(target, answers[validation], tuned.predict(inputs.take(validation)))
                # MSE only breaks ties, which are the rule on a scale too narrow to round.
                if (merit := (found.f1 or 0.0, -(found.mse or 0.0))) > best_merit:
                    best_merit = merit
                    best_weights = {
                        name: each.to("cpu", copy=True) for name, each in model.state_dict().items()
                    }
        model.load_state_dict(best_weights)
        return tuned

    def load(self, folder: Path, target: Target) -> FineTuned:
        name = str((folder / _FOLDER).resolve(strict=True))
        model = _classifier(name, trained_as="a whole predictor", use_safetensors=True)
        return FineTuned(target, model.to(best_device()), _tokenizer(name))

    def _with_new_head(self, target: Target, answers: Floats, tokenizer: Any) -> tuple[Any, Any]:
        """Return the model, and what it should say for each row."""
        import torch

        if target.task is Task.REGRESSION:
            # Standardised, so that a scale of 0 to 100 learns at the same rate as one of 1 to 5.
            mean, spread = float(answers.mean()), float(answers.std()) or 1.0
            size, wanted = 1, torch.tensor((answers[:, None] - mean) / spread, dtype=torch.float32)
            settings = {"evalsite_scale": [mean, spread]}
        else:
            classes, codes = np.unique(target.classes(answers), return_inverse=True)
            size, wanted = len(classes), torch.tensor(codes)
            settings = {"evalsite_classes": classes.tolist()}
        model = _classifier(self.model, num_labels=size, ignore_mismatched_sizes=True)
        model.config.update({**settings, "pad_token_id": tokenizer.pad_token_id})
        return model.to(best_device()), wanted


def _encode(tokenizer: Any, limit: int, sentences: Sentences, notes: RowNotes) -> Encoded:
    """The context columns, joined, are the second segment."""
    segments = [sentences.texts]
    if sentences.contexts:
        segments.append([" ".join(("", *cells)) for cells in zip(*sentences.contexts, strict=True)])
    long = sentences.rows[[len(ids) > limit for ids in tokenizer(*segments)["input_ids"]]]
    notes.add(f"The model reads {limit} tokens, so the end was cut from ", long, ".")
    encoded = tokenizer(*segments, truncation=True, max_length=limit)
    rows = [dict(zip(encoded, row, strict=True)) for row in zip(*encoded.values(), strict=True)]
    return Encoded(rows, tokenizer)


def _classifier(name: str, **options: Any) -> Any:
    require_model(name, "A fine-tuned predictor")
    from transformers import AutoModelForSequenceClassification

    return load_pretrained(AutoModelForSequenceClassification, name, **options)


def _tokenizer(name: str) -> Any:
    tokenizer = load_tokenizer(name)
    tokenizer.padding_side = "right"
    if tokenizer.pad_token is None:  # GPT-2 has none.
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer
