"""The compact model's tokenizer: whole words where it knows them, and known parts where it doesn't."""

import re
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from moodstream.text.aliases import DELETED_ID, Aliases, AliasTable
from moodstream.text.hashing import LINE_END, Hashes, Indices, SpanHasher, WordTable, hash_lines
from moodstream.text.pretokenizer import LINK, OVERFLOW, TARGET, USER, Kind, Runs, split_runs

CONTENTLESS = ("<pad>", USER, LINK, "<unknown>")
NUMBER, OTHER_SCRIPT, ENTITY = "<number>", "<script>", "<entity>"
# One of these goes before a word in capitals, one that was elongated, or the parts of a rare one.
MARKERS = ("<caps>", "<long>", "<caps long>", "<rare>", "<rare caps>", "<rare long>", "<rare caps long>")
RESERVED_TOKENS = (*CONTENTLESS, NUMBER, OTHER_SCRIPT, OVERFLOW, *MARKERS, ENTITY, TARGET, "-")

# Packed ids are split at this one. No id has its high byte, so a split never lands within one.
_END = 0xFFFF
MAX_VOCABULARY_SIZE = 0xFF00
_ELONGATED, _RARE = 2, 4  # with 1 for capitals, the bits of an index into _MARKER_IDS
_MARKER_IDS = np.array([0, *map(RESERVED_TOKENS.index, MARKERS)], "<u2")
_OVERFLOW_ID, _ENTITY_ID, _HYPHEN_ID = map(RESERVED_TOKENS.index, (OVERFLOW, ENTITY, "-"))
_UNKNOWN_IDS = np.zeros(len(Kind) + 1, "<u2")  # by kind, and 0 for the kinds that are cut into parts
_UNKNOWN_IDS[Kind.SYMBOL + 1] = _END  # a LINE_END is a symbol that no vocabulary has
_UNKNOWN_IDS[[Kind.DIGIT, Kind.OTHER_SCRIPT, Kind.SYMBOL]] = [
    RESERVED_TOKENS.index(token) for token in (NUMBER, OTHER_SCRIPT, CONTENTLESS[-1])
]
_PART_LENGTHS = np.arange(12, 0, -1)[:, None]
_DOUBLED = re.compile(r"(.)\1")
_OVERFLOW_PADDING = 512


class WordTokenizer:
    dtype = np.dtype("<u2")
    first_content_id = len(CONTENTLESS)
    min_texts_per_process = 256

    def __init__(
        self, tokens: Sequence[str], character_table: NDArray[np.uint32], aliases: Aliases | None = None
    ) -> None:
        """`tokens` starts with RESERVED_TOKENS. Text pipeline 1 has no `aliases`, and lacks the last three of those."""
        self._character_table, self._version = character_table, 1 if aliases is None else 2
        aliases = aliases or Aliases([], [], [])
        self._table, self._aliases = (
            WordTable(hash_lines(LINE_END.join([*tokens, *aliases.words]))),
            AliasTable(aliases, len(tokens)),
        )

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        chunks = split_runs(texts, self._character_table, self._version) if texts else ()
        return b"".join(map(self._encode_runs, chunks)).split(_END.to_bytes(2))[:-1]

    def _find_tokens(self, hashes: Hashes) -> NDArray[np.uint16]:
        token_ids: NDArray[np.uint16] = self._aliases.token_ids.take(self._table.find(hashes))
        return token_ids

    def _encode_runs(self, runs: Runs) -> bytes:
        hash_spans = SpanHasher(runs.characters)
        entries = self._table.find(hash_spans(runs.starts, runs.ends))
        words = self._aliases.token_ids.take(entries)
        self._aliases.replace_phrases(entries, words)
        unknown = (words == 0).nonzero()[0]
        is_line_end = runs.characters.take(runs.starts.take(unknown)) == ord(LINE_END)
        words[unknown] = _UNKNOWN_IDS.take(runs.kinds.take(unknown) + is_line_end)
        flags = runs.is_uppercase.astype(np.uint8)
        if len(runs.elongated):
            flags[runs.elongated] |= _ELONGATED
            # "goood" is already "good", but "haaate" is only "haate".
            if len(doubled := runs.elongated[words[runs.elongated] == 0]):
                lines = _DOUBLED.sub(itemgetter(1), LINE_END.join(runs.get_strings(doubled)))
                words[doubled] = self._find_tokens(hash_lines(lines))
        tokens = np.zeros((len(words), 4), self.dtype)
        tokens[:, 1] = words
        if len(rare := unknown[words.take(unknown) == 0]):
            flags[rare] |= _RARE
            tokens[rare, 1:] = self._find_parts(hash_spans, runs.starts.take(rare), runs.ends.take(rare)).T
        tokens[:, 0] = _MARKER_IDS.take(flags)
        if self._version > 1:
            _merge_entities(words, tokens)
        flat = tokens.ravel().take(tokens.ravel().astype(bool).nonzero()[0])
        if len(overflows := (flat == _OVERFLOW_ID).nonzero()[0]):
            # Padding fills the sequence, which marks the post as truncated.
            flat = np.insert(flat, overflows.repeat(_OVERFLOW_PADDING), 0)
        return flat.tobytes()

    def _find_parts(self, hash_spans: SpanHasher, starts: Indices, ends: Indices) -> NDArray[np.uint16]:
        """The longest known word that opens each span, the longest that closes it, and one from any gap between.

        The first two may overlap, which spares a search: #feelingsad gives "feelings" and "sad".
        """
        parts, count = np.zeros((3, len(starts)), self.dtype), len(starts)
        lengths = np.minimum(_PART_LENGTHS, ends - starts)
        hashes = np.concatenate([hash_spans(starts, starts + lengths), hash_spans(ends - lengths, ends)])
        parts[::2], (prefix_lengths, suffix_lengths) = self._find_longest(hashes.reshape(2, -1, count), lengths)
        starts = starts + prefix_lengths
        if len(gaps := (ends - suffix_lengths - starts > 1).nonzero()[0]):
            starts = starts[gaps]
            lengths = np.minimum(_PART_LENGTHS, ends[gaps] - starts)
            parts[1, gaps] = self._find_longest(hash_spans(starts, starts + lengths), lengths)[0]
        return parts

    def _find_longest(self, hashes: Hashes, lengths: Indices) -> tuple[Indices, Indices]:
        """The token id and length of each column's longest hit. Without a hit, 0 and the longest candidate's length."""
        token_ids = self._find_tokens(hashes.ravel()).reshape(hashes.shape)
        best = np.maximum.reduce(np.minimum(token_ids, 1) * (lengths << 16) | token_ids, axis=-2)
        return best & 0xFFFF, np.where(best, best >> 16, lengths[0])


def _merge_entities(words: NDArray[np.uint16], tokens: NDArray[np.uint16]) -> None:
    """Clears rows of `tokens`, so that "USA", "New York" and "African-American" are each one unmarked ENTITY."""
    tokens[(words == DELETED_ID).nonzero()[0]] = 0
    if len(entities := (words == _ENTITY_ID).nonzero()[0]):
        tokens[entities, 0] = 0
        gaps, later = entities[1:] - entities[:-1], entities[1:]
        previous = words[later - 1]
        is_merged = (gaps == 1) | (gaps == 2) & ((previous == _HYPHEN_ID) | (previous == DELETED_ID))
        tokens[later[is_merged]] = 0
        tokens[later[is_merged & (gaps == 2)] - 1] = 0
