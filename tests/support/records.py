def get_scores(record):
    """A record's scores, in order."""
    if record["status"] != "scored":
        return []
    probabilities = [value for name, value in record["sentiment"].items() if name != "label"]
    return probabilities + [scale["score"] for scale in (record["valence"], *record["intensity"].values())]
