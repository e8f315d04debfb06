"""VADER doing the job of `moodstream score`: FILE."""

import sys
from pathlib import Path

import orjson
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

analyser = SentimentIntensityAnalyzer()
with Path(sys.argv[1]).open("rb") as file:
    for post in map(orjson.loads, file):
        record = {"id": post["id"], **analyser.polarity_scores(post["text"])}
        sys.stdout.buffer.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
