"""VADER, or a `transformers` pipeline, in an idiomatic Faust agent: BROKERS GROUP INPUT OUTPUT [BERT]."""

import sys
import tempfile
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from moodstream.worker.faust_app import faust  # with the patch that lets it import this aiokafka

brokers, group, source, destination, *bert = sys.argv[1:]
app = faust.App(
    group,
    broker=f"kafka://{brokers}",
    datadir=tempfile.mkdtemp(),
    web_enabled=False,
    topic_allow_declare=False,
    topic_disable_leader=True,
)
output_topic, score_text = app.topic(destination), SentimentIntensityAnalyzer().polarity_scores
if bert:
    import torch
    from benchmarks.transformer_peers import create_stock_pipeline

    torch.set_num_threads(1)
    classify = create_stock_pipeline(Path(*bert), "cpu", 1)

    def score_text(text):
        return classify(text)[0]


@app.agent(app.topic(source))
async def score_posts(posts):
    async for post in posts:
        await output_topic.send(key=post["id"], value={"id": post["id"], **score_text(post["text"])})


sys.argv[1:] = ["worker"]
app.main()
