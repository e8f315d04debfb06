"""The stage that needs no GPU: tables, tagger, vocabularies, the cleaned corpus, and gensim's vectors."""

import logging
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
from numpy.typing import NDArray

from moodstream.errors import MoodstreamError
from moodstream.networks.asc import EMBEDDINGS
from moodstream.text.asc import CHANNELS, CLEANINGS, MAX_WORDS, TAGS
from moodstream.text.asc.cleaning import Cleaner, TaggedWord, collapse_repeats
from moodstream.text.asc.encoder import TextCleaner, WordIdEncoder
from moodstream.text.asc.tables import TABLES_FILE, TAGGER_FILE, VOCABULARIES_FILE, Tables
from moodstream.text.asc.words import tokenize_text
from moodstream_build.asc.gensim_environment import get_gensim_python
from moodstream_build.asc.recipe import CORPUS_FILE, KEYWORDS_FILE, AscRecipe, get_vectors_filename
from moodstream_build.asc.tables import WORD_LISTS, build_tables, train_tagger
from moodstream_build.datasets.registry import DatasetRegistry
from moodstream_build.training.cache import compute_digest, get_or_create_artifact, get_stage_directory

log = logging.getLogger(__name__)

_RESERVED_WORDS = ("<pad>", "<unknown>")
_CHUNK_SIZE = 50_000

type _Variants = Sequence[Sequence[TaggedWord]]


def sample_unlabelled(registry: DatasetRegistry, count: int) -> list[str]:
    texts = list(registry.read_unlabelled("en"))
    random.Random(0).shuffle(texts)
    return texts[:count]


def prepare_corpus(recipe: AscRecipe, texts: Sequence[str], registry: DatasetRegistry, cache: Path) -> Path:
    widths, sizes = (recipe.config.word_widths, recipe.config.tag), recipe.config.vocabularies
    directory = get_stage_directory(
        cache, "asc-corpus", compute_digest(texts), WORD_LISTS, widths, sizes, recipe.embedding_epochs
    )
    get_or_create_artifact(directory / TAGGER_FILE, partial(train_tagger, registry))
    get_or_create_artifact(directory / TABLES_FILE, partial(_write_tables, texts, registry.directory))
    for index, chunk in enumerate(batched(texts, _CHUNK_SIZE)):
        progress = f"{index * _CHUNK_SIZE + len(chunk):,} of {len(texts):,}"
        get_or_create_artifact(directory / f"cleaned-{index:05}.jsonl", partial(_write_cleaned, chunk, progress))
    get_or_create_artifact(directory / VOCABULARIES_FILE, partial(_write_vocabularies, sizes))
    get_or_create_artifact(directory / KEYWORDS_FILE, _write_keyword_ids)
    get_or_create_artifact(directory / CORPUS_FILE, partial(_write_ids, len(texts)))

    tables = [
        (name, "word", cleaning, algorithm, recipe.config.get_word_width(name), recipe.embedding_epochs)
        for name, (algorithm, cleaning) in EMBEDDINGS.items()
    ]
    tables += [(cleaning, "tag", cleaning, "word2vec", recipe.config.tag, 1) for cleaning in CLEANINGS]
    for cleaning, part in CHANNELS:
        get_or_create_artifact(directory / f"{cleaning}-{part}.sentences", partial(_write_sentences, cleaning, part))
    if missing_tables := [table for table in tables if not (directory / get_vectors_filename(table[0])).exists()]:
        with TemporaryDirectory(dir=cache) as scratch_directory, ThreadPoolExecutor(os.cpu_count()) as pool:
            train_vectors = partial(_train_vectors, get_gensim_python(Path(scratch_directory)))
            paths = [directory / get_vectors_filename(name) for name, *_ in missing_tables]
            list(
                pool.map(
                    get_or_create_artifact, paths, [partial(train_vectors, *table[1:]) for table in missing_tables]
                )
            )
    return directory


def _write_tables(texts: Sequence[str], data_directory: Path, path: Path) -> None:
    words = {token for text in texts for token in tokenize_text(text)[1]}
    path.write_bytes(
        orjson.dumps(
            build_tables(data_directory, sorted({collapse_repeats(word.lstrip("#") or word) for word in words}))
        )
    )


def _write_cleaned(texts: Sequence[str], progress: str, path: Path) -> None:
    clean = TextCleaner(path.parent)
    path.write_bytes(b"\n".join(orjson.dumps(clean(text).variants) for text in texts))
    log.info("asc: cleaned %s", progress)


def _read_cleaned(directory: Path) -> Iterator[_Variants]:
    for path in sorted(directory.glob("cleaned-*.jsonl")):
        yield from map(orjson.loads, path.read_bytes().split(b"\n"))


def _write_vocabularies(sizes: Sequence[int], path: Path) -> None:
    counts = [Counter[str]() for _ in CLEANINGS]
    for variants in _read_cleaned(path.parent):
        for counter, words in zip(counts, variants, strict=True):
            counter.update([word for word, _ in words])
    vocabularies = {
        cleaning: [*_RESERVED_WORDS, *(word for word, _ in counter.most_common(size - len(_RESERVED_WORDS)))]
        for cleaning, counter, size in zip(CLEANINGS, counts, sizes, strict=True)
    }
    path.write_bytes(orjson.dumps(vocabularies))


def read_vocabularies(directory: Path) -> dict[str, list[str]]:
    vocabularies: dict[str, list[str]] = orjson.loads((directory / VOCABULARIES_FILE).read_bytes())
    return vocabularies


def _write_keyword_ids(path: Path) -> None:
    """Writes the ids of each emotion's keywords after each cleaning."""
    cleaner, keyword_ids = Cleaner(Tables.read(path.parent)), {}
    for emotion, keywords in WORD_LISTS["distant_keywords"].items():
        simple = cleaner.clean_simple(keywords.split(), "A" * len(keywords.split()))
        keyword_ids[emotion] = {
            cleaning: [index for index, word in enumerate(vocabulary) if word in cleaned_keywords]
            for (cleaning, vocabulary), cleaned_keywords in zip(
                read_vocabularies(path.parent).items(), (dict(simple), dict(cleaner.clean_complex(simple))), strict=True
            )
        }
    path.write_bytes(orjson.dumps(keyword_ids))


def _write_ids(count: int, path: Path) -> None:
    np.save(path, build_id_array(WordIdEncoder(read_vocabularies(path.parent)), _read_cleaned(path.parent), count))


def build_id_array(id_encoder: WordIdEncoder, posts: Iterable[_Variants], count: int) -> NDArray[np.int32]:
    ids = np.zeros((count, MAX_WORDS, len(CHANNELS)), np.int32)
    for row, variants in zip(ids, posts, strict=True):
        channels = id_encoder(variants)[:MAX_WORDS]
        row[: len(channels)] = channels
    return ids


def _write_sentences(cleaning: str, part: str, path: Path) -> None:
    variant_index, column = CLEANINGS.index(cleaning), ("word", "tag").index(part)
    with path.open("w", encoding="utf-8") as file:
        for variants in _read_cleaned(path.parent):
            print(" ".join([tagged[column] for tagged in variants[variant_index]]), file=file)


def _train_vectors(python: Path, part: str, cleaning: str, algorithm: str, width: int, epochs: int, path: Path) -> None:
    log.info("asc: training %d-dimensional %s vectors of %s %ss", width, algorithm, cleaning, part)
    words_path = path.with_suffix(".words")
    words_path.write_text(
        "\n".join(read_vocabularies(path.parent)[cleaning] if part == "word" else ["<pad>", *TAGS]), "utf-8"
    )
    arguments = (path.with_name(f"{cleaning}-{part}.sentences"), algorithm, width, epochs, words_path, path)
    command = map(str, [python, "-P", Path(__file__).with_name("embed.py"), *arguments])
    if exit_status := subprocess.call(
        list(command), env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
    ):
        raise MoodstreamError(f"gensim's script exited with status {exit_status}; its error is above")
    words_path.unlink()
