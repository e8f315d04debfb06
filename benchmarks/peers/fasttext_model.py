"""A supervised fastText classifier with bigrams and 32 dimensions. As a script, trains one: SPLITS_JSON MODEL."""

import re
import sys
from pathlib import Path

import fasttext
import orjson

BATCH_SIZE = 1024

_PUNCTUATION = re.compile(r"[.!?,'/()]")  # as in fastText's tutorial


def normalize_text(text):
    return _PUNCTUATION.sub(r" \g<0> ", text.lower().replace("\n", " "))


def predict_records(model, posts):
    labels, probabilities = model.predict([normalize_text(post["text"]) for post in posts])
    return [
        {"id": post["id"], "label": label[0], "probability": float(probability[0])}
        for post, label, probability in zip(posts, labels, probabilities, strict=True)
    ]


def compute_macro_recall(model, pairs):
    labels, _ = model.predict([normalize_text(text) for text, _ in pairs])
    hits = {}
    for (_, expected), (label,) in zip(pairs, labels, strict=True):
        hits.setdefault(expected, []).append(label == f"__label__{expected}")
    return sum(sum(values) / len(values) for values in hits.values()) / len(hits)


def train_model(splits, model_path):
    """Chooses the epochs and the learning rate on dev, and prints the macro recall on test."""
    training_path = model_path.with_suffix(".txt")
    training_path.write_text("".join(f"__label__{label} {normalize_text(text)}\n" for text, label in splits["train"]))
    options = {"wordNgrams": 2, "dim": 32, "bucket": 500_000, "minCount": 2, "thread": 1, "verbose": 0}
    models = (
        fasttext.train_supervised(str(training_path), epoch=epochs, lr=rate, **options)
        for epochs, rate in ((1, 0.2), (2, 0.1), (2, 0.3), (5, 0.1))
    )
    model = max(models, key=lambda model: compute_macro_recall(model, splits["dev"]))
    model.save_model(str(model_path))
    print(compute_macro_recall(model, splits["test"]))


if __name__ == "__main__":
    train_model(orjson.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2]))
