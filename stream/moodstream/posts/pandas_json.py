"""Data frames as pandas' `to_json` writes them, in the orientations that are not a plain array of rows."""

from moodstream.posts.post import Json


def get_rows(document: Json) -> list[Json] | None:
    """None if `document` is no data frame."""
    columns, data = document.get("columns"), document.get("data")
    if type(columns) is list and type(data) is list:  # orient="split"
        names = [str(column) for column in columns]
        return [dict(zip(names, row, strict=False)) if type(row) is list else {} for row in data]
    values = document.values()
    if not document or not all(type(value) is dict for value in values):
        return None
    if all(str(key).isdecimal() for key in document):  # orient="index"
        return list(values)
    labels = next(iter(values)).keys()
    if labels and all(str(label).isdecimal() for label in labels) and all(value.keys() == labels for value in values):
        return [{name: column[label] for name, column in document.items()} for label in labels]  # the default
    return None
