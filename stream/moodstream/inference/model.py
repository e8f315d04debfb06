"""One model of a bundle: its tokenizer and its engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from moodstream.bundle.files import CANARY_FILE
from moodstream.bundle.spec import ModelSpec
from moodstream.engines.factory import create_engine
from moodstream.errors import EngineError
from moodstream.inference.batching import split_micro_batches
from moodstream.text.tokenizers import load_tokenizer

if TYPE_CHECKING:
    from moodstream.inference.text_pool import TextPool


@dataclass
class StageSeconds:
    """Accumulated time by stage. The field names are values of the metrics' `stage` label."""

    read: float = 0.0
    tokenise: float = 0.0
    infer: float = 0.0
    render: float = 0.0


class Inference(NamedTuple):
    outputs: NDArray[np.float32]
    has_content: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Model:
    def __init__(self, directory: Path, spec: ModelSpec, engine: str, threads: int) -> None:
        self.name, self.directory, self.spec = directory.name, directory, spec
        self.engine = create_engine(engine, directory, spec, threads)
        self.tokenizer = load_tokenizer(directory, spec.tokenizer)
        self._settings = spec.engines[self.engine.kind]
        self._max_padding_tokens = self.engine.max_padding_tokens if self._settings.allow_padding else 0
        self._text_pool: TextPool | None = None
        if self.engine.kind == "gpu":  # a CPU engine uses the threads itself
            self.start_text_pool(threads)

    def start_text_pool(self, process_count: int) -> None:
        if process_count > 1:
            from moodstream.inference.text_pool import TextPool

            self._text_pool = TextPool(self.tokenizer, self.directory, self.spec.tokenizer, process_count)

    def infer(self, texts: Sequence[str], seconds: StageSeconds) -> Inference:
        """`texts` must not be empty. With a text pool, later chunks are tokenized while the engine runs one."""
        chunk_started_at, results = perf_counter(), []
        for rows in self._text_pool.encode_chunks(texts) if self._text_pool else [self.tokenizer.encode(texts)]:
            tokenized_at = perf_counter()
            seconds.tokenise += tokenized_at - chunk_started_at
            results.append(self._infer_rows(rows))
            chunk_started_at = perf_counter()
            seconds.infer += chunk_started_at - tokenized_at
        return results[0] if len(results) == 1 else Inference(*map(np.concatenate, zip(*results, strict=True)))

    def _infer_rows(self, rows: Sequence[bytes]) -> Inference:
        batches = split_micro_batches(
            rows,
            self.tokenizer.dtype,
            self.spec.max_sequence_length,
            self.engine.max_batch_tokens,
            self._max_padding_tokens,
        )
        outputs = batches.restore_order(self.engine.run(batches.tokens))
        if not np.isfinite(outputs).all():
            raise EngineError(f"the {self.engine.name} engine returned a NaN or infinite output")
        return Inference(outputs, batches.compute_max_ids() >= self.tokenizer.first_content_id, batches.truncated)

    def check_canaries(self) -> None:
        """Raises `EngineError` unless the engine reproduces the bundle's expected outputs."""
        prefix = f"the {self.engine.name} engine fails the canaries of {self.name}"
        try:
            outputs = self.infer(self._canaries["texts"], StageSeconds()).outputs
        except Exception as error:
            raise EngineError(f"{prefix}: {error!r}") from error
        max_error = np.abs(outputs - np.array(self._canaries[self.engine.kind])).max()
        if max_error > (tolerance := self._settings.tolerance):
            raise EngineError(f"{prefix}: an output is off by {max_error:.3f}, and the tolerance is {tolerance}")

    @cached_property
    def _canaries(self) -> Any:
        return orjson.loads((self.directory / CANARY_FILE).read_bytes())
