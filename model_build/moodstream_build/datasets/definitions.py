"""Every labelled data set: its name, reader, language and splits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from moodstream_build.datasets import english, multilingual, polarity, targeted
from moodstream_build.datasets.affect import read_affect
from moodstream_build.datasets.examples import SPLITS, Example, Split
from moodstream_build.datasets.sentimix import read_sentimix


@dataclass(frozen=True)
class Dataset:
    read: Callable[[Path, Split], list[Example]]
    language: str
    splits: tuple[Split, ...] = SPLITS
    """The splits that the files have; `read` is called for no other."""
    derives_dev: bool = False
    """Whether the registry takes a dev split out of `train`."""
    is_tokenized: bool = False


UMSAB_LANGUAGES = {
    "arabic": "ar",
    "english": "en",
    "french": "fr",
    "german": "de",
    "hindi": "hi-en",
    "italian": "it",
    "portuguese": "pt",
    "spanish": "es",
}
_TRAIN_AND_TEST: tuple[Split, ...] = ("train", "test")
_without_dev = partial(Dataset, splits=_TRAIN_AND_TEST, derives_dev=True)
_train_only = partial(Dataset, splits=("train",), derives_dev=True)

DATASETS = {
    "affect-en": Dataset(partial(read_affect, language="English"), "en"),
    "affect-es": Dataset(partial(read_affect, language="Spanish"), "es"),
    "affect-ar": Dataset(partial(read_affect, language="Arabic"), "ar"),
    "semeval2017": Dataset(polarity.read_semeval2017, "en"),
    "semeval2017-topics": Dataset(polarity.read_semeval2017_topics, "en", _TRAIN_AND_TEST),
    "monkeylearn": Dataset(english.read_monkeylearn, "en", _TRAIN_AND_TEST),
    "dynasent-1": Dataset(partial(english.read_dynasent, round_number=1), "en"),
    "dynasent-2": Dataset(partial(english.read_dynasent, round_number=2), "en"),
    "finance": _without_dev(english.read_finance, "en"),
    "goemotions": Dataset(english.read_goemotions, "en", ("train", "dev")),
    "spanglish": Dataset(partial(read_sentimix, pair="Spanglish"), "es-en"),
    "hinglish": Dataset(partial(read_sentimix, pair="Hinglish"), "hi-en", is_tokenized=True),
    "arsarcasm": _without_dev(multilingual.read_arsarcasm, "ar"),
    "sb10k": _train_only(partial(multilingual.read_german, corpus="sb10k"), "de", is_tokenized=True),
    "potts": _train_only(partial(multilingual.read_german, corpus="potts"), "de", is_tokenized=True),
    "deft2017": _train_only(multilingual.read_deft, "fr"),
    "sentipolc": _train_only(multilingual.read_sentipolc, "it"),
    "afrisenti-pt": Dataset(multilingual.read_afrisenti, "pt"),
    **{
        f"umsab-{name}": Dataset(partial(polarity.read_umsab, language=name), code)
        for name, code in UMSAB_LANGUAGES.items()
    },
    "target-semeval2017": Dataset(targeted.read_semeval2017_targets, "en"),
    "target-dong": _without_dev(targeted.read_dong, "en", is_tokenized=True),
    "target-twitter2015": Dataset(partial(targeted.read_twitter_entities, year=2015), "en", is_tokenized=True),
    "target-twitter2017": Dataset(partial(targeted.read_twitter_entities, year=2017), "en", is_tokenized=True),
    "target-mams": Dataset(targeted.read_mams, "en"),
    "target-newsmtsc": _without_dev(targeted.read_newsmtsc, "en"),
    "target-sentfin": _train_only(targeted.read_sentfin, "en"),
    "target-monkeylearn": _without_dev(targeted.read_monkeylearn_targets, "en"),
}
EVALUATION_ONLY_DATASET = "umsab-spanish"  # its terms forbid distributing derivatives
