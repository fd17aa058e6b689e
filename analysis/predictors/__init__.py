"""Predicting a rating, a disagreement or a label from a sentence and its context.

    training = train(read_table("rated.csv"), text="Hinglish", target="Average rating", task="regression")
    save_predictor(training.predictor, "predictor")
    predictions = predict(load_predictor("predictor"), read_table("new.csv"))

Each name is imported when first used, so that reading `defaults` loads nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis.predictors.fine_tuning import FineTuning as FineTuning
    from analysis.predictors.kernel import KernelMethod as KernelMethod
    from analysis.predictors.prediction import Predictions as Predictions
    from analysis.predictors.prediction import predict as predict
    from analysis.predictors.prediction import predict_file as predict_file
    from analysis.predictors.predictor import Predictor as Predictor
    from analysis.predictors.splits import Split as Split
    from analysis.predictors.storage import load_predictor as load_predictor
    from analysis.predictors.storage import save_predictor as save_predictor
    from analysis.predictors.targets import Task as Task
    from analysis.predictors.training import Training as Training
    from analysis.predictors.training import train as train
else:
    _MODULE_OF = {
        "FineTuning": "fine_tuning",
        "KernelMethod": "kernel",
        "Predictions": "prediction",
        "predict": "prediction",
        "predict_file": "prediction",
        "Predictor": "predictor",
        "Split": "splits",
        "load_predictor": "storage",
        "save_predictor": "storage",
        "Task": "targets",
        "Training": "training",
        "train": "training",
    }
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
