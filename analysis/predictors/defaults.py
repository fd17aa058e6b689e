"""The default settings, apart from the code so that `evalsite train --help` loads none of it."""

TASKS = ("classes", "regression", "binary")
FOLDS = 5

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SCORER = "openai-community/gpt2"

# Orlov and Artemova (2022), section 4.3.
FINE_TUNED = "google-bert/bert-base-multilingual-cased"
EPOCHS = 5
LEARNING_RATE = 2e-5
BATCH_SIZE = 32
