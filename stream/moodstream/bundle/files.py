"""The names of a bundle's files. All but the manifest are in a model's directory."""

import hashlib
from pathlib import Path

DEFAULT_BUNDLE_DIRECTORY = Path(__file__).parents[1] / "bundled"

MANIFEST_FILE = "manifest.json"
CANARY_FILE = "canaries.json"
CPU_GRAPH_FILE = "cpu.onnx"
GPU_GRAPH_FILE = "gpu.onnx"
WEIGHTS_FILE = "weights.safetensors"
CONFIG_FILE = "sizes.json"
VOCABULARY_FILE = "vocabulary.txt"
ALIASES_FILE = "aliases.json"
CHARACTERS_FILE = "characters.npy"


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
