import pytest

from moodstream.errors import InputError
from moodstream.text.pretokenizer import TARGET
from moodstream_build.datasets.custom_csv import read_labelled_csv
from moodstream_build.datasets.definitions import DATASETS, EVALUATION_ONLY_DATASET
from moodstream_build.datasets.detokenization import detokenize
from moodstream_build.datasets.examples import SPLITS, build_example
from moodstream_build.datasets.mentions import mask_mentions
from moodstream_build.datasets.registry import DATASET_LANGUAGES, DatasetRegistry
from moodstream_build.datasets.sentimix import undo_double_encoding
from support.tiny_data import OTHER_LANGUAGES, SENTIMENT_WORDS, write_data


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return DatasetRegistry(write_data(tmp_path_factory.mktemp("data")))


@pytest.mark.parametrize("name", DATASETS)
def test_each_example_has_the_label_of_its_sentiment_word(registry, name):
    dataset, language = DATASETS[name], DATASET_LANGUAGES[name]
    sentiment_words = SENTIMENT_WORDS["en" if language == "es-en" else language]
    for split in SPLITS:
        examples = registry.read(name, split)
        has_split = split in dataset.splits or (split == "dev" and dataset.derives_dev)
        assert bool(examples) == (has_split and (name, split) != (EVALUATION_ONLY_DATASET, "train"))
        for example in examples:
            assert any(word in example.text for word in sentiment_words[int(example.labels["sentiment"])])


@pytest.mark.parametrize("name", [name for name in DATASETS if name.startswith("target-")])
def test_a_target_set_masks_the_target_and_keeps_the_original_text(registry, name):
    for example in (example for split in SPLITS for example in registry.read(name, split)):
        assert f" {TARGET} " in example.text
        assert example.target.lower() in example.original_text.lower()
        assert example.target.lower() not in example.text.lower()
        assert not set(example.text) & set("@#$")


def test_only_test_texts_stay_tokenized(registry):
    prefixes = [registry.read("target-twitter2017", split)[0].original_text[:6] for split in SPLITS]
    assert prefixes == ["@Acme ", "@Acme ", "@ Acme"]


def test_other_languages_are_split_by_tenths(registry):
    dev_texts, test_texts = registry.read_other_languages("dev"), registry.read_other_languages("test")
    assert tuple(test_texts) == OTHER_LANGUAGES
    assert len(dev_texts["pl"]) == len(test_texts["pl"]) == 20
    assert dev_texts != test_texts
    assert 140 < len(registry.read_other_languages("train")["pl"]) <= 160


def test_every_unlabelled_language_is_read(registry):
    languages = registry.list_unlabelled_languages()
    assert set(languages) == set(DATASET_LANGUAGES.values())
    assert all(map(registry.read_unlabelled, languages))


def test_one_error_lists_every_missing_file(tmp_path):
    names = ["finance", "sb10k", "unlabelled/fr", "other-languages", "ark-twpos", "nrc-affect-intensity"]
    with pytest.raises(InputError) as error:
        DatasetRegistry(tmp_path).check_datasets(names)
    for fragment in ("sent_train.csv", "sent_valid.csv", *names[1:]):
        assert fragment in str(error.value)
    DatasetRegistry(write_data(tmp_path)).check_datasets(names)


def test_missing_sets_are_empty_with_custom_examples(tmp_path):
    registry = DatasetRegistry(tmp_path, {"fr": [build_example(f"texte numéro {n}", "neutral") for n in range(50)]})
    registry.check_datasets(DATASETS)
    assert (registry.read("deft2017", "train"), registry.has_all_datasets) == ([], False)
    assert len(registry.read_with_custom("umsab-french", "dev")) == 5


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("@Acme, ACME's #acme $ACME", "acme", " T , T 's T  T "),
        ("acmes acme_help http://x.example/acme", "acme", "acmes acme_help http://x.example/acme"),
        ("I flew Acme  Air today", "#acme air", "I flew T today"),
        ("AT&T (a.k.a. C++)", "c++", "AT&T (a.k.a. T )"),
    ],
)
def test_mentions_are_whole_words_outside_links(text, target, expected):
    assert mask_mentions(text, target).replace(TARGET, "T") == expected


@pytest.mark.parametrize(
    ("tokenized_text", "expected"),
    [
        ("RT @ some _ user : # tag is n't it ?", "RT @some_user: #tag isn't it?"),
        ("it ’ s fine -LRB- I 'm sure -RRB- .", "it’s fine (I'm sure)."),
        ("see http : / / bit . ly / Ab1 now", "see https://t.co/x now"),
        ("dekho … https // t . co / Ab1", "dekho… https://t.co/x"),
        ("gon na be fun : ) or not :( , ok", "gonna be fun :) or not :(, ok"),
        ("Plain text: it's unchanged, at 5% :D", "Plain text: it's unchanged, at 5% :D"),
    ],
)
def test_tokenization_is_undone(tokenized_text, expected):
    assert detokenize(tokenized_text) == expected


@pytest.mark.parametrize("token", ["😂", "😍", "❤️", "mañana", "Á", "plain"])
def test_double_encoding_is_undone_and_correct_text_is_unchanged(token):
    mojibake = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in token.encode())
    assert undo_double_encoding(mojibake) == undo_double_encoding(token) == token


def test_a_labelled_csv_has_partial_labels_and_names_an_invalid_one(tmp_path):
    path = tmp_path / "custom.csv"
    path.write_text("text;valence;emotions\na;0,8;joy love\nb;;none\n")
    first, second = read_labelled_csv(path)
    assert (first.labels["valence"], first.labels["is_love"], first.labels["is_fear"]) == (0.8, True, False)
    assert "valence" not in second.labels
    path.write_text("text,label\na,4\n")
    with pytest.raises(InputError, match="line 2: label is '4', not one of negative"):
        read_labelled_csv(path)
