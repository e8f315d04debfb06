"""Undoes the spacing and escapes of the tokenizers that some data sets were distributed through."""

import re

_PENN_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
}
_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # "https // t . co / AbC", "http : / / bit . ly / AbC", and such links cut short.
        (r"\bhttps? (?:: ?)?/ ?/?(?: ?(?:t co\b|\w+(?: ?\. ?\w+)*)(?: \.)?(?: ?/(?: ?\w+)?)*)?", "https://t.co/x"),
        (r"(?<!\S)([@#]) (?=\w)", r"\1"),
        (r"(?<!\S)[@#]\w+(?: _+(?: [A-Za-z0-9]+\b)?)+", lambda match: match[0].replace(" ", "")),
        (r"(?i)(?<=\w) (n['’]t)\b", r"\1"),
        (r"(?i)(?<=\w) (['’]) ?(s|t|m|d|re|ve|ll)\b", r"\1\2"),
        (r"(?<!\S)([:;]-?) ([()])(?!\S)", r"\1\2"),
        (r"(?i)\b(gon|wan) (na)\b|\b(got) (ta)\b", r"\1\2\3\4"),
        # The lookahead leaves the space before an emoticon such as ":)" or ":D".
        (r"(?<=\S) ([.,!?…]+|[:;%](?!\S))(?![^\s.,!?…])", r"\1"),
        (r"\( ([^()]*\S) \)", r"(\1)"),
    )
]


def detokenize(text: str) -> str:
    for escape, character in _PENN_ESCAPES.items():
        text = text.replace(escape, character)
    for pattern, replacement in _REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text
