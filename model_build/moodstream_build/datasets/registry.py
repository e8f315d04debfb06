"""The data sets by name, with every dev, test and benchmark text removed from the training splits."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from moodstream.errors import InputError
from moodstream.posts.options import LabelledTableOptions
from moodstream_build.datasets import lexical, unlabelled
from moodstream_build.datasets.cases import read_case_texts
from moodstream_build.datasets.custom_examples import read_custom_examples
from moodstream_build.datasets.definitions import DATASETS, EVALUATION_ONLY_DATASET
from moodstream_build.datasets.detokenization import detokenize
from moodstream_build.datasets.examples import SPLITS, Example, Split
from moodstream_build.datasets.files import MissingDataError
from moodstream_build.datasets.held_out import HeldOutTexts
from moodstream_build.datasets.splitting import detokenize_example, split_off_dev

DATASET_LANGUAGES = {name: dataset.language for name, dataset in DATASETS.items()}

# The set that each language's custom examples are appended to.
_CUSTOM_HOST_DATASETS = {
    *("affect-en", "affect-es", "affect-ar", "spanglish", "hinglish"),
    *("umsab-french", "umsab-german", "umsab-italian", "umsab-portuguese"),
}
_EXACT_ONLY_LANGUAGES = ("en", "es")  # the near-copy search would triple the time to read their 1.3 million tweets


class DatasetRegistry:
    """With `custom_examples`, which are keyed by language, a missing public set is empty instead of an error."""

    def __init__(
        self,
        directory: Path,
        custom_examples: Mapping[str, Sequence[Example]] | None = None,
        max_examples: int | None = None,
    ) -> None:
        self.directory, self._max_examples = directory, max_examples
        self._custom_splits = {
            language: split_off_dev(examples, len(examples)) for language, examples in (custom_examples or {}).items()
        }
        self._unfiltered_splits: dict[tuple[str, Split], list[Example]] = {}
        self._splits: dict[tuple[str, Split], list[Example]] = {}
        self._unlabelled_texts: dict[str, list[str]] = {}

    def read(self, name: str, split: Split) -> list[Example]:
        if (name, split) not in self._splits:
            examples = self._read_optional(partial(self._read_unfiltered, name, split))
            examples = _subsample(examples, self._max_examples)
            if DATASETS[name].is_tokenized and split != "test":
                examples = list(map(detokenize_example, examples))
            if split == "train":
                examples = _remove_copies(examples, self._held_out_texts)
            elif split == "dev" and DATASETS[name].derives_dev:  # some training files contain other sets' test texts
                examples = _remove_copies(examples, self._test_texts)
            self._splits[name, split] = examples
        return self._splits[name, split]

    def read_custom(self, split: Split, language: str | None = None) -> list[Example]:
        selected = (splits for code, splits in self._custom_splits.items() if language in (None, code))
        examples = [example for splits in selected for example in splits.get(split, [])]
        return _remove_copies(examples, self._held_out_texts) if examples and split == "train" else examples

    def read_with_custom(self, name: str, split: Split) -> list[Example]:
        """The custom examples of each language are appended to one public set."""
        custom_examples = self.read_custom(split, DATASET_LANGUAGES[name]) if name in _CUSTOM_HOST_DATASETS else []
        return self.read(name, split) + custom_examples

    def list_unlabelled_languages(self) -> list[str]:
        return unlabelled.list_unlabelled_languages(self.directory)

    def read_unlabelled(self, language: str) -> list[str]:
        if language not in self._unlabelled_texts:
            texts = self._read_optional(partial(unlabelled.read_unlabelled, self.directory, language))
            texts = _subsample(texts, self._max_examples and 10 * self._max_examples)
            if language in _EXACT_ONLY_LANGUAGES:
                texts = list(filter(self.is_trainable, texts))
            else:
                texts = self.filter_trainable(texts)
            self._unlabelled_texts[language] = texts + [example.text for example in self.read_custom("train", language)]
        return self._unlabelled_texts[language]

    def read_other_languages(self, split: Split) -> dict[str, list[str]]:
        """Tweets in unsupported languages, by language code."""
        items = self._read_optional(lambda: list(unlabelled.read_other_languages(self.directory, split).items()))
        return {code: self.filter_trainable(texts) if split == "train" else texts for code, texts in items}

    def is_trainable(self, text: str) -> bool:
        """False for an exact copy of a held-out text. `filter_trainable` also finds near copies."""
        return text not in self._held_out_texts

    def filter_trainable(self, texts: Sequence[str]) -> list[str]:
        copy_mask = self._held_out_texts.find_copies(texts)
        return [text for text, is_copy in zip(texts, copy_mask, strict=True) if not is_copy]

    def check_datasets(self, names: Iterable[str], splits: Sequence[Split] = SPLITS) -> None:
        """Raises one `MissingDataError` that lists the missing files of all of `names`.

        A name is a key of `DATASETS`, `unlabelled/LANGUAGE`, `other-languages`, `ark-twpos` or `nrc-affect-intensity`.
        """
        missing_patterns: list[Path] = []
        for name in names:
            for read in self._list_readers(name, splits):
                try:
                    self._read_optional(read)
                except MissingDataError as error:
                    missing_patterns += error.patterns
        if missing_patterns:
            raise MissingDataError(*dict.fromkeys(missing_patterns))

    @cached_property
    def has_all_datasets(self) -> bool:
        """True without custom examples, since reading a missing set is then an error."""
        names = (name for name in DATASETS if name != EVALUATION_ONLY_DATASET)
        return not self._custom_splits or all(self.read(name, "train") for name in names)

    def _list_readers(self, name: str, splits: Sequence[Split]) -> list[Callable[[], Iterable[object]]]:
        if name in DATASETS:
            return [partial(self._read_unfiltered, name, split) for split in splits]
        if name.startswith("unlabelled/"):
            return [partial(unlabelled.read_benchmark_tweets, self.directory, name.removeprefix("unlabelled/"))]
        readers: dict[str, list[Callable[[], Iterable[object]]]] = {
            "other-languages": [partial(unlabelled.read_other_languages, self.directory, "test")],
            "ark-twpos": [partial(lexical.read_ark, self.directory, corpus) for corpus in ("oct27", "daily547")],
            "nrc-affect-intensity": [partial(lexical.read_affect_intensities, self.directory)],
        }
        return readers[name]

    def _read_optional[Item](self, read: Callable[[], Iterable[Item]]) -> list[Item]:
        try:
            return list(read())
        except MissingDataError:
            if self._custom_splits:
                return []
            raise

    def _read_unfiltered(self, name: str, split: Split) -> list[Example]:
        if (name, split) not in self._unfiltered_splits:
            dataset = DATASETS[name]
            if dataset.derives_dev and split != "test":
                splits = split_off_dev(dataset.read(self.directory, "train"))
            else:
                splits = {split: dataset.read(self.directory, split) if split in dataset.splits else []}
            self._unfiltered_splits |= {(name, key): examples for key, examples in splits.items()}
        return self._unfiltered_splits[name, split]

    def _iterate_texts(self, split: Split, names: Iterable[str] = DATASETS) -> Iterator[str]:
        """Skips missing sets. Yields a tokenized text in both forms, since their mentions and links differ."""
        for name in names:
            with suppress(MissingDataError):
                texts = [example.unmasked_text for example in self._read_unfiltered(name, split)]
                yield from texts
                if DATASETS[name].is_tokenized:
                    yield from map(detokenize, texts)

    @cached_property
    def _test_texts(self) -> HeldOutTexts:
        return HeldOutTexts(self._iterate_texts("test"))

    @cached_property
    def _held_out_texts(self) -> HeldOutTexts:
        texts = [*self._iterate_texts("dev"), *self._iterate_texts("test"), *read_case_texts()]
        texts += self._iterate_texts("train", [EVALUATION_ONLY_DATASET])
        texts += (example.text for example in self.read_custom("dev"))
        with suppress(MissingDataError):
            for split in ("dev", "test"):
                for language_texts in unlabelled.read_other_languages(self.directory, split).values():
                    texts += language_texts
        benchmark_texts = []
        with suppress(MissingDataError):
            benchmark_texts = unlabelled.read_benchmark_tweets(self.directory)
        return HeldOutTexts(texts, benchmark_texts)


def open_registry(
    data_path: Path,
    labelled_path: Path | None,
    text_column: str | None,
    options: LabelledTableOptions,
    max_examples: int | None,
) -> DatasetRegistry:
    """`data_path` is a directory of public sets, or a labelled CSV."""
    if not data_path.exists():
        raise InputError(f"can't read {data_path}: no such file or directory")
    csv_paths = filter(None, (data_path if data_path.is_file() else None, labelled_path))
    return DatasetRegistry(data_path, read_custom_examples(csv_paths, text_column, options), max_examples)


def _subsample[Item](items: list[Item], max_count: int | None) -> list[Item]:
    return items[:: len(items) // max_count + 1] if max_count and len(items) > max_count else items


def _remove_copies(examples: Sequence[Example], held_out_texts: HeldOutTexts) -> list[Example]:
    copy_mask = held_out_texts.find_copies([example.unmasked_text for example in examples])
    return [example for example, is_copy in zip(examples, copy_mask, strict=True) if not is_copy]
