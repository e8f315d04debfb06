"""Cleaning steps that all models share."""

import html
import re
import unicodedata

# Each pattern starts with a literal, which the regex engine finds many times as fast as an alternation.
LINKS = (r"https?://\S*", r"www\.(?<!\wwww\.)\w\S*", r"pic\.twitter\.com/\S*")
URL = f"(?:{'|'.join(LINKS)})"
MENTION = r"@(?<![A-Za-z0-9]@)\w+(?:[.@-]\w+)*"
MENTIONS = rf"{MENTION}(?: +{MENTION})*"

_ENTITY = re.compile(r"&(?:amp;)*([a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_STACKED_MARKS = re.compile(
    r"([\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]{2})[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]+"
)
_CAMEL_CASE_BOUNDARY = re.compile(
    r"(?<=[a-zà-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d]{3})|_+"
)

_INVISIBLE_CODE_POINTS = [
    *range(0x09),
    *range(0x0E, 0x1C),
    0x7F,
    0xAD,
    *range(0x200B, 0x2010),  # zero-width joiners and direction marks
    *range(0x202A, 0x202F),
    *range(0x2060, 0x206A),
    *range(0xD800, 0xE000),  # lone surrogates
    *range(0xFE00, 0xFE10),  # variation selectors
    0xFEFF,
    0xFFFD,
    *range(0x1F3FB, 0x1F400),  # skin tones, which must not affect a score
    *range(0xE0020, 0xE0080),
]
_REPLACEMENTS: dict[int, str | None] = {
    **dict.fromkeys(_INVISIBLE_CODE_POINTS),
    **dict.fromkeys(map(ord, "‘’ʼ´`′"), "'"),
    **dict.fromkeys(map(ord, "“”„«»"), '"'),
    **dict.fromkeys(map(ord, "–—―"), "-"),
    # Unicode gives small capitals no compatibility form.
    **dict(zip(map(ord, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"), "abcdefghijklmnopqrstuvwyz", strict=True)),
}


def decode_entities(text: str) -> str:
    """A newline entity becomes a space, because newlines separate the posts of a batch."""
    return _ENTITY.sub(_decode_entity, text)


def _decode_entity(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]};").replace("\n", " ")


def normalize_text(text: str) -> str:
    """Decodes HTML entities, normalizes styled letters and curly quotes, and removes invisible characters."""
    text = decode_entities(text)
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFKC", _STACKED_MARKS.sub(r"\1", text.translate(_REPLACEMENTS)))


def split_camel_case(tag: str) -> list[str]:
    return [part for part in _CAMEL_CASE_BOUNDARY.split(tag) if part]
