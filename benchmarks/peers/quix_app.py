"""VADER, or a fastText model, in Quix Streams: BROKERS GROUP INPUT OUTPUT [FASTTEXT_MODEL]."""

import sys

from quixstreams import Application

brokers, group, source, destination, *model_paths = sys.argv[1:]
if model_paths:
    import fasttext
    from fasttext_model import predict_records

    model = fasttext.load_model(model_paths[0])

    def score_post(post):
        return predict_records(model, [post])[0]
else:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()

    def score_post(post):
        return {"id": post["id"], **analyser.polarity_scores(post["text"])}


app = Application(
    brokers, consumer_group=group, auto_offset_reset="earliest", auto_create_topics=False, loglevel="WARNING"
)
app.dataframe(app.topic(source)).apply(score_post).to_topic(app.topic(destination))
app.run()
