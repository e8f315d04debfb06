"""Builds the target model's input from a mention."""

from moodstream.inference.matching import Mention
from moodstream.text.pretokenizer import TARGET

_MASK = f" {TARGET} "
_MAX_WINDOW_COUNT = 4


def mask_mention(mention: Mention, max_length: int) -> str:
    """Replaces each occurrence with TARGET, and cuts a text over `max_length` to windows around the occurrences.

    The length is measured after masking, so the result does not depend on the term's name.
    """
    _, _, text, spans = mention
    if TARGET in text:
        text = text.replace(TARGET, " ")
    if len(spans) == 1:
        start, end = spans[0]
        segments = [text[max(start - max_length - 1, 0) : start], text[end : end + max_length + 1]]
    else:
        starts, ends = zip(*spans, strict=True)
        segments = [text[start:end] for start, end in zip((0, *ends), (*starts, len(text)), strict=True)]
    if len(masked_text := _MASK.join(segments)) <= max_length:
        return masked_text
    return _cut_windows(masked_text, max_length)


def _cut_windows(masked_text: str, max_length: int) -> str:
    """Joins the windows around up to _MAX_WINDOW_COUNT evenly spaced masks, the first and last included."""
    positions, position = [], -1
    while (position := masked_text.find(TARGET, position + 1)) >= 0:
        positions.append(position)
    if len(positions) > _MAX_WINDOW_COUNT:
        step = (len(positions) - 1) / (_MAX_WINDOW_COUNT - 1)
        positions = [positions[round(index * step)] for index in range(_MAX_WINDOW_COUNT)]
    radius = max_length // (2 * len(positions))
    windows, end = [], 0
    for position in positions:
        # Each mask has a space on both sides, so cutting at spaces keeps it, and splits no word or link.
        start = end if position - radius <= end else masked_text.find(" ", position - radius, position)
        if position + radius >= len(masked_text):
            end = len(masked_text)
        else:
            end = masked_text.rfind(" ", position, position + radius + 1)
        windows.append(masked_text[start:end])
    return "".join(windows)
