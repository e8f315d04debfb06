"""The real command, with the fault that the variable FAULT names injected into its scoring path."""

import os
import signal
import sys
import time
from pathlib import Path

from moodstream.cli import main
from moodstream.engines.cpu import CpuEngine
from moodstream.text.vocabulary import WordTokenizer

FAULT = os.environ["FAULT"]
original_run, original_encode = CpuEngine.run, WordTokenizer.encode
is_engine_broken = False
transient_error_count = 0


def encode_with_fault(self, texts):
    global is_engine_broken, transient_error_count
    if FAULT == "slow":
        time.sleep(0.0002 * len(texts))
    elif FAULT == "very slow":
        time.sleep(0.02 * len(texts))
    elif poisoned_texts := [text for text in texts if "POISON" in text]:
        if FAULT == "post":
            raise ValueError(poisoned_texts[0])
        if FAULT == "transient" and (transient_error_count := transient_error_count + 1) <= 2:
            raise MemoryError
        if FAULT == "crash":
            signal.raise_signal(signal.SIGKILL)
        if FAULT == "hang":
            Path(os.environ["HANG_MARKER_PATH"]).touch()
            time.sleep(600)
        is_engine_broken = FAULT in ("engine raises", "engine gives NaN")
    return original_encode(self, texts)


def run_with_fault(self, batches):
    if is_engine_broken and FAULT == "engine raises":
        raise RuntimeError("device lost")
    return [outputs * (float("nan") if is_engine_broken else 1) for outputs in original_run(self, batches)]


CpuEngine.run, WordTokenizer.encode = run_with_fault, encode_with_fault
sys.exit(main())
