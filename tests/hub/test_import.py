"""`moodstream import`, with tiny randomly initialized classifiers."""

import json
import shutil

import numpy as np
import pytest
import torch
from tokenizers import pre_tokenizers
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, RobertaTokenizer, pipeline

from moodstream import Scorer
from moodstream.bundle.schema import SENTIMENTS
from moodstream.cli import main
from moodstream.errors import SettingsError
from moodstream.inference.routing import get_extra_languages
from moodstream.networks.loading import load_network
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.export.bundling import join_bundles
from moodstream_build.imported.conversion import HEAD_LAYOUTS, convert_model
from moodstream_build.imported.labels import map_labels
from moodstream_build.imported.stages import ImportOptions, select_languages, select_placeholders
from support.stream import encode_post

pytestmark = pytest.mark.xdist_group("import")

STARS = ["1 star", "2 stars", "3 stars", "4 stars", "5 stars"]
STAR_SENTIMENTS = ["negative", "negative", "neutral", "positive", "positive"]
TEXTS = ["I love this so much", "the worst day of my life", "The shop opens at nine", "why is it always raining here"]
POLISH = "Znowu stoję w korku i spóźnię się do pracy, mam tego dość"
TURKISH = "Bugün hava çok güzel, arkadaşlarımla sahilde yürüyüş yaptık"


def create_model(model_type, labels, model_class=AutoModelForSequenceClassification):
    torch.manual_seed(0)
    sizes = {"hidden_dim": 32} if model_type == "distilbert" else {"intermediate_size": 32}
    config = AutoConfig.for_model(
        model_type,
        vocab_size=270,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
        id2label=dict(enumerate(labels)),
        **sizes,
    )
    return model_class.from_config(config).eval()


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("source")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = RobertaTokenizer({token: index for index, token in enumerate(tokens)}, [])
    tokenizer.add_tokens(["@usuario"], special_tokens=True)
    tokenizer.save_pretrained(directory)
    create_model("roberta", STARS).save_pretrained(directory)
    return directory


@pytest.fixture(scope="module")
def bundle_directory(source_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("imported")
    flags = ["--out", str(directory), "--languages", "en,pl", "--placeholders", "@usuario,url"]
    assert main(["import", str(source_directory), *flags]) == 0
    return directory


@pytest.fixture(scope="module")
def imported_scorer(bundle_directory):
    return Scorer(bundle_directory, engine="cpu", cache_megabytes=0)


def test_labels_equal_those_of_the_transformers_pipeline(source_directory, imported_scorer):
    classify = pipeline("text-classification", str(source_directory), top_k=None)
    texts = [*TEXTS, "thanks @maria, see https://example.com/a for the details", "the train was late again, " * 20]
    expected_texts = [*TEXTS, "thanks @usuario, see url for the details", texts[-1]]
    records = imported_scorer.score(texts)
    for record, ranking in zip(records, classify(expected_texts, truncation=True, max_length=128), strict=True):
        sentiments = [STAR_SENTIMENTS[STARS.index(entry["label"])] for entry in ranking]
        assert record["sentiment"]["label"] == sentiments[0]
        maxima = np.array([ranking[sentiments.index(sentiment)]["score"] for sentiment in SENTIMENTS])
        assert [record["sentiment"][name] for name in SENTIMENTS] == pytest.approx(maxima / maxima.sum(), abs=0.003)
    assert [record["truncated"] for record in records] == [False] * 5 + [True]


def test_other_fields_and_languages_come_from_the_base_model(imported_scorer, scorer):
    texts = [TEXTS[0], "Qué alegría volver a casa después de tanto tiempo"]
    (english, spanish), (base_english, base_spanish) = imported_scorer.score(texts), scorer.score(texts)
    assert english["model"].startswith("imported-")
    assert english == base_english | {key: english[key] for key in ("sentiment", "model")}
    assert spanish == base_spanish | {"model": spanish["model"]}


def test_an_extra_language_claims_only_its_own_posts(imported_scorer):
    polish, turkish = imported_scorer.score([POLISH, TURKISH])
    assert (polish["lang"], polish["model"].partition("-")[0]) == ("pl", "imported")
    assert turkish["status"] == "unsupported_language"


def test_the_worker_serves_the_bundle(bundle_directory, imported_scorer, stream):
    stream.create(1, 1).send(encode_post(number, text) for number, text in enumerate(TEXTS))
    stream.run_worker("--model", bundle_directory, "--engine=cpu")
    for record, expected in zip(stream.read_records(), imported_scorer.score(TEXTS), strict=True):
        assert (record["model"], record["sentiment"]) == (
            expected["model"],
            pytest.approx(expected["sentiment"], abs=0.002),
        )


def test_a_joined_bundle_keeps_the_extra_language(bundle_directory, tmp_path):
    assert get_extra_languages(join_bundles([f"pl={bundle_directory}"], tmp_path / "joined")) == ["pl"]


def test_the_network_that_the_cuda_engine_loads_matches_the_cpu_graph(bundle_directory, imported_scorer):
    directory, spec = bundle_directory / "imported", imported_scorer.manifest.models["imported"]
    canaries = json.loads((directory / "canaries.json").read_text())
    tokens = torch.tensor(np.frombuffer(SubwordTokenizer.read(directory).encode(canaries["texts"][:1])[0], np.int32))
    outputs = load_network(directory, spec)(tokens[None])[0].tolist()
    assert outputs == pytest.approx(canaries["cpu"][0], abs=1e-2)


def test_int8_scores_do_not_depend_on_the_batch(source_directory, imported_scorer, tmp_path):
    assert main(["import", str(source_directory), "--out", str(tmp_path), "--precision", "int8"]) == 0
    assert b"MatMulIntegerToFloat" in (tmp_path / "imported/cpu.onnx").read_bytes()
    int8_scorer = Scorer(tmp_path, engine="cpu", cache_megabytes=0)
    sentiments = [record["sentiment"] for record in int8_scorer.score(TEXTS)]
    assert sentiments == [int8_scorer.score([text])[0]["sentiment"] for text in TEXTS]
    expected = [record["sentiment"]["positive"] for record in imported_scorer.score(TEXTS)]
    assert [sentiment["positive"] for sentiment in sentiments] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("model_type", HEAD_LAYOUTS)
@torch.no_grad()
def test_each_family_converts_exactly_with_padding(model_type):
    model = create_model(model_type, ["POSITIVE", "NEGATIVE"])
    network, _ = convert_model(model, ["positive", "negative"])
    ids = torch.tensor([[5, 80, 41, 200, 6]])
    positive, negative = model(ids).logits[0].softmax(0).tolist()
    actual = network(torch.nn.functional.pad(ids + 1, (0, 3)))[0].softmax(0).tolist()
    assert actual == pytest.approx([negative, 0, positive], abs=1e-5)


@pytest.mark.parametrize(
    ("labels", "assignments", "expected"),
    [
        (["NEG", "NEU", "POS"], [], list(SENTIMENTS)),
        (["POSITIVE", "NEGATIVE"], [], ["positive", "negative"]),
        (STARS[::-1], [], STAR_SENTIMENTS[::-1]),
        (["Very Negative", "Negative", "Neutral", "Positive", "very_positive"], [], STAR_SENTIMENTS),
        (["LABEL_0", "LABEL_1"], ["LABEL_1=negative", "LABEL_0 = Positive"], ["positive", "negative"]),
        (["negative", "mixed", "positive"], ["mixed=neutral"], list(SENTIMENTS)),
    ],
)
def test_labels_map_to_sentiments(labels, assignments, expected):
    assert map_labels(labels, assignments) == expected


@pytest.mark.parametrize(
    ("labels", "assignments", "expected_message"),
    [
        (["LABEL_0", "LABEL_1", "LABEL_2"], [], "'LABEL_0', 'LABEL_1', 'LABEL_2'.*--labels"),
        (["negative", "not negative"], [], "'not negative'. is ambiguous"),
        (STARS[:3], [], "'3 stars'. is ambiguous"),
        (["a", "b"], ["a=happy"], "'a=happy'"),
        (["a", "b"], ["c=positive"], "'a', 'b'"),
        (["LABEL_0"], ["LABEL_0=positive"], "a negative and a positive"),
    ],
)
def test_ambiguous_labels_are_refused_by_name(labels, assignments, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        map_labels(labels, assignments)


@pytest.fixture
def import_edited_source(source_directory, tmp_path, capsys):
    """Imports a copy of the source after `edit_directory`, expects a refusal, and returns its message."""

    def run(edit_directory):
        directory = shutil.copytree(source_directory, tmp_path / "source")
        edit_directory(directory)
        assert main(["import", str(directory), "--out", str(tmp_path / "bundle")]) == 2
        assert [path.name for path in tmp_path.iterdir()] == ["source"]
        return capsys.readouterr().err

    return run


def update_config(directory, **changes):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"model_type": "gpt2"}, "supported types: bert"),
        ({"architectures": ["RobertaForMaskedLM"]}, "not a sequence classifier"),
        ({"problem_type": "multi_label_classification"}, "multi_label_classification"),
    ],
)
def test_an_unsupported_model_is_refused(import_edited_source, changes, expected_message):
    assert expected_message in import_edited_source(lambda directory: update_config(directory, **changes))


def test_remote_code_is_never_run(import_edited_source, tmp_path):
    def add_custom_code(directory):
        (directory / "custom.py").write_text(f"open({str(tmp_path / 'executed')!r}, 'w')")
        update_config(directory, auto_map={"AutoConfig": "custom.Config", "AutoModel": "custom.Model"})

    assert "never run" in import_edited_source(add_custom_code)


def test_a_model_without_head_weights_is_refused(import_edited_source):
    def remove_head(directory):
        create_model("roberta", STARS, AutoModel).save_pretrained(directory)
        update_config(directory, architectures=None)

    assert "no weights for ['classifier" in import_edited_source(remove_head)


@pytest.mark.parametrize(
    ("pattern", "expected_message"), [("tokenizer*", "tokenizer"), ("config*", "config"), ("model*", "weights")]
)
def test_a_missing_file_is_named(import_edited_source, pattern, expected_message):
    message = import_edited_source(lambda directory: [path.unlink() for path in directory.glob(pattern)])
    assert expected_message in message


def test_languages_default_to_those_of_the_model_card(tmp_path):
    assert select_languages(ImportOptions(str(tmp_path))) == ["en"]
    (tmp_path / "README.md").write_text("---\nlanguage: [es, pl]\n---\n")
    assert select_languages(ImportOptions(str(tmp_path))) == ["es"]
    (tmp_path / "README.md").write_text("---\nlanguage: pl\n---\n")
    with pytest.raises(SettingsError, match="pass --languages"):
        select_languages(ImportOptions(str(tmp_path)))
    with pytest.raises(SettingsError, match="'polish'"):
        select_languages(ImportOptions(str(tmp_path), languages=["en", "polish"]))


def test_placeholders_default_to_those_of_the_publisher():
    assert select_placeholders(ImportOptions("cardiffnlp/twitter-roberta-base-sentiment")) == ("@user", "http")
    assert select_placeholders(ImportOptions("cardiffnlp/twitter-roberta-base", placeholders=["none"])) == ()
    assert select_placeholders(ImportOptions("nlptown/bert")) == ()
    with pytest.raises(SettingsError, match="MENTION,LINK"):
        select_placeholders(ImportOptions("nlptown/bert", placeholders=["@user"]))
