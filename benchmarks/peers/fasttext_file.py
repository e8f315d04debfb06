"""fastText doing the job of `moodstream score`: MODEL FILE."""

import sys
from itertools import batched
from pathlib import Path

import fasttext
import orjson
from fasttext_model import BATCH_SIZE, predict_records

model = fasttext.load_model(sys.argv[1])
with Path(sys.argv[2]).open("rb") as file:
    for posts in batched(map(orjson.loads, file), BATCH_SIZE):
        lines = [orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in predict_records(model, posts)]
        sys.stdout.buffer.write(b"".join(lines))
