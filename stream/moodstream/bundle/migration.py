"""Converts a format-1 manifest to format 2. The constants describe format 1, so they never change."""

from typing import Any

type Document = dict[str, Any]

DIGEST_KEYS = ("models", "language_model", "routes", "checksums")

_EMOTIONS = "anger anticipation disgust fear joy love optimism pessimism sadness surprise trust"
_HEADS: dict[str, Document] = {
    "sentiment": {"kind": "multiclass", "labels": ["negative", "neutral", "positive"], "classes": []},
    "valence": {"kind": "regression", "labels": ["valence"], "classes": [-3, -2, -1, 0, 1, 2, 3]},
    "intensity": {"kind": "regression", "labels": ["anger", "fear", "joy", "sadness"], "classes": [0, 1, 2, 3]},
    "emotions": {"kind": "multilabel", "labels": _EMOTIONS.split(), "classes": []},
}
_OFFSETS = {"sentiment": 0, "valence": 3, "intensity": 4, "emotions": 8}
_OUTPUT_OFFSETS = {
    "compact": _OFFSETS | {"language": 19},
    "asc": _OFFSETS | {"translated_valence": 19},
    "teacher": _OFFSETS,
    "codemixed": {"sentiment": 0, "claim": 3},
}
_TRANSFORMER_GPU = {"max_batch_tokens": 8192, "bucket_lengths": [16, 24, 32, 40, 48, 64]}
_ENGINES: dict[str, dict[str, Document]] = {
    "compact": {"cpu": {"max_batch_tokens": 1536}, "gpu": {"max_batch_tokens": 32_768, "bucket_lengths": [16, 32, 64]}},
    "asc": {"cpu": {"max_batch_tokens": 6144}, "gpu": {"max_batch_tokens": 144_384, "bucket_lengths": [93, 141]}},
    "teacher": {"cpu": {"max_batch_tokens": 1024}, "gpu": _TRANSFORMER_GPU},
    "codemixed": {"cpu": {"max_batch_tokens": 1024, "allow_padding": False}, "gpu": _TRANSFORMER_GPU},
}


def migrate_format_1(document: Document) -> Document:
    """Keeps `digest`, so that the `model` field of records stays the same."""
    models = {name: _migrate_model(model) for name, model in document["models"].items()}
    return {
        **{key: document[key] for key in ("text_pipeline_version", "checksums", "training_data", "digest")},
        "heads": _HEADS,
        "models": models,
        "base_model": document["language_model"],
        "detected_languages": list(document["routes"])[:3],
        "routes": {
            language: _migrate_route(route, models[route["model"]]["output_offsets"])
            for language, route in document["routes"].items()
        },
        "metrics": document["measured"],
    }


def _migrate_model(model: Document) -> Document:
    return {
        "architecture": model["architecture"],
        "tokenizer": model["tokenizer"],
        "max_sequence_length": model["window"],
        "output_offsets": _OUTPUT_OFFSETS[model["architecture"]],
        "engines": {
            kind: settings | {"tolerance": model["tolerances"][kind]}
            for kind, settings in _ENGINES[model["architecture"]].items()
        },
    }


def _migrate_route(route: Document, output_offsets: dict[str, int]) -> Document:
    output_names = {offset: name for name, offset in output_offsets.items()}
    calibration = {}
    for name, head in _HEADS.items():
        columns = slice(_OFFSETS[name], _OFFSETS[name] + len(head["labels"]))
        calibration[name] = {
            "scale": route["scale"][columns],
            "bias": route["shift"][columns],
            "class_thresholds": [route["class_bounds"][label] for label in head["labels"] if head["classes"]],
        }
    return {
        "model": route["model"],
        "outputs": {head: output_names[offset] for head, offset in route["gives"].items()},
        "calibration": calibration,
        "translator": route["translator"],
        "claim_output": None if route["claims"] is None else output_names[route["claims"]],
    }
