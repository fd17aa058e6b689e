"""Predicting a rating, a disagreement or a label from a sentence and its context.

training = train(read_table("rated.csv"), text="Hinglish", target="Average rating", task="regression")
save_predictor(training.predictor, "predictor")
predictions = predict(load_predictor("predictor"), read_table("new.csv"))
"""

from analysis.predictors.fine_tuning import FineTuning
from analysis.predictors.kernel import KernelMethod
from analysis.predictors.prediction import Predictions, predict
from analysis.predictors.predictor import Predictor
from analysis.predictors.splits import Split
from analysis.predictors.storage import load_predictor, save_predictor
from analysis.predictors.targets import Task
from analysis.predictors.training import Training, train

__all__ = [
    "FineTuning",
    "KernelMethod",
    "Predictions",
    "Predictor",
    "Split",
    "Task",
    "Training",
    "load_predictor",
    "predict",
    "save_predictor",
    "train",
]
