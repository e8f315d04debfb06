"""Restores text that a collector saved as mojibake, as a Python bytes literal, or with R's escapes."""

import codecs
import re
import sys

_BYTES_LITERAL = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\x[0-9a-f]{2}|\\[\\'"nrt])*+\1\s*""")
_R_ESCAPE = re.compile(r"<U\+([0-9A-F]{4}|00[01][0-9A-F]{5})>")
# A UTF-8 sequence as Latin-1 or Windows-1252 displays it. Importing ftfy takes as long as loading the model, and
# calling it as long as scoring a post, so it runs only on texts that match.
_CONTINUATION = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = re.compile(f"[ÂÃÐØ]{_CONTINUATION}|[âð]{_CONTINUATION}{{2}}")


def repair_text(text: str) -> str:
    if "<" in text:
        text = _R_ESCAPE.sub(_decode_r_escape, text)
    if text.isascii():
        if text[:1] == "b" and _BYTES_LITERAL.fullmatch(text):
            return codecs.escape_decode(text.rstrip()[2:-1])[0].decode(errors="replace")
    # Six substring searches take a quarter of the pattern's time.
    elif ("Â" in text or "Ã" in text or "Ð" in text or "Ø" in text or "â" in text or "ð" in text) and _MOJIBAKE.search(
        text
    ):
        import ftfy

        return ftfy.fix_encoding(text)
    return text


def _decode_r_escape(match: re.Match[str]) -> str:
    code_point = int(match[1], 16)
    return "\ufffd" if code_point > sys.maxunicode or 0xD800 <= code_point <= 0xDFFF else chr(code_point)
