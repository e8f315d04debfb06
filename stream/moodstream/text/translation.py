"""Translates posts into English, with a Hugging Face model that was converted for CTranslate2."""

import os
import re
from collections.abc import Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import ctranslate2
from sentencepiece import SentencePieceProcessor

from moodstream.text.cleaning import MENTION, URL, normalize_text, split_camel_case

SOURCE_PIECES_FILE, TARGET_PIECES_FILE, PROMPT_FILE = "source.spm", "target.spm", "prompt.txt"

_MAX_CHARACTERS = 4000
_MAX_PIECES = 128
_MAX_SENTENCES = 10
_BATCH_SIZE = 64
# A translator drops or garbles these, so they bypass it.
_UNTRANSLATED = re.compile(rf"{URL}|{MENTION}|[\u2190-\u2bff\U0001f000-\U0001faff]|(?<!\S)(?:[:;=]['-]?[()DP/]+|<3)")
_HASHTAG = re.compile(r"#(\w+)")
_TRAILING_HASHTAG = re.compile(r"#\w+(?=\s*(?:#|$))")
_REPEATED = re.compile(r"(\D)\1{2,}")
_SENTENCE_BOUNDARY = re.compile(r"\n|(?<=[.!?])\s")


class Translator:
    def __init__(self, directory: Path, threads: int) -> None:
        self._directory, self._threads = directory, threads
        self._source_tokenizer, self._target_tokenizer = (
            SentencePieceProcessor(str(directory / name)) for name in (SOURCE_PIECES_FILE, TARGET_PIECES_FILE)
        )
        self._prompt = (directory / PROMPT_FILE).read_text("utf-8")
        self._engines_by_pid: dict[int, ctranslate2.Translator] = {}
        self._get_engine()

    def translate(self, texts: Sequence[str]) -> tuple[list[str], list[int]]:
        """Returns the translations, and the indices of the texts that were truncated."""
        texts = [normalize_text(text[:_MAX_CHARACTERS]) for text in texts]
        posts = [_split_sentences(text) for text in texts]
        sentences = list({sentence for post in posts for sentence in post[:_MAX_SENTENCES]})
        pieces = self._source_tokenizer.encode([self._prompt + text for text in sentences], out_type=str, num_threads=1)
        translated_sentences = dict(
            zip(sentences, self._translate_pieces([row[:_MAX_PIECES] for row in pieces]), strict=True)
        )
        truncated_sentences = {
            sentence for sentence, row in zip(sentences, pieces, strict=True) if len(row) > _MAX_PIECES
        }
        translations = [
            " ".join(
                [*(translated_sentences[sentence] for sentence in post[:_MAX_SENTENCES]), *_UNTRANSLATED.findall(text)]
            )
            for post, text in zip(posts, texts, strict=True)
        ]
        return translations, [
            index for index, post in enumerate(posts) if len(post) > _MAX_SENTENCES or truncated_sentences & set(post)
        ]

    def _translate_pieces(self, rows: Sequence[Sequence[str]]) -> list[str]:
        # Padding changes floating-point sums, and occasionally a word, so a batch has rows of one length.
        order, futures = sorted(range(len(rows)), key=lambda index: len(rows[index])), dict[int, Any]()
        for length, group in groupby(order, lambda index: len(rows[index])):
            for indices in batched(group, _BATCH_SIZE):
                results = self._get_engine().translate_batch(
                    [[*rows[index], "</s>"] for index in indices],
                    beam_size=1,
                    max_decoding_length=length + 4,
                    no_repeat_ngram_size=4,
                    asynchronous=True,
                )
                futures.update(zip(indices, results, strict=True))
        outputs = (futures[index].result().hypotheses[0] for index in range(len(rows)))
        return [
            self._target_tokenizer.decode_pieces([piece for piece in output if piece != "<unk>"]) for output in outputs
        ]

    def _get_engine(self) -> ctranslate2.Translator:
        """One for each process, because its threads do not survive a fork."""
        if os.getpid() not in self._engines_by_pid:
            self._engines_by_pid[os.getpid()] = ctranslate2.Translator(
                str(self._directory), inter_threads=self._threads, intra_threads=1
            )
        return self._engines_by_pid[os.getpid()]


def _split_sentences(text: str) -> list[str]:
    """A translator drops the later sentences and hashtags of a post, and mistranslates capitals and long repeats."""
    text = _TRAILING_HASHTAG.sub(r"\n\g<0>\n", _UNTRANSLATED.sub(" ", text))
    text = _REPEATED.sub(r"\1", _HASHTAG.sub(lambda tag: " ".join(split_camel_case(tag[1])), text))
    sentences = (
        " ".join(word.lower() if word.isupper() else word for word in part.split())
        for part in _SENTENCE_BOUNDARY.split(text)
    )
    return [sentence for sentence in sentences if any(map(str.isalpha, sentence))]
